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

// NewMind returns `cellward mind`.
func NewMind() *cobra.Command {
	ls := withSession(&cobra.Command{
		Use: "ls", Short: "List the minds, with what each has cost", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		minds, err := allPages(func(token string) (*cellwardv1.ListMindsResponse, error) {
			return s.ListMinds(ctx, &cellwardv1.ListMindsRequest{PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListMindsResponse).GetMinds)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListMindsResponse{Minds: minds}, func(w io.Writer) {
			if len(minds) == 0 {
				fmt.Fprintln(w, "No minds. Add one with `cellward mind add NAME URL MODEL`.")
				return
			}
			rows := [][]string{{"MIND", "API", "URL", "MODEL", "KEY", "SPENT"}}
			for _, m := range minds {
				name := m.Name
				if m.First {
					name += " (first)"
				}
				rows = append(rows, []string{name, m.Api, describeURL(m.Url, m.UrlEnv), m.Model, m.KeyEnv, describeSpend(m.Spend)})
			}
			terminal.Table(w, rows)
			for _, m := range minds {
				if m.Why != "" {
					fmt.Fprintf(w, "\nMind %s is unhealthy: %s\n", m.Name, terminal.OneLine(m.Why))
				}
				if m.StandIn != "" {
					fmt.Fprintf(w, "Mind %s answers in place of %s.\n", m.StandIn, m.Name)
				}
			}
		})
	})
	return command.NewGroup("mind", "List, add, check and remove models", ls, newMindAdd(), newMindCheck(), newMindRm())
}
