package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const aServer = "a server's name"

// NewServer returns `cellward server`.
func NewServer() *cobra.Command {
	retire := holding(&cobra.Command{
		Use: "retire NAME", Short: "Take a server's tools out of use", Args: command.Takes(aServer),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RetireServer(ctx, &cellwardv1.RetireServerRequest{Name: args[0]})
	})
	restore := holding(&cobra.Command{
		Use: "restore NAME", Short: "Bring a retired server back", Args: command.Takes(aServer),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RestoreServer(ctx, &cellwardv1.RestoreServerRequest{Name: args[0]})
	})
	return command.NewGroup("server", "List, add, retire and restore MCP servers",
		newServerLs(), newServerAdd(), retire, restore)
}

func (s Session) servers(ctx context.Context) ([]*cellwardv1.Server, error) {
	return allPages(func(token string) (*cellwardv1.ListServersResponse, error) {
		return s.ListServers(ctx, &cellwardv1.ListServersRequest{PageSize: largestPage, PageToken: token})
	}, (*cellwardv1.ListServersResponse).GetServers)
}

func newServerLs() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "ls", Short: "List the MCP servers, and how each stands", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		servers, err := s.servers(ctx)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListServersResponse{Servers: servers}, func(w io.Writer) {
			if len(servers) == 0 {
				fmt.Fprintf(w, "The shelf is empty. Add a server with `%s`.\n", s.where.command("server", "add", "URL"))
				return
			}
			rows := [][]string{{"SERVER", "RUNG", "AT", "NOTE"}}
			for _, server := range servers {
				at := describeURL(server.Url, server.UrlEnv)
				for _, word := range server.Command {
					at += " " + terminal.ShellWord(word)
				}
				rows = append(rows, []string{server.Name, server.Rung, at, server.Why})
			}
			terminal.Table(w, rows)
		})
	})
}

// describeURL returns a URL, or the variable that has it.
func describeURL(address, variable string) string {
	if variable != "" {
		return "$" + variable
	}
	return address
}

func newServerAdd() *cobra.Command {
	var (
		req     cellwardv1.AddServerRequest
		headers []string
	)
	cmd := holding(&cobra.Command{
		Use:   "add [--name NAME] URL | --url-env NAME | -- COMMAND…",
		Short: "Put an MCP server on the shelf",
		Long: "Put an MCP server on the shelf. A URL is consequential. A command is grave, " +
			"since the cell's leader will run it.",
		Example: `  cellward server add --name docs https://docs.example/mcp --header-env Authorization=DOCS_TOKEN
  cellward server add --name files -- npx -y @modelcontextprotocol/server-filesystem /srv/notes`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash < 0 && len(args) == 1 && strings.Contains(args[0], "://") {
				req.Url = args[0]
			} else if dash == 0 && len(args) > 0 {
				req.Command = args
			} else if len(args) > 0 || req.UrlEnv == "" {
				return command.Usagef("add needs a URL, or -- and then a command; --url-env takes the URL from a variable, " +
					"and --name gives the server its name")
			}
			req.HeadersEnv = make(map[string]string)
			for _, pair := range headers {
				header, variable, ok := strings.Cut(pair, "=")
				if !ok { // what was given may be the secret itself, so it is not repeated
					return command.Usagef("--header-env takes a header and a variable's name, as Authorization=DOCS_TOKEN")
				}
				req.HeadersEnv[header] = variable
			}
			return nil
		},
	}, func(ctx context.Context, s Session, _ []string) (*cellwardv1.Hold, error) {
		return s.AddServer(ctx, &req)
	})
	f := cmd.Flags()
	f.StringVar(&req.Name, "name", "", "the server's name (default: one made from the URL or the command)")
	f.StringVar(&req.UrlEnv, "url-env", "",
		"the nodes' variable that has the URL (its url_env), if that has a secret in it")
	f.StringSliceVar(&req.Env, "env", nil, "names of the node's variables that the command is given")
	f.StringArrayVar(&headers, "header-env", nil,
		"HEADER=VARIABLE: send the URL this header, with the value of the node's variable; repeatable")
	return cmd
}
