package main

import (
	"context"

	"github.com/spf13/cobra"
)

func newFeed() *cobra.Command {
	var after uint64
	cmd := talks(&cobra.Command{Use: "feed", Short: "Print a line for each fact as it happens", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		var from *uint64
		if s.cmd.Flags().Changed("after") {
			from = &after
		}
		for n, err := range s.Notices(ctx, from) {
			if err == nil {
				err = s.say(n, "%d  %-16s %s", n.Seq, n.Kind, n.Ref)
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
