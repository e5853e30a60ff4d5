// Package calls keeps every call that a cell has begun outside itself, for an auditor to search, and signs their
// receipts.
package calls

import (
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/raftstore"
)

// Every key ends with a call's time and number, so each list is in the order of time.
var (
	calls    = raftstore.NewTable("call", (*Call).key)
	byID     = calls.Index("call.id", func(c *Call) raftstore.Key { return raftstore.Text(c.Id) })
	byTool   = calls.Index("call.tool", func(c *Call) raftstore.Key { return raftstore.Text(c.Tool) + c.key() })
	byServer = calls.Index("call.server", func(c *Call) raftstore.Key {
		server, _, _ := strings.Cut(c.Tool, "/")
		return raftstore.Text(server) + c.key()
	})
	parts = raftstore.NewTable("call.person", func(p *Part) raftstore.Key {
		return raftstore.Text(p.Person) + p.callKey()
	})
	begun = raftstore.NewCounter("call#")
)

func (c *Call) key() raftstore.Key     { return raftstore.Num(uint64(c.At)).Num(c.Seq) }
func (p *Part) callKey() raftstore.Key { return raftstore.Num(uint64(p.At)).Num(p.Seq) }

// Find returns the call with an id, or nil.
func Find(tx *raftstore.Tx, id string) *Call {
	c, err := byID.Get(tx, raftstore.Text(id)) // any fault but a missing row is kept by the transaction
	if err != nil {
		return nil
	}
	return c
}

// Begin stores the start of a try at the call, whose outcome is unknown until End.
func (c *Call) Begin(tx *raftstore.Tx) {
	if c.Seq == 0 {
		c.At, c.Seq = tx.Now().UnixNano(), begun.Add(tx, "", 1)
		c.putMentions(tx)
	}
	c.Tries++
	c.Outcome, c.NotRun = ask.ActUnknown, false
	calls.Put(tx, c)
	for _, person := range c.people() {
		parts.Put(tx, &Part{Person: person, At: c.At, Seq: c.Seq})
	}
}

func (c *Call) people() []string { return append([]string{c.AskedBy}, c.ConfirmedBy...) }

// End stores how the call came out, with the commitment of its result if it gave one.
func (c *Call) End(tx *raftstore.Tx, outcome, result string) {
	c.Outcome, c.Result = outcome, result
	c.NotRun = outcome == ask.ActError && result == ""
	calls.Put(tx, c)
}

// Latest returns up to so many of the newest calls since a time, oldest first.
func Latest(tx *raftstore.Tx, since time.Time, most int) (latest []*Call) {
	for c := range calls.Scan(tx, raftstore.Range{Reverse: true}) {
		if c.At < since.UnixNano() || len(latest) == most {
			break
		}
		latest = append(latest, c)
	}
	slices.Reverse(latest)
	return latest
}
