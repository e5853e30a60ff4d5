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

// NewMeasurements returns `cellward measurements`.
func NewMeasurements() *cobra.Command {
	cmd := &cobra.Command{
		Use: "measurements", Short: "Show trust, recall, efficiency, experience and cost, over 24 hours",
		Args: command.Takes(),
	}
	return withSession(cmd, func(ctx context.Context, s Session, _ []string) error {
		all, err := s.ListMeasurements(ctx, &cellwardv1.ListMeasurementsRequest{})
		if err != nil {
			return err
		}
		return s.Result(all, func(w io.Writer) {
			rows := [][]string{{"MEASUREMENT", "VALUE", "EVIDENCE"}}
			for _, m := range all.Measurements {
				rows = append(rows, []string{m.Name, describeValue(m.Value), strings.TrimPrefix(m.Words, "unknown: ")})
			}
			terminal.Table(w, rows)
		})
	})
}

// NewThumb returns `cellward thumb`.
func NewThumb() *cobra.Command {
	cmd := &cobra.Command{
		Use: "thumb ID up|down|none", Short: "Give a reply a thumb, or take it back",
		Args: command.Takes("an ask's id", "up, down or none"),
	}
	return withSession(cmd, func(ctx context.Context, s Session, args []string) error {
		a, err := s.ThumbAsk(ctx, &cellwardv1.ThumbAskRequest{Id: args[0], Thumb: args[1]})
		if err != nil {
			return err
		} else if a.Thumb == "" {
			return s.Say(a, "The reply of %s has no thumb.", a.Target)
		}
		return s.Say(a, "Thumbs %s for the reply of %s.", a.Thumb, a.Target)
	})
}

// NewGrading returns `cellward grading`.
func NewGrading() *cobra.Command {
	show := withSession(&cobra.Command{
		Use: "show", Short: "Say whether replies are graded", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		g, err := s.GetGrading(ctx, &cellwardv1.GetGradingRequest{})
		if err != nil {
			return err
		}
		return s.Say(g, "%s", describeGrading(g))
	})
	off := withSession(&cobra.Command{
		Use: "off", Short: "Stop grading, at once", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		g, err := s.SetGrading(ctx, &cellwardv1.SetGradingRequest{})
		if err != nil {
			return err
		}
		return s.Say(g, "%s", describeGrading(g))
	})
	req := &cellwardv1.SetGradingRequest{On: true}
	on := holding(&cobra.Command{
		Use: "on", Short: "Have a mind grade replies; it spends money, so it holds for a Yes", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) (*cellwardv1.Hold, error) {
		if req.OneIn == 0 || req.UsdPerDay == 0 { // the door would take either for its default
			return nil, command.Usagef("--one-in and --usd-per-day are above zero")
		}
		g, err := s.SetGrading(ctx, req)
		if err != nil {
			return nil, err
		}
		return s.heldOr(ctx, g, "%s", describeGrading(g))
	})
	on.Flags().StringVar(&req.Mind, "mind", "",
		"the mind that grades; by default another than the one that answered, if there is one")
	on.Flags().Uint32Var(&req.OneIn, "one-in", 1, "grade one reply in so many")
	on.Flags().Float64Var(&req.UsdPerDay, "usd-per-day", 1, "pause until midnight UTC once this is spent")
	return command.NewGroup("grading", "Turn the grading of replies on or off", show, on, off)
}

func describeGrading(g *cellwardv1.Grading) string {
	if !g.On {
		return "Grading is off."
	}
	grader := "another mind where there is one"
	if g.Mind != "" {
		grader = "mind " + g.Mind
	}
	return fmt.Sprintf("Grading is on: one reply in %d goes to %s, for up to $%g a day. Today: %s.",
		g.OneIn, grader, g.UsdPerDay, describeSpend(g.SpendToday))
}
