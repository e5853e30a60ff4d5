package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newBody() *cobra.Command {
	return newGroup("body", "List the bodies, refill their budgets, and promote, rest or test an agent", append([]*cobra.Command{newBodyLs(), newBodyRefill()}, lifeCommands()...)...)
}

func newBodyLs() *cobra.Command {
	return talks(&cobra.Command{Use: "ls", Short: "List the bodies, with what each has spent today", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		bodies, err := every(func(token string) (*cellwardv1.ListBodiesResponse, error) {
			return s.ListBodies(ctx, &cellwardv1.ListBodiesRequest{PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListBodiesResponse).GetBodies)
		if err != nil {
			return err
		}
		return s.result(&cellwardv1.ListBodiesResponse{Bodies: bodies}, func(w io.Writer) {
			rows := [][]string{{"BODY", "LEVEL", "RUNG", "MIND", "TODAY", "EXPOSED TO", "TOOLS"}}
			for _, b := range bodies {
				mind, today := b.Mind, ""
				if b.Outside {
					mind = "(outside)"
				}
				if b.UsdToday != nil {
					today = dollars(b.SpendToday.GetUsd()) + " of " + dollars(*b.UsdToday)
				} else if b.SpendToday.GetTokensIn()+b.SpendToday.GetTokensOut() > 0 {
					today = dollars(b.SpendToday.Usd)
				}
				rows = append(rows, []string{b.Name, b.Scope, b.Rung, mind, today, strings.Join(b.Expose, ", "), shorten(strings.Join(b.Tools, ", "), 60)})
			}
			table(w, rows)
		})
	})
}

func newBodyRefill() *cobra.Command {
	var usd float64
	cmd := holding(&cobra.Command{Use: "refill NAME", Short: "Add to a body's budget for today", Args: takes("a body's name")}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		if s.cmd.Flags().Changed("usd") && usd <= 0 {
			return nil, usagef("--usd must be above zero")
		}
		return s.RefillBody(ctx, &cellwardv1.RefillBodyRequest{Name: args[0], Usd: usd})
	})
	cmd.Flags().Float64Var(&usd, "usd", 0, "how many dollars (default: one day's budget)")
	return cmd
}

// dollars gives whole cents, and any fraction of one down to a millionth of a dollar.
func dollars(usd float64) string {
	text := fmt.Sprintf("$%.6f", usd)
	cents := len(text) - 4
	return text[:cents] + strings.TrimRight(text[cents:], "0")
}

func describeSpend(spend *cellwardv1.Spend) string {
	if spend == nil {
		return ""
	}
	return fmt.Sprintf("%d tokens in, %d out, %s", spend.TokensIn, spend.TokensOut, dollars(spend.Usd))
}
