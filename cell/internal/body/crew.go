// Package body is the agents of a cell, and the loop in which they answer asks.
package body

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// The bodies that every cell has.
const (
	Echo      = "echo"
	Librarian = "librarian"
)

// A builtIn is a body that needs no model. It does no I/O, so its work and its
// reply share one transaction.
type builtIn struct {
	about  string
	answer func(tx *raftstore.Tx, t turn) (reply string, err error)
}

// A turn is one ask as a body hears it.
type turn struct {
	ask   *ask.Ask
	words string
	chain []string // the body's, for the facts that it writes
}

var builtIns = map[string]builtIn{
	Echo:      {"gives the words back", func(_ *raftstore.Tx, t turn) (string, error) { return t.words, nil }},
	Librarian: {"keeps what it is told to remember or share, and answers from those notes", librarian},
}

var (
	bodies = raftstore.NewTable("body", func(b *Body) raftstore.Key { return raftstore.Text(b.Name) })
	jobs   = raftstore.NewQueue[*Job]("job")
)

func seedLabel(name string) string { return "key of body " + name }

// Boot gives each built-in body that lacks one a key.
func Boot(tx *raftstore.Tx, cell *self.Cell) error {
	for _, name := range slices.Sorted(maps.Keys(builtIns)) {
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

// A Crew is the ask.Target of a cell's own bodies.
type Crew struct {
	Store *raftstore.Store
	Self  *self.Keeper
	Desk  *ask.Desk
	Log   *slog.Logger
}

// Names implements ask.Target.
func (*Crew) Names(tx *raftstore.Tx) (names []string) {
	for b := range bodies.Scan(tx, raftstore.Range{}) {
		names = append(names, b.Name)
	}
	return names
}

// Has implements ask.Target.
func (*Crew) Has(tx *raftstore.Tx, name string) bool { return bodies.Has(tx, raftstore.Text(name)) }

// Exposed lists the bodies that a peer may ask.
func (*Crew) Exposed(*raftstore.Tx, string) []string { return []string{Echo, Librarian} }

// Deliver implements ask.Target.
func (*Crew) Deliver(tx *raftstore.Tx, a *ask.Ask) (park string, err error) {
	jobs.Push(tx, "", &Job{Ask: a.Seq})
	return "", nil
}

// Stop implements ask.Target. The job stays in the queue, and is passed over.
func (*Crew) Stop(*raftstore.Tx, *ask.Ask) error { return nil }

// LoopWork has the bodies answer their asks, in the order of asking. It runs on the leader.
func (c *Crew) LoopWork(ctx context.Context) error {
	keys := make(map[string]*did.Key)
	return jobs.Work(ctx, c.Store, "", func(tx *raftstore.Tx, job *Job) error {
		a, err := ask.Get(tx, job.Ask)
		if err != nil || a.Ended() {
			return err
		}
		if keys[a.Body] == nil {
			if keys[a.Body], err = c.key(tx, a.Body); err != nil {
				return err
			}
		}
		return c.serve(tx, a, keys[a.Body])
	}, c.giveUp)
}

// giveUp fails an ask that its body could not answer. The cause is for the log,
// since the asker may be of another cell.
func (c *Crew) giveUp(tx *raftstore.Tx, job *Job, cause error) error {
	a, err := ask.Get(tx, job.Ask)
	if err != nil {
		return err
	}
	c.Log.Error("a body failed", "body", a.Body, "ask", a.Id, "error", cause)
	cell := c.Self.Cell()
	why := a.Body + " could not answer, and changed nothing; the log of cell " + cell.Name + " says why"
	a.Tell(tx.Now(), why)
	return c.Desk.End(tx, a, ask.Ending{Status: ask.Failed, Reply: why, By: cell.Chain()})
}

func (c *Crew) key(tx *raftstore.Tx, name string) (*did.Key, error) {
	b, err := bodies.Get(tx, raftstore.Text(name))
	if err != nil {
		return nil, fmt.Errorf("read body %s: %w", name, err)
	}
	return self.UnsealKey(c.Self.Cell().Vault, seedLabel(name), b.SealedSeed)
}

// serve ends an ask with its body's signed reply.
func (c *Crew) serve(tx *raftstore.Tx, a *ask.Ask, key *did.Key) error {
	text, err := a.Text(tx)
	if err != nil {
		return err
	}
	cell := c.Self.Cell()
	chain := cell.Chain(string(key.DID()))
	reply, err := builtIns[a.Body].answer(tx, turn{a, text.Words(), chain})
	if err != nil {
		return fmt.Errorf("%s answers ask %s: %w", a.Body, a.Id, err)
	}
	reply = ask.Fit(reply)
	statement, err := ask.ReplyStatement(a.Id, reply)
	if err != nil {
		return err
	}
	a.Tell(tx.Now(), a.Body+" answered in cell "+cell.Name)
	return c.Desk.End(tx, a, ask.Ending{
		Status: ask.Replied, Reply: reply, By: chain,
		ServedBy: string(key.DID()), Signature: key.Sign(ask.ReplyPurpose, statement),
	})
}
