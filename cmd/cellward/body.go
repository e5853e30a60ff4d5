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
				mind, today := b.Mind, describeToday(b)
				if b.Outside {
					mind = "(outside)"
				}
				rows = append(rows, []string{b.Name, b.Scope, b.Rung, mind, today, strings.Join(b.Expose, ", "), shorten(strings.Join(b.Tools, ", "), 60)})
			}
			table(w, rows)
		})
	})
}

// describeToday says what a body has spent today, and of what budget.
func describeToday(b *cellwardv1.Body) string {
	usd, tokens := b.SpendToday.GetUsd(), b.SpendToday.GetTokensIn()+b.SpendToday.GetTokensOut()
	var parts []string
	if b.UsdToday != nil {
		parts = append(parts, dollars(usd)+" of "+dollars(*b.UsdToday))
	} else if usd > 0 || tokens > 0 && b.TokensToday == nil {
		parts = append(parts, dollars(usd))
	}
	if b.TokensToday != nil {
		parts = append(parts, fmt.Sprintf("%d of %d tokens", tokens, *b.TokensToday))
	}
	return strings.Join(parts, ", ")
}

func newBodyRefill() *cobra.Command {
	var usd float64
	var tokens uint64
	cmd := holding(&cobra.Command{Use: "refill NAME", Short: "Add to a body's budget for today", Args: takes("a body's name")}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		if s.cmd.Flags().Changed("usd") && usd <= 0 {
			return nil, usagef("--usd must be above zero")
		}
		if s.cmd.Flags().Changed("tokens") && tokens == 0 {
			return nil, usagef("--tokens must be above zero")
		}
		return s.RefillBody(ctx, &cellwardv1.RefillBodyRequest{Name: args[0], Usd: usd, Tokens: tokens})
	})
	cmd.Flags().Float64Var(&usd, "usd", 0, "how many dollars (default: one day's budget)")
	cmd.Flags().Uint64Var(&tokens, "tokens", 0, "how many tokens, for a budget in tokens")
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
