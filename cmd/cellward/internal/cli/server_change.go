package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// wayFlags say how a server is reached, for both add and set.
type wayFlags struct {
	urlEnv       string
	env, headers []string
	sandbox      cellwardv1.Sandbox
	oauth        cellwardv1.OAuth
}

func (w *wayFlags) declare(f *pflag.FlagSet) {
	f.StringVar(&w.urlEnv, "url-env", "", "the nodes' variable that has the URL (its url_env), if that has a secret in it")
	f.StringArrayVar(&w.env, "env", nil, "names of the node's variables that the command is given, or one NAME=VALUE")
	f.StringArrayVar(&w.headers, "header-env", nil, headerEnvUsage)
	f.StringArrayVar(&w.sandbox.Read, "sandbox-read", nil, "narrow the command to reading this path; repeatable")
	f.StringArrayVar(&w.sandbox.Write, "sandbox-write", nil, "narrow the command to writing this path; repeatable")
	f.BoolVar(&w.sandbox.Network, "sandbox-network", false, "narrow the command, and leave it the network")
	f.BoolVar(&w.sandbox.Off, "sandbox-off", false, "let the command read all that the node can, the cell's secret too")
	f.StringVar(&w.oauth.Issuer, "oauth-issuer", "", "where its tokens come from, if that is another host")
	f.StringVar(&w.oauth.Grant, "oauth-grant", "", "authorization_code, the default, or client_credentials")
	f.StringVar(&w.oauth.ClientId, "oauth-client-id", "", "the client's id (default: one is registered at each login)")
	f.StringVar(&w.oauth.ClientSecretEnv, "oauth-client-secret-env", "", "the nodes' variable that has its secret")
	f.StringSliceVar(&w.oauth.Scopes, "oauth-scopes", nil, "the scopes to ask for (default: those that the server wants)")
}

// request returns the server that the flags and the arguments give: a URL, or -- and then a command.
func (w *wayFlags) request(args []string, dashAt int) (req *cellwardv1.AddServerRequest, err error) {
	req = &cellwardv1.AddServerRequest{UrlEnv: w.urlEnv}
	switch {
	case dashAt < 0 && len(args) == 1 && strings.Contains(args[0], "://"):
		req.Url = args[0]
	case dashAt == 0 && len(args) > 0:
		req.Command = args
	case len(args) > 0:
		return nil, errNoWay
	}
	for _, given := range w.env {
		if strings.Contains(given, "=") { // whose value may have commas
			req.Env = append(req.Env, given)
		} else {
			req.Env = append(req.Env, command.SplitList(given)...)
		}
	}
	if proto.Size(&w.sandbox) > 0 {
		req.Sandbox = &w.sandbox
	}
	if proto.Size(&w.oauth) > 0 {
		req.Oauth = &w.oauth
	}
	req.HeadersEnv, err = readHeaders(w.headers)
	return req, err
}

var errNoWay = command.Usagef("a server needs a URL, or -- and then a command; " +
	"--url-env takes the URL from a variable, and --name gives a new server its name")

func newServerAdd() *cobra.Command {
	var (
		way  wayFlags
		name string
		req  *cellwardv1.AddServerRequest
	)
	cmd := holding(&cobra.Command{
		Use:   "add [--name NAME] URL | --url-env NAME | -- COMMAND…",
		Short: "Put an MCP server on the shelf",
		Long: "Put an MCP server on the shelf. A URL is consequential. A command is grave, " +
			"since the cell's leader will run it.",
		Example: `  cellward server add --name docs https://docs.example/mcp --header-env Authorization=DOCS_TOKEN
  cellward server add --name files -- npx -y @modelcontextprotocol/server-filesystem /srv/notes`,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 0 && way.urlEnv == "" {
				return errNoWay
			}
			req, err = way.request(args, cmd.ArgsLenAtDash())
			return err
		},
	}, func(ctx context.Context, s Session, _ []string) (*cellwardv1.Hold, error) {
		req.Name = name
		return s.AddServer(ctx, req)
	})
	cmd.Flags().StringVar(&name, "name", "", "the server's name (default: one made from the URL or the command)")
	way.declare(cmd.Flags())
	return cmd
}

func newServerSet() *cobra.Command {
	var (
		way                      wayFlags
		approvers, unset, expose []string
		fourEyes, idempotent     bool
		quorum                   uint32
		timeout                  time.Duration
		keys                     map[string]any
	)
	cmd := holding(&cobra.Command{
		Use: "set NAME [URL | -- COMMAND…]", Short: "Change a server; what is not given stays",
		Example: "  cellward server set bank --approvers ada,lin --four-eyes --timeout 5m",
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 0 || cmd.ArgsLenAtDash() == 0 {
				return command.Usagef("set needs %s", aServer)
			}
			req, err := way.request(args[1:], cmd.ArgsLenAtDash()-1)
			if err != nil {
				return err
			}
			keys, err = keysOf(req)
			if err != nil {
				return err
			}
			given := map[string]any{
				"approvers": approvers, "quorum": quorum, "four-eyes": fourEyes, "timeout": timeout.String(),
				"idempotent": idempotent, "expose": expose,
			}
			for flag, value := range given {
				if cmd.Flags().Changed(flag) {
					keys[strings.ReplaceAll(flag, "-", "_")] = value
				}
			}
			for _, key := range unset {
				keys[strings.ReplaceAll(key, "-", "_")] = nil
			}
			if len(keys) == 0 {
				return command.Usagef("set needs something to change, such as --timeout 5m")
			}
			return nil
		},
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req := &cellwardv1.ChangeServerRequest{Name: args[0], Set: new(structpb.Struct)}
		text, _ := json.Marshal(keys) // They are plain values.
		if err := req.Set.UnmarshalJSON(text); err != nil {
			return nil, err
		}
		return s.ChangeServer(ctx, req)
	})
	f := cmd.Flags()
	way.declare(f)
	f.StringSliceVar(&approvers, "approvers", nil, "the people of whom one must say Yes to its calls")
	f.BoolVar(&fourEyes, "four-eyes", false, "never take the Yes of whoever led to a call")
	f.Uint32Var(&quorum, "quorum", 0, quorumUsage)
	f.BoolVar(&idempotent, "idempotent", false, "it acts once for each jti of a receipt, so a call may be sent again")
	f.StringSliceVar(&expose, "expose", nil, "the peers that may call its tools")
	f.DurationVar(&timeout, "timeout", 0, "how long a call may take")
	f.StringSliceVar(&unset, "unset", nil, "keys of its entry to remove, such as env, sandbox or oauth")
	return cmd
}

// keysOf returns what a request gives, as a manifest would. One way to reach a server takes the place of any other.
func keysOf(req *cellwardv1.AddServerRequest) (map[string]any, error) {
	keys := make(map[string]any)
	if req.Url != "" || req.UrlEnv != "" || req.Command != nil {
		keys["url"], keys["url_env"], keys["command"] = nil, nil, nil
	}
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(req)
	if err != nil {
		return nil, err
	}
	return keys, json.Unmarshal(text, &keys)
}

func newServerImport() *cobra.Command {
	var req cellwardv1.ApplyManifestRequest
	var toolset string
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Add the servers of another client's mcpServers block",
		Long: "Add the servers of an mcpServers block, as one hold. No secret in the file is sent: " +
			"each becomes the name of a variable, which you then set on the nodes.",
		Args: command.Takes("a JSON file, or - for standard input"),
	}
	flags := newYesFlags(cmd)
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "show the changes, and file nothing")
	cmd.Flags().StringVar(&toolset, "toolset", "", "also set a toolset of this name, with all their tools")
	return withSession(cmd, func(ctx context.Context, s Session, args []string) error {
		text, err := readText(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		m, needs, err := cell.ImportServers(text)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if toolset != "" {
			m.AddToolset(toolset)
		}
		written, err := m.MarshalJSON()
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(needs)) {
			fmt.Fprintf(cmd.ErrOrStderr(), "Set %s on every node: %s.\n", name, terminal.OneLine(needs[name]))
		}
		req.Manifest = string(written)
		return s.apply(ctx, &req, flags)
	})
}
