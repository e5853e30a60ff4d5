package cli

import (
	"context"
	"fmt"
	"io"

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
	return command.NewGroup("server", "List, add, change and retire MCP servers",
		newServerLs(), newServerAdd(), newServerImport(), newServerSet(), newServerLogin(), retire, restore)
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
			for _, server := range servers {
				for _, tool := range server.SetAside {
					fmt.Fprintf(w, "Server %s has a tool that is set aside, %s\n", server.Name, terminal.OneLine(tool))
				}
			}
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
