package main

import (
	"context"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newStop() *cobra.Command {
	return talks(&cobra.Command{Use: "stop ID", Short: "Cancel an ask that has not ended", Args: takes("an ask's id")}, func(ctx context.Context, s session, args []string) error {
		a, err := s.StopAsk(ctx, &cellwardv1.StopAskRequest{Id: args[0]})
		if err != nil {
			return err
		}
		return s.say(a, "Ask %s is %s.", a.Id, a.Status)
	})
}
