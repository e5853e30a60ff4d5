package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewYes returns `cellward yes`.
func NewYes() *cobra.Command {
	var code string
	cmd := withSession(&cobra.Command{
		Use:   "yes ID…",
		Short: "Give one or several holds your Yes",
		Long: "Give a hold your Yes, for exactly the arguments that `cellward show ID` prints. " +
			"The act runs once nobody else's is needed.",
		Args: func(cmd *cobra.Command, args []string) error {
			return command.Takes("a hold's id")(cmd, args[:min(len(args), 1)])
		},
	}, func(ctx context.Context, s Session, args []string) error {
		if len(args) > 1 {
			return s.confirmAll(ctx, args, code)
		}
		h, err := s.Confirm(ctx, args[0], code)
		if err != nil {
			return err
		}
		return s.SayHold(ctx, h)
	})
	cmd.Flags().StringVar(&code, "code", "", "your authenticator's code, for a grave act")
	return cmd
}

// Confirm gives the caller's Yes. A door's refusal has one face, so what can be
// said of it comes from the hold, which the caller may read anyway.
func (s Session) Confirm(ctx context.Context, id, code string) (*cellwardv1.Hold, error) {
	h, err := s.ConfirmHold(ctx, &cellwardv1.ConfirmHoldRequest{Id: id, Code: code})
	if status.Code(err) != codes.PermissionDenied {
		return h, err
	}
	if h, unread := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: id}); unread == nil {
		if why := s.lacking(ctx, h, code); why != "" {
			err = fmt.Errorf("%w: %s", err, why)
		}
	}
	return nil, err
}

// confirmAll gives one Yes to several holds, and prints each whole. If any cannot be read, none gets it.
func (s Session) confirmAll(ctx context.Context, ids []string, code string) error {
	req := &cellwardv1.ConfirmHoldsRequest{Code: code}
	for _, id := range ids {
		h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: id})
		if err != nil {
			return err
		}
		req.Holds = append(req.Holds, &cellwardv1.SeenHold{Id: h.Id, Digest: h.Digest})
	}
	res, err := s.ConfirmHolds(ctx, req)
	if err != nil {
		return err
	}
	var refusals []string
	for _, h := range res.Holds {
		if slices.Contains(res.Refused, h.Id) {
			why := cmp.Or(s.lacking(ctx, h, code), "it is "+h.Status)
			refusals = append(refusals, h.Id+" ("+why+")")
		}
	}
	err = s.Result(res, func(w io.Writer) {
		for _, h := range res.Holds {
			s.printHoldAndOutcome(ctx, w, h)
			fmt.Fprintln(w)
		}
	})
	if err == nil && len(refusals) > 0 {
		return fmt.Errorf("not confirmed: %s", strings.Join(refusals, "; "))
	}
	return err
}

// lacking says why a hold took no Yes from the caller. Of a code it says nothing.
func (s Session) lacking(ctx context.Context, h *cellwardv1.Hold, code string) string {
	me := s.claims.name
	switch {
	case s.claims.script:
		return "a script's token never says Yes; a person does, after `cellward login`"
	case len(h.Needs) == 0:
		return ""
	case !slices.Contains(h.Needs[0].From, me):
		return fmt.Sprintf("this seat is %s's, and %s", me, h.Why)
	case h.Needs[0].What != "code":
		return ""
	case s.unenrolled(ctx, me):
		return fmt.Sprintf("a grave act needs an authenticator, and %s has none; run `%s` first",
			me, s.where.command("enroll", me))
	case s.lacksCode(ctx):
		return "a grave act needs your passkey, on the page: " + pageAt(s.CurrentURL(), "/holds/"+h.Id)
	case code == "":
		return "a grave act needs your authenticator's code: `" + s.yesCommand(h) + "`"
	}
	return ""
}

func (s Session) unenrolled(ctx context.Context, name string) bool {
	people, _ := s.people(ctx) // this only improves a message
	return slices.ContainsFunc(people, func(p *cellwardv1.Person) bool {
		return p.Name == name && p.Status == "unenrolled"
	})
}

func (s Session) lacksCode(ctx context.Context) bool {
	own, err := s.GetOwnSeat(ctx, &cellwardv1.GetOwnSeatRequest{}) // this only improves a message
	return err == nil && !own.HasCode
}

// SayHold prints a hold as a command's result.
func (s Session) SayHold(ctx context.Context, h *cellwardv1.Hold) error {
	return s.Result(h, func(w io.Writer) { s.printHoldAndOutcome(ctx, w, h) })
}

// printHoldAndOutcome prints a hold, and then what came of its act if that is known already.
func (s Session) printHoldAndOutcome(ctx context.Context, w io.Writer, h *cellwardv1.Hold) {
	s.printHold(w, h)
	if h.Status != holdConfirmed {
		return
	}
	// The Yes stands whether or not this can be read: the act may have ended the caller's own seat.
	switch a, err := s.GetAsk(ctx, &cellwardv1.GetAskRequest{Id: h.AskId}); {
	case err != nil, !client.Ended(a):
		fmt.Fprintf(w, "See what comes of it with `%s`.\n", s.where.command("show", h.AskId))
	case a.Status == "replied":
		fmt.Fprintln(w, terminal.Printable(a.Reply))
	default:
		fmt.Fprintln(w, terminal.Printable(a.Status+": "+strings.TrimSpace(a.Reply)))
	}
}

// yesFlags let whoever asks for an act give their own Yes straight away.
type yesFlags struct {
	yes  bool
	code string
}

func newYesFlags(cmd *cobra.Command) *yesFlags {
	y := &yesFlags{}
	cmd.Flags().BoolVar(&y.yes, "yes", false, "give the hold your own Yes straight away")
	cmd.Flags().StringVar(&y.code, "code", "", "with --yes, your authenticator's code, for a grave act")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if y.code != "" && !y.yes {
			return command.Usagef("--code goes with --yes")
		}
		return nil
	}
	return y
}

// give returns a new hold as it is after any Yes that the flags ask for. If that
// is refused, the hold comes back as it was, with the error.
func (y *yesFlags) give(ctx context.Context, s Session, h *cellwardv1.Hold) (*cellwardv1.Hold, error) {
	if !y.yes || h.Status != HoldOpen {
		return h, nil
	}
	after, err := s.Confirm(ctx, h.Id, y.code)
	if err != nil {
		return h, err
	}
	return after, nil
}

// holding is talks for a command whose door may return a hold, which is then the
// command's result. If nothing holds, work prints its own and returns nil.
func holding(
	cmd *cobra.Command, work func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error),
) *cobra.Command {
	flags := newYesFlags(cmd)
	return withSession(cmd, func(ctx context.Context, s Session, args []string) error {
		h, err := work(ctx, s, args)
		if h == nil || err != nil {
			return err
		}
		h, refusal := flags.give(ctx, s, h)
		if err := s.SayHold(ctx, h); err != nil {
			return err
		}
		return refusal
	})
}

// heldOr ends the work of holding for a door whose answer names a hold only if
// there is one. Otherwise it says the answer.
func (s Session) heldOr(
	ctx context.Context, answer interface{ GetHoldId() string }, format string, args ...any,
) (*cellwardv1.Hold, error) {
	if answer.GetHoldId() == "" {
		return nil, s.Say(answer, format, args...)
	}
	return s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: answer.GetHoldId()})
}
