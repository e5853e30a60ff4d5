package body

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/notes"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const (
	mostForgotten = 16  // notes, by one ask
	eraseBatch    = 128 // asks, in one transaction
)

var (
	erasures = raftstore.NewQueue[*Erasure]("erasure")

	forgetPattern = regexp.MustCompile(strings.ReplaceAll(
		`(?is)^`+courtesy+`forget(?:_*:_*|,?_+)(?:(?:that|about|the_+notes?(?:_+that|_+about)?|this)(?:_*:_*|_+))?(.+?)(?:,?_+please[.!?]?)?$`, "_", gap))
)

// readForget finds in words what the librarian is to forget.
func readForget(words string) (what string, ok bool) {
	m := forgetPattern.FindStringSubmatch(words)
	if m == nil {
		return "", false
	}
	const quotes = `"'“”‘’`
	if unquoted := strings.TrimLeft(m[1], quotes); unquoted != m[1] {
		return strings.TrimRight(strings.TrimRight(unquoted, ".!?"), quotes), true
	}
	return m[1], true
}

// Forgets reports whether some words to a body ask it to erase a note.
func Forgets(body, words string) bool {
	_, ok := readForget(words)
	return ok && body == Librarian
}

// forgetting is some notes to be erased. It has none of their words, since a hold's bytes are kept for ever.
type forgetting struct {
	Scope token.Scope `json:"scope"`
	Notes []uint64    `json:"notes"`
	// Own is true of a note that the asker alone told. They can forget it with nobody's Yes, from their own asks.
	Own bool `json:"own,omitempty"`
}

// forget erases the notes that have all of some words. That cannot be undone, so
// it holds unless just one matches and the asker told it, or they are a peer's own.
func (c *Crew) forget(tx *raftstore.Tx, t turn, what string) error {
	spaces := []string{t.space()}
	if t.mayShare() {
		spaces = append(spaces, notes.Shared)
	}
	found, err := notes.Matching(tx, spaces, what, mostForgotten+1)
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return t.reply(tx, "I forgot nothing, since no note that was kept here has all of those words.")
	case len(found) > mostForgotten:
		return t.reply(tx, fmt.Sprintf("I forgot nothing, since more than %d notes have those words. Say more of the one that you mean.", mostForgotten))
	}
	f := forgetting{Scope: t.ask.Level()}
	for _, n := range found {
		f.Notes = append(f.Notes, n.Seq)
	}
	f.Own = t.ask.Origin != nil || len(found) == 1 && found[0].By == t.ask.AskedBy && t.ask.Principal().Direct()
	for _, n := range found { // this ask may be cancelled, and keep the words until another forgets them
		notes.Carry(tx, n, t.ask.Seq, true)
	}
	return c.forgetting.Ask(tx, t.ask, f)
}

func (f forgetting) notes(tx *raftstore.Tx) (all []*notes.Note, err error) {
	for _, seq := range f.Notes {
		n, err := notes.Get(tx, seq)
		if errors.Is(err, raftstore.ErrNotFound) {
			return nil, rpc.Conflict("note %d has since been forgotten, or told again", seq)
		} else if err != nil {
			return nil, err
		}
		all = append(all, n)
	}
	return all, nil
}

func (c *Crew) forgetDeed() hold.Deed[forgetting] {
	return hold.Deed[forgetting]{
		Kind: "note.forget",
		Weigh: func(tx *raftstore.Tx, f forgetting) (hold.Terms, error) {
			_, err := f.notes(tx)
			words := "Erase " + rpc.Count(len(f.Notes), "note") + " for ever, and the words of each from the asks that carried them, " +
				"whoever asked those. Any that is still at work is stopped. The impact shows the notes."
			terms := hold.Terms{Class: hold.Consequential, Scope: f.Scope, Words: words}
			if f.Own {
				terms.Class = hold.Routine
			}
			return terms, err
		},
		Impact: func(tx *raftstore.Tx, f forgetting) (touches []*hold.Touch, err error) {
			all, err := f.notes(tx)
			for _, n := range all {
				carried := 0
				for range notes.Carriers(tx, n.Trace()) {
					carried++
				}
				words := fmt.Sprintf("told by %s, and carried by %s: “%s”", cmp.Or(n.By, "several"), rpc.Count(carried, "ask"), rpc.Brief(n.Text, 400))
				touches = append(touches, &hold.Touch{Kind: hold.NoteTouch, Name: n.Ref(), Words: words})
			}
			return touches, err
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, f forgetting) error {
			all, err := f.notes(tx)
			if err != nil {
				return err
			}
			e := &Erasure{Ask: on.Ask.Seq, Own: f.Own}
			e.Through, _ = ask.Count(tx)
			for _, n := range all {
				notes.Forget(tx, n)
				if err := on.Append(tx, "note.forgotten", n.Ref(), record.Subject{"space": n.Space, "text_sha256": record.Hash(n.Text)}); err != nil {
					return err
				}
				e.Notes = append(e.Notes, n.Trace())
			}
			erasures.Push(tx, "", e)
			c.Desk.Erase(tx, on.Ask, true, false)
			return c.Desk.Work(tx, on.Ask)
		},
	}
}

// LoopErase takes forgotten words out of the asks that carried them, and then
// answers the ask to forget. It runs on the leader.
func (c *Crew) LoopErase(ctx context.Context) error {
	return erasures.Work(ctx, c.Store, "", c.erase, func(tx *raftstore.Tx, e *Erasure, cause error) error {
		return c.giveUp(tx, &Job{Ask: e.Ask}, cause)
	})
}

// erase takes an erasure through one batch of carriers.
func (c *Crew) erase(tx *raftstore.Tx, e *Erasure) error {
	a, err := ask.Get(tx, e.Ask)
	if err != nil {
		return err
	}
	emptied, more, err := c.eraseCarriers(tx, e, a)
	if err != nil {
		return err
	}
	var erased, across []string
	for _, other := range emptied {
		erased = append(erased, other.Id)
		if a.Origin != nil && other.Origin.GetDid() == a.Origin.Did {
			across = append(across, other.Origin.AskId)
		}
	}
	e.Erased += uint64(len(erased))
	if err := c.Desk.Cause(a).Append(tx, "ask.erased", a.Ref(), record.Subject{"asks": append(erased, a.Id)}); err != nil {
		return err
	}
	if a, err = ask.Get(tx, e.Ask); err != nil { // it may have been stopped along with a carrier that waited for it
		return err
	}
	a.Erased = append(a.Erased, across[:min(len(across), ask.ErasedAcross-len(a.Erased))]...)
	c.Desk.Save(tx, a)
	if more {
		erasures.Push(tx, "", e)
		return nil
	}
	if a.Ended() {
		return nil
	}
	t, err := c.turn(tx, a)
	if err != nil {
		return err
	}
	return t.reply(tx, e.report())
}

func (e *Erasure) report() string {
	words := fmt.Sprintf("I forgot %s, and erased the words from %s and from this one. The record keeps only their hashes.",
		rpc.Count(len(e.Notes), "note"), rpc.Count(e.Erased, "ask"))
	if e.Spared > 0 {
		words += fmt.Sprintf(" I left %s of other people untouched, which may quote them.", rpc.Count(e.Spared, "ask"))
	}
	return words
}

// eraseCarriers deals with the next batch of an erasure's carriers, and returns the asks that it emptied.
func (c *Crew) eraseCarriers(tx *raftstore.Tx, e *Erasure, forgetter *ask.Ask) (emptied []*ask.Ask, more bool, err error) {
	seen := 0
	for _, trace := range e.Notes {
		for carrier := range notes.Carriers(tx, trace) {
			if carrier.Ask > e.Through { // a later ask told the note again
				break
			}
			if seen >= eraseBatch || len(emptied) >= eraseBatch {
				return emptied, true, nil
			}
			seen++
			carrier.Drop(tx)
			a, err := ask.Get(tx, carrier.Ask)
			switch {
			case err != nil:
				return nil, false, err
			case a.Seq == e.Ask:
				continue
			case e.Own && a.AskedBy != forgetter.AskedBy:
				e.Spared++
				continue
			}
			chain, err := c.eraseCarrier(tx, a, carrier.Told, c.Desk.Cause(forgetter).Chain)
			if err != nil {
				return nil, false, err
			}
			emptied = append(emptied, chain...)
		}
	}
	return emptied, false, nil
}

// eraseCarrier empties a carrier, and the asks that were given its reply: a body that
// asked it, or its objective. It returns them. A carrier that lives is stopped, since
// it would go on to use the words.
func (c *Crew) eraseCarrier(tx *raftstore.Tx, carrier *ask.Ask, told bool, by []string) (emptied []*ask.Ask, err error) {
	if !carrier.Ended() {
		if err := c.Desk.Stop(tx, carrier, by); err != nil {
			return nil, err
		}
	}
	for a := carrier; a.Ended(); {
		eraseHops(tx, a.Seq)
		hadWords := c.Desk.Erase(tx, a, told, true)
		if hadWords || a == carrier {
			emptied = append(emptied, a)
		}
		if a.Blocks == 0 {
			break
		}
		if a, err = ask.Get(tx, a.Blocks); err != nil {
			return nil, err
		}
	}
	return emptied, nil
}

// eraseHops takes the words out of an ask's hops. A call outside the cell keeps its
// arguments and its result, which are the only account of what was done in the world.
func eraseHops(tx *raftstore.Tx, seq uint64) {
	eraseCallArguments(tx, seq)
	for h := range hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(seq)}) {
		if h.Kind == hopResult && h.Calls[0].leavesCell() {
			continue
		}
		h.Text = ask.Forgotten
		for _, call := range h.Calls {
			call.Arguments = ask.Forgotten
		}
		hops.Put(tx, h)
	}
}

// leavesCell reports whether a call is to a tool of the shelf's, which is named SERVER/TOOL, or for the weather.
func (c *Call) leavesCell() bool { return strings.Contains(c.Tool, "/") || c.Tool == "weather" }
