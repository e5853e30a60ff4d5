package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// FollowAsk prints an ask's journey until it ends, with each hold that it meets, and then
// its reply. It outlasts a cell that is away, and fails unless the ask is replied to.
// waits, if not nil, is told whenever the ask has come to wait on a person or a peer.
func (s Session) FollowAsk(
	ctx context.Context, a *cellwardv1.Ask, journey io.Writer, waits func(*cellwardv1.Ask),
) (err error) {
	watch, typist, typed := s.Watch, &replyWriter{w: s.Cmd.OutOrStdout()}, false
	streams := terminal.IsTerminal(typist.w) && !s.JSON
	if streams {
		watch = s.WatchDrafts
	}
	printed, shown := 0, make(map[string]bool)
	changed := func(a *cellwardv1.Ask) {
		typed = a.Status == "replied" && typist.finish(a.Reply)
		for ; printed < len(a.Journey); printed++ {
			typist.interrupt()
			fmt.Fprintln(journey, "  ·", terminal.OneLine(a.Journey[printed].Words))
		}
		if streams {
			typist.show(a.Draft)
		}
		if a.Status == "held" && a.HoldId != "" {
			s.tellOfHold(ctx, journey, a.HoldId, shown)
		}
		// An ask that holds in another cell is still routed here.
		heldAbroad := printed > 0 && strings.Contains(a.Journey[printed-1].Words, "held for a person")
		if waits != nil && (a.Status == "held" || a.Status == "parked" || heldAbroad) {
			waits(a)
		}
	}
	for told := false; ; told = true {
		a, err = watch(ctx, a, changed)
		typist.interrupt()
		if status.Code(err) != codes.Unavailable {
			break
		}
		if !told {
			fmt.Fprintln(journey, "  still waiting, though", terminal.OneLine(command.Explain(err)))
		}
	}
	for _, act := range a.GetActs() {
		fmt.Fprintln(journey, "  →", describeAct(act))
	}
	if typed {
		return nil
	}
	return errors.Join(printReply(s.Printer, a), s.outcome(a, err))
}

// tellOfHold prints a hold that waits on a person, unless it was shown in that
// status already.
func (s Session) tellOfHold(ctx context.Context, w io.Writer, id string, shown map[string]bool) {
	h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: id})
	if err != nil {
		fmt.Fprintf(w, "  see `%s`\n", s.where.command("show", id))
		return
	}
	if key := h.Id + " " + h.Status; !shown[key] && (h.Status == HoldOpen || h.Status == holdUnknown) {
		shown[key] = true
		var whole strings.Builder // in one write, since several asks may share a terminal
		s.printHold(&whole, h)
		fmt.Fprint(w, whole.String())
	}
}
