package intent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/text/cadence"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file makes a standing intention of an ask's words.

// Deliver implements ask.Target: it stands the intention that an ask's words are.
func (s *Service) Deliver(tx *raftstore.Tx, a *ask.Ask) error {
	_, err := s.declare(tx, a, &cellwardv1.CreateIntentionRequest{})
	return err
}

// Stop implements ask.Target. An ask for an intention ends as it is delivered.
func (*Service) Stop(*raftstore.Tx, *ask.Ask) error { return nil }

// declare stands the intention that an ask is, with what a structured door adds.
func (s *Service) declare(tx *raftstore.Tx, a *ask.Ask, more *cellwardv1.CreateIntentionRequest) (*Intention, error) {
	text, err := a.Text(tx)
	if err != nil {
		return nil, err
	}
	in, err := s.draft(tx, a, text, more)
	if err != nil {
		return nil, err
	}
	if err := in.begin(tx, s.Asks.Cause(a)); err != nil {
		return nil, err
	}
	return in, s.Asks.Answer(tx, a,
		fmt.Sprintf("Intention %s stands. %s To rest it, say “%s”.", in.Id, in.summary(), in.StopWords()))
}

// Preview implements ask.Intentions.
func (s *Service) Preview(tx *raftstore.Tx, a *ask.Ask, text *ask.Text) (string, error) {
	in, err := s.draft(tx, a, text, &cellwardv1.CreateIntentionRequest{})
	if err != nil {
		return "", err
	}
	if err := in.checkStands(tx); err != nil {
		return "", err
	}
	in.StoodAt = tx.Now().UnixNano()
	if err := in.firstSlot(); err != nil {
		return "", err
	}
	return in.summary(), nil
}

// draft returns the intention that an ask's text is. It writes nothing.
func (s *Service) draft(
	tx *raftstore.Tx, a *ask.Ask, text *ask.Text, more *cellwardv1.CreateIntentionRequest,
) (*Intention, error) {
	if len(text.Text) > wordsBytes {
		return nil, rpc.TooLarge("the words are %d bytes; an intention takes at most %d KiB", len(text.Text), wordsBytes>>10)
	}
	if err := checkNotKernels(tx, a, text.Words()); err != nil {
		return nil, err
	}
	w, err := readRequest(text.Words(), more.Cadence, record.Markable(tx), tx.Now())
	if err != nil {
		return nil, err
	}
	in := &Intention{
		Id: rpc.NewID(), Kind: Human, Words: strings.TrimSpace(text.Text), Serves: cmp.Or(more.Serves, serves(text.Words())),
		Scope: a.Scope, Marker: a.Marker, DeclaredBy: a.AskedBy, Session: a.Session,
		Text: w.then, Cadence: w.cadence.String(), Interests: w.interests, Gates: more.Gates,
	}
	if err := in.add(tx, more); err != nil {
		return nil, err
	}
	if err := in.checkWakes(w.cadence); err != nil {
		return nil, err
	}
	if ask.Words(in.Text, 0) == "" {
		return nil, rpc.Invalid("the words say when, and not what; add that, as in “echo, every 5 seconds, say the time”")
	}
	if a.Target() != ask.Kernel {
		in.Text = a.Target() + ", " + in.Text
	}
	return in, s.address(tx, in)
}

// add gives an intention what a structured door says beside its words.
func (in *Intention) add(tx *raftstore.Tx, more *cellwardv1.CreateIntentionRequest) error {
	for _, kind := range more.Interests {
		if err := record.CheckMarkable(tx, rpc.Name(kind)); err != nil {
			return err
		}
		in.Interests = append(in.Interests, rpc.Name(kind))
	}
	slices.Sort(in.Interests)
	in.Interests, in.Gates = slices.Compact(in.Interests), slices.Compact(in.Gates)
	for _, gate := range in.Gates {
		if err := rpc.OneOf("the gate", gate, gateYes); err != nil {
			return err
		}
	}
	return rpc.OneOf("serves", in.Serves, purposes...)
}

// address settles what kind of ask an intention files, and for whom. A bare
// cadence files thoughts; a purpose that names no body is the planner's.
func (s *Service) address(tx *raftstore.Tx, in *Intention) error {
	req := in.request()
	req.From = req.From.As(principal.Person) // this once, the words are read as their author's, slips and all
	h, err := s.Asks.Interpret(tx, req)
	if err != nil {
		return err
	}
	if h.Doubt != "" {
		return rpc.Invalid("%s", h.Doubt)
	}
	in.Files = h.Kind
	if h.Kind == ask.Intention || len(in.Interests) > 0 && !h.Addressed && h.Phrase == nil {
		in.Files = ask.Objective
		if h.Addressed && h.Body != ask.Planner {
			in.Files = ask.Thought
		}
		req.Kind = in.Files
		if h, err = s.Asks.Interpret(tx, req); err != nil {
			return err
		}
	}
	if h.Phrase != nil && h.Phrase.Governing {
		return rpc.Invalid("an intention cannot govern the cell; say that yourself")
	}
	in.Planner, in.Scope = h.Target(), string(h.Scope)
	if h.Addressed {
		in.Target = h.Target()
	}
	return nil
}

// begin stores and stands a new intention, unless it cannot stand.
func (in *Intention) begin(tx *raftstore.Tx, cause record.Cause) error {
	if err := in.checkStands(tx); err != nil {
		return err
	}
	in.Seq, in.DeclaredAt = counts.Add(tx, "", 1), tx.Now().UnixNano()
	return in.stand(tx, cause)
}

func (in *Intention) checkStands(tx *raftstore.Tx) error {
	if err := level.CheckStanding(tx, token.Scope(in.Scope)); err != nil {
		return err
	}
	return in.checkFree(tx)
}

// checkWakes returns a 400 unless something can wake the intention.
func (in *Intention) checkWakes(every cadence.Cadence) error {
	switch {
	case in.Cadence == "" && len(in.Interests) == 0:
		return rpc.Invalid("nothing could wake that intention; begin it with a schedule (“every hour”), " +
			"a time (“in 20 minutes”) " +
			"or a kind of marker (“whenever an observation lands”; `cellward mark --kinds` lists them), or say it as a thought")
	case every.Once() && len(in.Interests) > 0:
		return rpc.Invalid("a timer fires once, at its time, so no marker can wake it; give the time or the marker")
	}
	return nil
}

// summary says what a new intention will do.
func (in *Intention) summary() string {
	every, _ := cadence.Parse(in.Cadence) // the zero Cadence, if it has none
	var wakes []string
	switch {
	case every.Once():
		wakes = append(wakes, "once, on "+in.next())
	case in.Cadence != "":
		wakes = append(wakes, in.Cadence+", first on "+in.next())
	}
	if len(in.Interests) > 0 {
		wakes = append(wakes, "when a marker of kind "+rpc.Series(in.Interests, "or")+" lands")
	}
	return "It asks " + in.Planner + " " + strings.Join(wakes, ", and ") + "."
}
