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

const aToolset = "a toolset's name"

// NewToolset returns `cellward toolset`.
func NewToolset() *cobra.Command {
	ls := withSession(&cobra.Command{
		Use: "ls", Short: "List the toolsets, and their URLs", Args: command.Takes(),
	}, listToolsets)
	rm := holding(&cobra.Command{
		Use: "rm NAME", Short: "Take a toolset away", Args: command.Takes(aToolset),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RemoveToolset(ctx, &cellwardv1.RemoveToolsetRequest{Name: args[0]})
	})
	return command.NewGroup("toolset", "List, set and remove the sets of tools that other agents may call",
		ls, newToolsetSet(), rm)
}

func listToolsets(ctx context.Context, s Session, _ []string) error {
	res, err := s.ListToolsets(ctx, &cellwardv1.ListToolsetsRequest{PageSize: 1000}) // more than a cell may have
	if err != nil {
		return err
	}
	return s.Result(res, func(w io.Writer) {
		if len(res.Toolsets) == 0 {
			fmt.Fprintln(w, "No toolsets. Add one with `cellward toolset set`, or under toolsets in a manifest.")
			return
		}
		rows := [][]string{{"TOOLSET", "SCOPE", "URL", "TOOLS"}}
		for _, set := range res.Toolsets {
			url := strings.TrimSuffix(s.CurrentURL(), "/") + "/mcp/" + set.Name
			rows = append(rows, []string{set.Name, set.Scope, url, strings.Join(set.Tools, ", ")})
		}
		terminal.Table(w, rows)
	})
}

func newToolsetSet() *cobra.Command {
	var req cellwardv1.SetToolsetRequest
	cmd := holding(&cobra.Command{
		Use:     "set NAME TOOLS",
		Short:   "Add a toolset, or replace the whole of the one of that name",
		Example: "  cellward toolset set desk 'bank/*,files/read_text_file,ask' --scope f:ap",
		Args:    command.Takes(aToolset, "its tools, with commas between"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req.Name = args[0]
		req.Tools = command.SplitList(args[1])
		return s.SetToolset(ctx, &req)
	})
	cmd.Flags().StringVar(&req.Scope, "scope", "", "its level (default: the universe)")
	cmd.Flags().Var(span{&req.Wait}, "wait", "how long a request waits for a call that is held, up to 50s (default 3s)")
	return cmd
}
