package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
)

// NewFeed returns `cellward feed`.
func NewFeed() *cobra.Command {
	var after uint64
	cmd := withSession(&cobra.Command{
		Use: "feed", Short: "Print a line for each fact as it happens", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		var from *uint64
		if s.Cmd.Flags().Changed("after") {
			from = &after
		}
		for n, err := range s.Notices(ctx, from) {
			if err == nil {
				err = s.Say(n, "%d  %-16s %s", n.Seq, n.Kind, n.Ref)
			}
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		return nil
	})
	cmd.Flags().Uint64Var(&after, "after", 0, "start after this fact, and not from now; 0 gives the whole record")
	return cmd
}
