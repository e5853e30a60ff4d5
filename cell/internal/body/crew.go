// Package body is the agents of a cell, and the loop in which they answer asks.
package body

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// The bodies that every cell has.
const (
	Echo      = "echo"
	Librarian = "librarian"
)

// abouts says what each of those does. They need no model and do no I/O, so their
// work and their reply share one transaction.
var abouts = map[string]string{
	Echo:      "gives the words back",
	Librarian: "keeps what it is told to remember or share, and answers from those notes",
}

var (
	bodies = raftstore.NewTable("body", func(b *Body) raftstore.Key { return raftstore.Text(b.Name) })
	jobs   = raftstore.NewQueue[*Job]("job")
)

func seedLabel(name string) string { return "key of body " + name }

// Boot gives each built-in body that lacks one a key.
func Boot(tx *raftstore.Tx, cell *self.Cell) error {
	for _, name := range slices.Sorted(maps.Keys(abouts)) {
		if bodies.Has(tx, raftstore.Text(name)) {
			continue
		}
		key := did.NewKey()
		bodies.Put(tx, &Body{
			Name: name, Did: string(key.DID()), Scope: string(cell.Scope), Rung: "active",
			SealedSeed: cell.Vault.Seal(seedLabel(name), key.Seed()),
		})
		if err := record.Upkeep(tx, cell, "body.joined", "bodies/"+name, record.Subject{"did": string(key.DID())}); err != nil {
			return err
		}
	}
	return nil
}

// reaches reports whether a body and a level lie on one path.
func (b *Body) reaches(level token.Scope) bool {
	return level.Contains(token.Scope(b.Scope)) || token.Scope(b.Scope).Contains(level)
}

// Seated returns the names of the bodies by their levels.
func Seated(tx *raftstore.Tx) map[token.Scope][]string {
	byScope := make(map[token.Scope][]string)
	for b := range bodies.Scan(tx, raftstore.Range{}) {
		byScope[token.Scope(b.Scope)] = append(byScope[token.Scope(b.Scope)], b.Name)
	}
	return byScope
}

// A Crew is the ask.Bodies of a cell.
type Crew struct {
	Store *raftstore.Store
	Desk  *ask.Desk
	Log   *slog.Logger

	forgetting *hold.Deed[forgetting]
	keys       sync.Map // *did.Key by DID, once unsealed
}

// NewCrew defines the bodies' acts and teaches the desk their phrases.
func NewCrew(il *hold.Interlock) *Crew {
	c := &Crew{Store: il.Store, Desk: il.Desk, Log: il.Log}
	c.forgetting = c.forgetDeed().In(il)
	c.Desk.Bodies, c.Desk.Unaddressed = c, Librarian
	c.Desk.Learn(librarianPhrases()...)
	return c
}

// Names implements ask.Bodies.
func (*Crew) Names(tx *raftstore.Tx, from token.Scope) (names []string) {
	for b := range bodies.Scan(tx, raftstore.Range{}) {
		if b.reaches(from) {
			names = append(names, b.Name)
		}
	}
	return names
}

// Seat implements ask.Bodies.
func (*Crew) Seat(tx *raftstore.Tx, name string) token.Scope {
	b, _ := bodies.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	return token.Scope(b.GetScope())
}

// Exposed lists the bodies that a peer may ask.
func (*Crew) Exposed(*raftstore.Tx, string) []string { return []string{Echo, Librarian} }

// Deliver implements ask.Target.
func (*Crew) Deliver(tx *raftstore.Tx, a *ask.Ask) error {
	jobs.Push(tx, "", &Job{Ask: a.Seq})
	return nil
}

// Stop implements ask.Target. The job stays in the queue, and is passed over.
func (*Crew) Stop(*raftstore.Tx, *ask.Ask) error { return nil }

// LoopWork has the bodies answer their asks, in the order of asking. It runs on the leader.
func (c *Crew) LoopWork(ctx context.Context) error {
	return jobs.Work(ctx, c.Store, "", func(tx *raftstore.Tx, job *Job) error {
		a, err := ask.Get(tx, job.Ask)
		if err != nil || a.Ended() {
			return err
		}
		t, err := c.turn(tx, a)
		if err != nil {
			return err
		}
		if a.Body == Echo {
			return t.reply(tx, t.words)
		}
		return c.librarian(tx, t)
	}, c.giveUp)
}

// giveUp fails an ask that its body could not answer. The cause is for the log,
// since the asker may be of another cell.
func (c *Crew) giveUp(tx *raftstore.Tx, job *Job, cause error) error {
	a, err := ask.Get(tx, job.Ask)
	if err != nil || a.Ended() {
		return err
	}
	c.Log.Error("a body failed", "body", a.Body, "ask", a.Id, "error", cause)
	return c.Desk.Fail(tx, a, a.Body+" could not answer; the log of cell "+c.Desk.Self.Cell().Name+" says why")
}

// A turn is one ask as its body hears it, within one transaction.
type turn struct {
	crew  *Crew
	body  *Body
	ask   *ask.Ask
	words string
}

func (c *Crew) turn(tx *raftstore.Tx, a *ask.Ask) (turn, error) {
	b, err := bodies.Get(tx, raftstore.Text(a.Body))
	if err != nil {
		return turn{}, fmt.Errorf("read body %s: %w", a.Body, err)
	}
	text, err := a.Text(tx)
	if err != nil {
		return turn{}, err
	}
	return turn{c, b, a, text.Words()}, nil
}

// cause returns the cause of what the body does in this turn.
func (t turn) cause() record.Cause {
	return record.Cause{Scope: t.ask.Scope, Chain: t.crew.Desk.Self.Cell().Chain(t.body.Did), Marker: t.ask.Marker}
}

// reply ends the ask with its body's signed reply.
func (t turn) reply(tx *raftstore.Tx, text string) error {
	cell := t.crew.Desk.Self.Cell()
	key, unsealed := t.crew.keys.Load(t.body.Did)
	if !unsealed {
		var err error
		if key, err = self.UnsealKey(cell.Vault, seedLabel(t.body.Name), t.body.SealedSeed); err != nil {
			return err
		}
		t.crew.keys.Store(t.body.Did, key)
	}
	t.ask.Tell(tx.Now(), t.body.Name+" answered in cell "+cell.Name+", on the "+t.ask.Edge+" edge")
	return t.crew.Desk.Reply(tx, t.ask, key.(*did.Key), text)
}
