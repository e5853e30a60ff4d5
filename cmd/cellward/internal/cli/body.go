package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewBody returns `cellward body`.
func NewBody() *cobra.Command {
	return command.NewGroup("body", "List the bodies, refill their budgets, and promote, rest or test an agent",
		append([]*cobra.Command{newBodyLs(), newBodyRefill()}, lifeCommands()...)...)
}

func newBodyLs() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "ls", Short: "List the bodies, with what each has spent today", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		bodies, err := allPages(func(token string) (*cellwardv1.ListBodiesResponse, error) {
			return s.ListBodies(ctx, &cellwardv1.ListBodiesRequest{PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListBodiesResponse).GetBodies)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListBodiesResponse{Bodies: bodies}, func(w io.Writer) {
			rows := [][]string{{"BODY", "LEVEL", "RUNG", "MIND", "TODAY", "EXPOSED TO", "TOOLS"}}
			for _, b := range bodies {
				mind, today := b.Mind, describeToday(b)
				if b.Outside {
					mind = "(outside)"
				}
				rows = append(rows, []string{
					b.Name, b.Scope, b.Rung, mind, today, strings.Join(b.Expose, ", "),
					terminal.Shorten(strings.Join(b.Tools, ", "), 60),
				})
			}
			terminal.Table(w, rows)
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
	cmd := holding(&cobra.Command{
		Use: "refill NAME", Short: "Add to a body's budget for today", Args: command.Takes("a body's name"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		if s.Cmd.Flags().Changed("usd") && usd <= 0 {
			return nil, command.Usagef("--usd must be above zero")
		}
		if s.Cmd.Flags().Changed("tokens") && tokens == 0 {
			return nil, command.Usagef("--tokens must be above zero")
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

// lifeCommands are those that seat an agent, withdraw it and test it.
func lifeCommands() []*cobra.Command {
	act := func(
		verb, short string, door func(ctx context.Context, s Session, name string) (*cellwardv1.Hold, error),
	) *cobra.Command {
		return holding(&cobra.Command{
			Use: verb + " NAME", Short: short, Args: command.Takes("an agent's name"),
		}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
			return door(ctx, s, args[0])
		})
	}
	var to string
	promote := act("promote", "Seat a candidate that has been judged, or move the standing version",
		func(ctx context.Context, s Session, name string) (*cellwardv1.Hold, error) {
			return s.PromoteBody(ctx, &cellwardv1.PromoteBodyRequest{Name: name, Scope: to})
		})
	promote.Flags().StringVar(&to, "to", "",
		"the level, such as f:ops (default: where it stands now, or else the universe)")
	return []*cobra.Command{
		promote,
		act("rest", "Have an agent take no asks until it is restored",
			func(ctx context.Context, s Session, name string) (*cellwardv1.Hold, error) {
				return s.RestBody(ctx, &cellwardv1.RestBodyRequest{Name: name})
			}),
		act("decommission", "Take an agent out of the crew",
			func(ctx context.Context, s Session, name string) (*cellwardv1.Hold, error) {
				return s.DecommissionBody(ctx, &cellwardv1.DecommissionBodyRequest{Name: name})
			}),
		act("restore", "Seat a rested or decommissioned agent again",
			func(ctx context.Context, s Session, name string) (*cellwardv1.Hold, error) {
				return s.RestoreBody(ctx, &cellwardv1.RestoreBodyRequest{Name: name})
			}),
		newBodyReturn(), newBodyVersions(), newBodyHarness(),
	}
}

func newBodyReturn() *cobra.Command {
	return holding(&cobra.Command{
		Use: "return NAME VERSION", Short: "Seat a version that has stood before",
		Args: command.Takes("an agent's name", "a version"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		n, err := strconv.ParseUint(strings.TrimPrefix(args[1], "v"), 10, 32)
		if err != nil {
			return nil, command.Usagef("the version is a number, as `%s` lists them; %q is not",
				s.where.command("body", "versions", args[0]), args[1])
		}
		return s.ReturnBody(ctx, &cellwardv1.ReturnBodyRequest{Name: args[0], Version: uint32(n)})
	})
}

func newBodyVersions() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "versions NAME", Short: "List the versions of an agent's template", Args: command.Takes("an agent's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		versions, err := allPages(func(token string) (*cellwardv1.ListVersionsResponse, error) {
			return s.ListVersions(ctx, &cellwardv1.ListVersionsRequest{Name: args[0], PageToken: token})
		}, (*cellwardv1.ListVersionsResponse).GetVersions)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListVersionsResponse{Versions: versions}, func(w io.Writer) {
			rows := [][]string{{"VERSION", "SEAT", "CUT", "BY", "TOOLS"}}
			for _, v := range versions {
				seat := "never stood"
				if v.Stands {
					seat = "stands"
				} else if v.Stood {
					seat = "stood"
				}
				rows = append(rows, []string{
					strconv.Itoa(int(v.Version)), seat, command.LocalTime(v.At), v.By,
					terminal.Shorten(strings.Join(v.Template.Tools, ", "), 60),
				})
			}
			terminal.Table(w, rows)
		})
	})
}

func newBodyHarness() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "harness NAME", Short: "Try a seated agent on its golden cases, and fail unless it passes",
		Args: command.Takes("an agent's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		e, err := s.RunHarness(ctx, &cellwardv1.RunHarnessRequest{Name: args[0]})
		if err == nil {
			e, err = s.awaitExperiment(ctx, e)
		}
		if err != nil {
			return err
		}
		if err := s.Result(e,
			func(w io.Writer) { printExperiment(w, e) }); err != nil || len(e.Verdicts) > 0 && e.Verdicts[0].Verdict == "pass" {
			return err
		}
		return fmt.Errorf("%s did not pass its harness", e.Body)
	})
}
