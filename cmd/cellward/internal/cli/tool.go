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

// NewTool returns `cellward tool`.
func NewTool() *cobra.Command {
	class := holding(&cobra.Command{
		Use:     "class SERVER/TOOL routine|consequential|grave",
		Short:   "Give a tool a class; lowering it is grave",
		Example: "  cellward tool class files/read_text_file routine",
		Args:    command.Takes("a tool, such as files/write_file", "a class"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.ClassTool(ctx, &cellwardv1.ClassToolRequest{Tool: args[0], Class: args[1]})
	})
	return command.NewGroup("tool", "List the servers' tools, and class them", newToolLs(), class)
}

func newToolLs() *cobra.Command {
	var server string
	cmd := withSession(&cobra.Command{
		Use: "ls", Short: "List the servers' tools; --json has their schemas", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		tools, err := allPages(func(token string) (*cellwardv1.ListToolsResponse, error) {
			return s.ListTools(ctx, &cellwardv1.ListToolsRequest{Server: server, PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListToolsResponse).GetTools)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListToolsResponse{Tools: tools}, func(w io.Writer) {
			if len(tools) == 0 {
				fmt.Fprintf(w, "No tools. `%s` shows how the servers stand.\n", s.where.command("server", "ls"))
				return
			}
			rows := [][]string{{"TOOL", "CLASS", "VERSION", "RUNG", "DESCRIPTION"}}
			for _, t := range tools {
				rows = append(rows, []string{t.Name, t.Class, fmt.Sprint(t.Version), t.Rung, terminal.Shorten(t.Description, 60)})
			}
			terminal.Table(w, rows)
		})
	})
	cmd.Flags().StringVar(&server, "server", "", "only this server's")
	return cmd
}
