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

// NewAllowance returns `cellward allowance`.
func NewAllowance() *cobra.Command {
	return command.NewGroup("allowance", "Show and set how much one root, or one peer, may cause",
		newAllowanceShow(), newAllowanceSet())
}

func newAllowanceShow() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show", Short: "Show the allowances, and what each peer has used today", Args: command.Takes(),
	}
	return withSession(cmd, func(ctx context.Context, s Session, _ []string) error {
		a, err := s.GetAllowances(ctx, &cellwardv1.GetAllowancesRequest{})
		if err != nil {
			return err
		}
		return s.Result(a, func(w io.Writer) {
			rows := [][]string{
				{"each root", fmt.Sprintf("%d asks", a.AsksPerRoot)},
				{"each peer", fmt.Sprintf("%d tokens and %s a day", a.PeerTokensPerDay, dollars(a.PeerUsdPerDay))},
			}
			for _, p := range a.Peers {
				rows = append(rows, []string{"peer " + p.Name + " today", describeSpend(p.SpendToday)})
			}
			terminal.Table(w, rows)
		})
	})
}

func newAllowanceSet() *cobra.Command {
	var asks, tokens uint32
	var usd float64
	cmd := &cobra.Command{Use: "set", Short: "Change allowances; raising one is grave", Args: command.Takes()}
	cmd = holding(cmd, func(ctx context.Context, s Session, _ []string) (*cellwardv1.Hold, error) {
		req, flags := &cellwardv1.SetAllowancesRequest{}, s.Cmd.Flags()
		if flags.Changed("asks-per-root") {
			req.AsksPerRoot = &asks
		}
		if flags.Changed("peer-tokens-per-day") {
			req.PeerTokensPerDay = &tokens
		}
		if flags.Changed("peer-usd-per-day") {
			req.PeerUsdPerDay = &usd
		}
		if req.AsksPerRoot == nil && req.PeerTokensPerDay == nil && req.PeerUsdPerDay == nil {
			return nil, command.Usagef("allowance set needs --asks-per-root, --peer-tokens-per-day or --peer-usd-per-day")
		}
		return s.SetAllowances(ctx, req)
	})
	cmd.Flags().Uint32Var(&asks, "asks-per-root", 0, "how many asks bodies and markers may cause under one root")
	cmd.Flags().Uint32Var(&tokens, "peer-tokens-per-day", 0, "how many tokens each peer's asks may use in a day")
	cmd.Flags().Float64Var(&usd, "peer-usd-per-day", 0, "how many dollars each peer's asks may cost in a day")
	return cmd
}
