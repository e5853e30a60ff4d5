package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewHolds returns `cellward holds`.
func NewHolds() *cobra.Command {
	var only, scope string
	var forMe bool
	cmd := withSession(&cobra.Command{
		Use: "holds", Short: "List the holds that wait on a person", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		statuses, none := []string{holdUnknown, HoldOpen}, "No hold waits on anyone."
		if forMe {
			none = "No hold waits on you."
		}
		only = strings.ToLower(only)
		if only == "all" {
			statuses, none = []string{""}, "No holds."
		} else if only != "" {
			statuses, none = command.SplitList(only), "No such holds."
		}
		all := &cellwardv1.ListHoldsResponse{}
		for _, status := range statuses {
			holds, err := allPages(func(token string) (*cellwardv1.ListHoldsResponse, error) {
				return s.ListHolds(ctx, &cellwardv1.ListHoldsRequest{
					Status: status, Scope: scope, ForMe: forMe, PageSize: largestPage, PageToken: token,
				})
			}, (*cellwardv1.ListHoldsResponse).GetHolds)
			if err != nil {
				return err
			}
			all.Holds = append(all.Holds, holds...)
		}
		return s.Result(all, func(w io.Writer) {
			if len(all.Holds) == 0 {
				fmt.Fprintln(w, none)
			}
			for i, h := range all.Holds {
				if i > 0 {
					fmt.Fprintln(w)
				}
				s.printHold(w, h)
			}
		})
	})
	cmd.Flags().StringVar(&only, "status", "",
		"open, confirmed, cancelled, expired, unknown, resolved or all (default: unknown and open)")
	cmd.Flags().BoolVar(&forMe, "mine", false, "only holds that your Yes, code or resolution would advance")
	cmd.Flags().StringVar(&scope, "scope", "", "only holds within this scope")
	return cmd
}

// NewCancel returns `cellward cancel`.
func NewCancel() *cobra.Command {
	var reason string
	cmd := withSession(&cobra.Command{
		Use: "cancel ID", Short: "Close a hold, so that its act never runs", Args: command.Takes("a hold's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		return s.CancelAndPrint(ctx, args[0], reason)
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why, which the asker and the model are told")
	return cmd
}

// CancelAndPrint cancels a hold, and prints what became of it.
func (s Session) CancelAndPrint(ctx context.Context, id, reason string) error {
	h, err := s.CancelHold(ctx, &cellwardv1.CancelHoldRequest{Id: id, Reason: reason})
	if err != nil {
		return err
	}
	return s.Say(h, "Hold %s is cancelled, and will not run: %s", h.Id, verbatim(h.Words))
}

// NewResolve returns `cellward resolve`.
func NewResolve() *cobra.Command {
	var ran, notRun, retry bool
	cmd := withSession(&cobra.Command{
		Use:   "resolve ID --ran|--not-run|--retry",
		Short: "Say what became of an act whose outcome is unknown",
		Args:  command.Takes("a hold's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		req := &cellwardv1.ResolveHoldRequest{Id: args[0]}
		switch {
		case ran:
			req.Outcome = "ran"
		case notRun:
			req.Outcome = "not-run"
		case retry:
			req.Outcome = "retry"
		}
		h, err := s.ResolveHold(ctx, req)
		if status.Code(err) == codes.PermissionDenied {
			return fmt.Errorf("%w: it takes a person whose Yes for the act would count, so under four eyes "+
				"nobody who asked for it; `%s` lists those that you may resolve", err, s.where.command("holds", "--mine"))
		}
		if err != nil {
			return err
		}
		if h.RetryId != "" && !h.SafeToRetry {
			fmt.Fprintln(s.Cmd.ErrOrStderr(), "Take care: the first attempt may still land, and then the act happens twice.")
		}
		if h.RetryId == "" || s.JSON {
			return s.Say(h, "Hold %s is resolved as %s.", h.Id, h.Outcome)
		}
		again, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: h.RetryId})
		if err != nil {
			return s.Say(h, "The retry is hold %s.", h.RetryId)
		}
		return s.SayHold(ctx, again)
	})
	f := cmd.Flags()
	f.BoolVar(&ran, "ran", false, "it did run")
	f.BoolVar(&notRun, "not-run", false, "it did not run, and is not to")
	f.BoolVar(&retry, "retry", false, "try it again; unless its server is idempotent, it may then act twice")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if ran != (notRun || retry) && (!notRun || !retry) {
			return nil
		}
		return command.Usagef("resolve needs exactly one of --ran, --not-run and --retry")
	}
	return cmd
}

// NewImpact returns `cellward impact`.
func NewImpact() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "impact ID", Short: "List who and what a held act would touch", Args: command.Takes("a hold's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		impact, err := s.GetImpact(ctx, &cellwardv1.GetImpactRequest{Id: args[0]})
		if err != nil {
			return err
		}
		return s.Result(impact, func(w io.Writer) {
			fmt.Fprintf(w, "%s\n\n", verbatim(impact.Words))
			rows := [][]string{{"KIND", "NAME", "IMPACT"}}
			for _, touch := range impact.Touches {
				rows = append(rows, []string{touch.Kind, touch.Name, touch.Words})
			}
			terminal.Table(w, rows)
		})
	})
}

// waitingHolds says how many holds wait on a person, or nothing if none does.
func (s Session) waitingHolds(ctx context.Context) (string, error) {
	var counts []string
	for _, status := range []struct{ name, words string }{{HoldOpen, "open"}, {holdUnknown, "with an unknown outcome"}} {
		page, err := s.ListHolds(ctx, &cellwardv1.ListHoldsRequest{Status: status.name})
		switch {
		case err != nil:
			return "", err
		case page.NextPageToken != "":
			counts = append(counts, fmt.Sprintf("at least %d %s", len(page.Holds), status.words))
		case len(page.Holds) > 0:
			counts = append(counts, fmt.Sprintf("%d %s", len(page.Holds), status.words))
		}
	}
	if counts == nil {
		return "", nil
	}
	return "Holds: " + strings.Join(counts, ", ") + ". See `" + s.where.command("holds") + "`.", nil
}
