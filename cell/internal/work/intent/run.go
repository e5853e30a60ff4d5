package intent

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/cadence"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// waiter is how a run's ask names its intention.
const waiter = "intention"

// loopClock files each intention's runs as they fall due. It runs on the leader.
func (s *Service) loopClock(ctx context.Context) error {
	return clock.Loop(ctx, s.Store, s.fire, func(tx *raftstore.Tx, in *Intention, cause error) error {
		s.Log.Warn("an intention could not file its run, and skips it", "intention", in.Id, "error", cause)
		_, subject, err := in.take(tx.Now())
		if err != nil {
			return in.rest(tx, s.cause(in))
		}
		why := "the cell's log says why"
		if status.Code(cause) != codes.Unknown {
			why = status.Convert(cause).Message()
		}
		return s.skip(tx, in, subject, why)
	})
}

// skip records that what woke an intention, as take gave it, files no run.
func (s *Service) skip(tx *raftstore.Tx, in *Intention, subject record.Subject, why string) error {
	in.Skipped++
	subject["why"] = why
	if err := s.cause(in).Append(tx, "intention.skipped", in.ref(), subject); err != nil {
		return err
	}
	return s.settle(tx, in)
}

// settle stores an intention, as done if nothing is left for it to do.
func (s *Service) settle(tx *raftstore.Tx, in *Intention) error {
	if !in.spent() {
		in.save(tx)
		return nil
	}
	in.Status = Done
	return in.turn(tx, s.cause(in), -1, "intention.done", record.Subject{})
}

func (s *Service) cause(in *Intention) record.Cause { return in.Cause(s.Cell()) }

// principal is who is behind each of the intention's runs. It has no root, so each firing starts afresh.
func (in *Intention) principal() principal.Principal {
	p := principal.Principal{
		Kind: principal.Intention, Name: in.DeclaredBy, Level: token.Scope(in.Scope), Initiators: in.Initiators,
	}
	if in.Kind == Human {
		p.Initiators = principal.Union(p.Initiators, []string{in.DeclaredBy})
	}
	return p.Via("intention " + in.Id)
}

// request is the ask of a run. Its kind, and whether a body or the kernel takes it, were settled when the intention
// stood, so however its words would read today they stand no other intention.
func (in *Intention) request() ask.Request {
	return ask.Request{
		ForBody: in.Files == ask.Thought && in.Target == "" && !ask.IsOffice(in.Planner),
		From:    in.principal(), Text: in.Text, Kind: in.Files, Session: in.Session, Marker: in.Marker, Edge: ask.Work,
		Waiter: waiter + "/" + strconv.FormatUint(in.Seq, 10),
	}
}

// take uses up what woke the intention: its slot if that has come, and otherwise
// the oldest marker. Of several slots that have passed, the latest is the one taken.
func (in *Intention) take(now time.Time) (marker string, subject record.Subject, err error) {
	if in.Slot == 0 || in.Slot > now.UnixNano() {
		marker, in.Woken = in.Woken[0], in.Woken[1:]
		return marker, record.Subject{"marker": marker}, nil
	}
	every, err := cadence.Parse(in.Cadence)
	if err != nil {
		return "", nil, fmt.Errorf("read the cadence of intention %s: %w", in.Id, err)
	}
	start := time.Unix(0, in.StoodAt)
	slot, skipped := every.Catch(start, time.Unix(0, in.Slot), now)
	in.Slot, in.Skipped = slotOf(every.Next(start, slot)), in.Skipped+uint64(skipped)
	return "", record.Subject{"slot": slot.UTC().Format(time.RFC3339Nano), "skipped": skipped}, nil
}

// fire files one run. The slot is used up in the same transaction, so it fires once.
func (s *Service) fire(tx *raftstore.Tx, in *Intention) error {
	if in.ownerIsSuspended(tx) {
		in.postpone(tx)
		return nil
	}
	if s.checkOwner(tx, in) != nil {
		return in.rest(tx, s.cause(in))
	}
	woke, subject, err := in.take(tx.Now())
	if err != nil {
		return err
	}
	req, why := in.request(), "filed by intention "+in.Id+", "+in.Cadence
	if woke != "" {
		m, err := record.FindMarker(tx, woke)
		if err != nil {
			return err
		}
		req.From = req.From.WokenBy(m.Setter())
		req.Edge, req.Cause, req.Depth = ask.Event, woke, m.Depth+1
		why = fmt.Sprintf("filed by intention %s, since %s %s landed", in.Id, m.Kind, woke)
		if in.Kind == Role {
			req.Marker = woke
		}
	} else if skipped := subject["skipped"].(int64); skipped > 0 {
		why += ", after " + rpc.Count(skipped, "skipped slot")
	}
	a, err := s.Asks.Admit(tx, req)
	if why, refused := rpc.Refusal(err); refused {
		return s.skip(tx, in, subject, why)
	} else if err != nil {
		return err
	}
	in.Runs, in.LastAsk, subject["ask"] = in.Runs+1, a.Id, a.Id
	if !a.Ended() {
		in.Running = a.Seq
	}
	if err := s.cause(in).Append(tx, "intention.fired", in.ref(), subject); err != nil {
		return err
	}
	if err := s.settle(tx, in); err != nil || a.Ended() {
		return err
	}
	a.Tell(tx.Now(), why)
	if slices.Contains(in.Gates, gateYes) {
		return s.gate.Ask(tx, a, gated{in.Id, token.Scope(a.Scope), a.Target(), record.Hash(in.Text)})
	}
	return s.Asks.Deliver(tx, a)
}

// runEnded lets an intention wake again when its run has ended.
func (s *Service) runEnded(tx *raftstore.Tx, a *ask.Ask, place string) error {
	seq, _ := strconv.ParseUint(place, 10, 64) // no intention has the place 0
	in, err := intentions.Get(tx, raftstore.Num(seq))
	if err != nil || in.Running != a.Seq {
		return err
	}
	in.Running = 0
	return s.settle(tx, in)
}

// gated is one run of an intention that waits for a Yes.
type gated struct {
	Intention string      `json:"intention"`
	Scope     token.Scope `json:"scope"`
	Target    string      `json:"target"`
	Text      string      `json:"text_sha256"`
}

func (s *Service) gateDeed() *hold.Deed[gated] {
	return &hold.Deed[gated]{
		Kind: "intention.run",
		Weigh: func(tx *raftstore.Tx, g gated) (hold.Terms, error) {
			in, err := find(tx, s.Cell().Scope, g.Intention) // a marker may have narrowed the run
			words := fmt.Sprintf("Run intention %s once: “%s”", g.Intention, rpc.Brief(in.GetText(), 400))
			return hold.Terms{Class: hold.Consequential, Scope: g.Scope, Words: words}, err
		},
		Impact: func(_ *raftstore.Tx, g gated) ([]*hold.Touch, error) {
			return []*hold.Touch{{
				Kind: "body", Name: g.Target, Words: "is asked once; anything consequential that it does holds again",
			}}, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, _ gated) error { return s.Asks.Deliver(tx, on.Ask) },
	}
}

// loopWakes passes each marker that is set to the intentions that it concerns. It runs on the leader.
func (s *Service) loopWakes(ctx context.Context) error {
	return record.Wakes.Work(ctx, s.Store, "", s.wake, func(tx *raftstore.Tx, w *record.Wake, cause error) error {
		s.Log.Error("a marker woke nothing", "marker", w.Marker, "error", cause)
		return record.AppendOwn(tx, s.Cell(), "marker.dropped",
			"markers/"+(&record.Marker{Seq: w.Marker}).ID(), record.Subject{})
	})
}

func (s *Service) wake(tx *raftstore.Tx, w *record.Wake) error {
	m, err := record.FindMarker(tx, (&record.Marker{Seq: w.Marker}).ID())
	if err != nil {
		return err
	}
	kind := raftstore.Text(m.Kind)
	for interest := range interests.Scan(tx, raftstore.Range{Prefix: kind, After: kind.Num(w.After)}) {
		if tx.Full() {
			record.Wakes.Push(tx, "", &record.Wake{Marker: w.Marker, After: interest.Intention - 1})
			return nil
		}
		in, err := intentions.Get(tx, raftstore.Num(interest.Intention))
		switch {
		case err != nil:
			return err
		case !in.concerns(m) || m.At < in.StoodAt:
			continue
		case len(in.Woken) < maxWoken:
			in.Woken = append(in.Woken, m.ID())
		default:
			in.Skipped++
			why := fmt.Sprintf("%d markers already wait for it", maxWoken)
			if err := s.cause(in).Append(tx, "intention.skipped", in.ref(),
				record.Subject{"marker": m.ID(), "why": why}); err != nil {
				return err
			}
		}
		in.save(tx)
	}
	return nil
}
