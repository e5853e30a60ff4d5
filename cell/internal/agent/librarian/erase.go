package librarian

import (
	"context"
	"fmt"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/notes"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// loopErase takes forgotten words out of the asks that carried them, and then
// answers the ask to forget. It runs on the leader.
func (l *Librarian) loopErase(ctx context.Context) error {
	return erasures.Work(ctx, l.Store, "", l.erase, func(tx *raftstore.Tx, e *Erasure, cause error) error {
		a, err := ask.Get(tx, e.Ask)
		if err != nil {
			return err
		}
		l.Log.Error("an erasure failed", "ask", a.Id, "error", cause)
		if a.Ended() {
			return nil
		}
		return l.Asks.Fail(tx, a, a.Body+" could not answer; the log of cell "+l.Cell().Name+" says why")
	})
}

// erase takes an erasure through one batch of carriers.
func (l *Librarian) erase(tx *raftstore.Tx, e *Erasure) error {
	a, err := ask.Get(tx, e.Ask)
	if err != nil {
		return err
	}
	emptied, more, err := l.eraseCarriers(tx, e, a)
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
	if err := l.Asks.Cause(a).Append(tx, "ask.erased", a.Ref(), record.Subject{"asks": append(erased, a.Id)}); err != nil {
		return err
	}
	if a, err = ask.Get(tx, e.Ask); err != nil { // it may have been stopped along with a carrier that waited for it
		return err
	}
	a.Erased = append(a.Erased, across[:min(len(across), ask.ErasedAcross-len(a.Erased))]...)
	l.Asks.Save(tx, a)
	if more {
		erasures.Push(tx, "", e)
		return nil
	}
	if a.Ended() {
		return nil
	}
	b, err := body.Of(tx, a)
	if err != nil {
		return err
	}
	return l.bodies.Reply(tx, b, a, e.report())
}

func (e *Erasure) report() string {
	words := fmt.Sprintf(
		"I forgot %s, and erased the words from %s and from this one. The record keeps only their hashes.",
		rpc.Count(len(e.Notes), "note"), rpc.Count(e.Erased, "ask"))
	if e.Spared > 0 {
		words += fmt.Sprintf(" I left %s of other people untouched, which may quote them.", rpc.Count(e.Spared, "ask"))
	}
	return words
}

// eraseCarriers deals with the next batch of an erasure's carriers, and returns the asks that it emptied.
func (l *Librarian) eraseCarriers(
	tx *raftstore.Tx, e *Erasure, forgetter *ask.Ask,
) (emptied []*ask.Ask, more bool, err error) {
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
			chain, err := l.eraseCarrier(tx, a, carrier.Told, l.Asks.Cause(forgetter).Chain)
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
func (l *Librarian) eraseCarrier(
	tx *raftstore.Tx, carrier *ask.Ask, told bool, by []string,
) (emptied []*ask.Ask, err error) {
	if !carrier.Ended() {
		if err := l.Asks.Stop(tx, carrier, by); err != nil {
			return nil, err
		}
	}
	for a := carrier; a.Ended(); {
		l.eraseHops(tx, a.Seq)
		hadWords := l.Asks.Erase(tx, a, told, true)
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
