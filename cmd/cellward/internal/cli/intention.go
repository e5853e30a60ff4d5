package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewIntention returns `cellward intention`.
func NewIntention() *cobra.Command {
	const anID = "an intention's id"
	rest := holding(&cobra.Command{
		Use: "rest ID", Short: "Rest an intention; another's holds for a Yes", Args: command.Takes(anID),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		in, err := s.RestIntention(ctx, &cellwardv1.RestIntentionRequest{Id: args[0]})
		if err != nil {
			return nil, err
		}
		return s.heldOr(ctx, in, "Intention %s is %s.", in.Id, in.Status)
	})
	restart := holding(&cobra.Command{
		Use: "restart ID", Short: "Stand a rested intention again; another's holds for a Yes", Args: command.Takes(anID),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		in, err := s.RestartIntention(ctx, &cellwardv1.RestartIntentionRequest{Id: args[0]})
		if err != nil {
			return nil, err
		}
		return s.heldOr(ctx, in, "Intention %s is %s.", in.Id, in.Status)
	})
	return command.NewGroup("intention", "List, add, rest and restart standing purposes",
		newIntentionLs(), newIntentionAdd(), rest, restart)
}

func newIntentionLs() *cobra.Command {
	var req cellwardv1.ListIntentionsRequest
	var limit uint
	cmd := withSession(&cobra.Command{
		Use: "ls", Short: "List intentions, newest first", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) (err error) {
		all := &cellwardv1.ListIntentionsResponse{}
		all.Intentions, all.NextPageToken, err = firstPages(limit,
			func(size int32, token string) (*cellwardv1.ListIntentionsResponse, error) {
				req.PageSize, req.PageToken = size, token
				return s.ListIntentions(ctx, &req)
			}, (*cellwardv1.ListIntentionsResponse).GetIntentions)
		if err != nil {
			return err
		}
		defer mentionMore(s.Cmd, all.NextPageToken)
		return s.Result(all, func(w io.Writer) {
			if len(all.Intentions) == 0 {
				fmt.Fprintf(w, "No intentions. Stand one with `%s`.\n",
					s.where.command("ask", "echo, every 5 seconds, say the time"))
				return
			}
			rows := [][]string{{"ID", "STATUS", "BY", "RUNS", "NEXT", "WORDS"}}
			for _, in := range all.Intentions {
				rows = append(rows, []string{
					in.Id, in.Status, in.DeclaredBy, fmt.Sprint(in.Runs), wakes(in), terminal.Shorten(in.Words, 56),
				})
			}
			terminal.Table(w, rows)
		})
	})
	f := cmd.Flags()
	f.StringVar(&req.Status, "status", "", "standing, rested or done")
	f.StringVar(&req.Kind, "kind", "", "human, role or kernel")
	f.StringVar(&req.Scope, "scope", "", "only intentions within this scope")
	f.UintVar(&limit, "limit", 100, "list at most this many; 0 lists all")
	return cmd
}

// wakes says what will next wake an intention.
func wakes(in *cellwardv1.Intention) string {
	if in.Status != "standing" {
		return "-"
	} else if in.WakesOn != "" {
		return "on " + in.WakesOn
	}
	var causes []string
	if in.Next != "" {
		causes = append(causes, in.Next)
	}
	for _, kind := range in.Interests {
		causes = append(causes, "on "+kind)
	}
	return cmp.Or(strings.Join(causes, " or "), "-")
}

func newIntentionAdd() *cobra.Command {
	var req cellwardv1.CreateIntentionRequest
	cmd := withSession(&cobra.Command{
		Use:   "add WORDS…",
		Short: "Stand an intention",
		Long:  "Stand an intention. The words are read as an ask's are, and the flags add to what they say.",
		Example: `  cellward intention add echo, every 5 seconds, say the time
  cellward intention add echo, tomorrow at 9am in Europe/Oslo, say hi
  cellward intention add --cadence '0 9 * * 1-5 in Europe/Oslo' echo, good morning
  cellward intention add --interests observation echo, look into it`,
		Args: needsWords("intention add", "echo, every 5 seconds, say the time"),
	}, func(ctx context.Context, s Session, words []string) (err error) {
		if req.Words, err = joinWords(words); err != nil {
			return err
		}
		in, err := s.CreateIntention(ctx, &req)
		if err != nil {
			return err
		}
		return s.Say(in, "Intention %s stands. Next: %s. Rest it with `%s`.",
			in.Id, wakes(in), s.where.command("intention", "rest", in.Id))
	})
	f := cmd.Flags()
	f.StringVar(&req.Cadence, "cadence", "",
		`when it wakes: "every weekday at 09:00 in Europe/Oslo", "in 20 minutes", or a cron line`)
	f.StringSliceVar(&req.Interests, "interests", nil, "the kinds of marker that wake it")
	f.StringVar(&req.Serves, "serves", "", "business, security, resiliency, compliance or cost")
	f.StringVar(&req.Planner, "planner", "", "the body that takes its asks, if the words address none")
	f.StringSliceVar(&req.Gates, "gates", nil, "yes makes each run wait for a person's Yes")
	f.StringVar(&req.Scope, "scope", "", "its level")
	return cmd
}
