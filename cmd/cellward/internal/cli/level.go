package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const aScope = "a level's scope, such as f:ops"

// NewLevel returns `cellward level`.
func NewLevel() *cobra.Command {
	tighten := holding(&cobra.Command{
		Use: "tighten SCOPE", Short: "Make a level and all within it prod, for good", Args: command.Takes(aScope),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.TightenLevel(ctx, &cellwardv1.TightenLevelRequest{Scope: args[0]})
	})
	return command.NewGroup("level", "List, open, tighten and rule floors and rooms, and say how long they keep things",
		newLevelLs(), newLevelOpen(), tighten, newLevelRule(), newLevelRetain())
}

func newLevelLs() *cobra.Command {
	var scope string
	cmd := withSession(&cobra.Command{
		Use: "ls", Short: "List the levels, and what rolls up from each", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		levels, err := allPages(func(token string) (*cellwardv1.ListLevelsResponse, error) {
			return s.ListLevels(ctx, &cellwardv1.ListLevelsRequest{Scope: scope, PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListLevelsResponse).GetLevels)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListLevelsResponse{Levels: levels}, func(w io.Writer) {
			rows := [][]string{{"LEVEL", "MODE", "ASKS", "INTENTIONS", "SEATED", "RULE"}}
			for _, l := range levels {
				mode := l.Mode
				if l.Experiment {
					mode += ", experiment"
				}
				rows = append(rows, []string{
					l.Scope, mode, fmt.Sprint(l.Asks), fmt.Sprint(l.Intentions),
					strings.Join(slices.Concat(l.Bodies, l.People), ", "), rule(l),
				})
			}
			terminal.Table(w, rows)
		})
	})
	cmd.Flags().StringVar(&scope, "scope", "", "only this level and those within it")
	return cmd
}

func rule(l *cellwardv1.Level) string {
	var parts []string
	if len(l.Approvers) > 0 {
		parts = append(parts, "Yes from "+strings.Join(l.Approvers, " or "))
	}
	if l.Quorum > 1 {
		parts = append(parts, fmt.Sprint(l.Quorum, " of them"))
	}
	if l.FourEyes {
		parts = append(parts, "never the asker")
	}
	if l.HoldFor != nil {
		parts = append(parts, "holds for "+l.HoldFor.AsDuration().String())
	}
	if l.KeepWords != nil {
		parts = append(parts, "keeps words "+cell.Duration(l.KeepWords.AsDuration()).InDays())
	}
	if l.KeepFacts != nil {
		parts = append(parts, "keeps facts "+cell.Duration(l.KeepFacts.AsDuration()).InDays())
	}
	return strings.Join(parts, "; ")
}

func newLevelOpen() *cobra.Command {
	var req cellwardv1.OpenLevelRequest
	cmd := holding(&cobra.Command{
		Use:     "open SCOPE",
		Short:   "Open a floor or a room, for ever",
		Example: "  cellward level open f:ops --mode prod\n  cellward level open f:ops/r:bob --experiment",
		Args:    command.Takes(aScope),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req.Scope = args[0]
		return s.OpenLevel(ctx, &req)
	})
	cmd.Flags().StringVar(&req.Mode, "mode", "", "dev or prod; by default, that of the level above")
	cmd.Flags().BoolVar(&req.Experiment, "experiment", false, "make it a room for experiments")
	return cmd
}

func newLevelRule() *cobra.Command {
	var req cellwardv1.RuleLevelRequest
	var approvers []string
	cmd := holding(&cobra.Command{
		Use:   "rule SCOPE",
		Short: "Replace a level's rule on who says Yes",
		Long: "Replace a level's whole rule on who says Yes: what the flags leave out is dropped. " +
			"Loosening a rule is grave.",
		Example: "  cellward level rule f:ops --approvers ada,lin --four-eyes --hold-for 2h",
		Args:    command.Takes(aScope),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req.Scope, req.Approvers = args[0], splitAll(approvers)
		return s.RuleLevel(ctx, &req)
	})
	f := cmd.Flags()
	f.StringSliceVar(&approvers, "approvers", nil, "only these people may say Yes")
	f.Uint32Var(&req.Quorum, "quorum", 0, quorumUsage)
	f.BoolVar(&req.FourEyes, "four-eyes", false, "the asker's own Yes does not count")
	f.Var(span{&req.HoldFor}, "hold-for", "how long a hold stays open, from 1s to 30d (default 24h)")
	return cmd
}

func newLevelRetain() *cobra.Command {
	var req cellwardv1.RetainLevelRequest
	cmd := holding(&cobra.Command{
		Use:   "retain SCOPE",
		Short: "Replace how long a level keeps words and facts",
		Long: "Replace how long a level keeps what has ended. What the flags leave out is kept as the level above " +
			"keeps it, and at the universe for ever. Keeping either for less long is grave.",
		Example: "  cellward level retain u:one --words 90d --facts 7y",
		Args:    command.Takes(aScope),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req.Scope = args[0]
		return s.RetainLevel(ctx, &req)
	})
	cmd.Flags().Var(span{&req.Words}, "words", "how long it keeps texts, replies, arguments and results")
	cmd.Flags().Var(span{&req.Facts}, "facts", "how long it keeps asks, holds, calls, markers and facts")
	return cmd
}
