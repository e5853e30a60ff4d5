package run

import (
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// A call that a person cancelled, or that may have run, is barred for the rest of its ask.
// The bar is kept under the ask's thread, so it binds the asks above and beneath it too.

const madeBefore = "the same call was made before, and its outcome is unknown"

var bars = raftstore.NewTable("call.bar", (*Bar).key)

func (b *Bar) key() raftstore.Key { return raftstore.Text(b.Thread).Text(b.Call) }

// newBar returns the bar of a call, which is the same however its arguments are spelt.
func newBar(tx *raftstore.Tx, a *ask.Ask, tool, arguments string) (*Bar, error) {
	thread, err := a.Thread(tx)
	return &Bar{Thread: thread, Call: record.Hash(tool + "\n" + mcp.Meaning(arguments))}, err
}

func (t turn) barRepeats(tx *raftstore.Tx, tool, arguments, why string) error {
	b, err := newBar(tx, t.ask, tool, arguments)
	if err != nil {
		return err
	}
	b.Why = why
	bars.Put(tx, b)
	return nil
}

// barCancelled bars the call of a hold, if a person has cancelled it or stopped its ask.
func barCancelled(tx *raftstore.Tx, a *ask.Ask, h *hold.Hold) error {
	if h.Status != hold.Cancelled || h.DecidedBy == "" {
		return nil
	}
	b, err := newBar(tx, a, h.Act, string(h.Arguments))
	if err != nil {
		return err
	}
	b.Why = "a person has already turned the same call down (" + h.Why + ")"
	b.Cancelled = true
	bars.Put(tx, b)
	return nil
}

// barred returns the result of a call that must not be repeated, or nil.
func (r *run) barred(tx *raftstore.Tx, tool string, arguments []byte) (*Hop, error) {
	wanted, err := newBar(tx, r.ask, tool, string(arguments))
	if err != nil {
		return nil, err
	}
	b, err := bars.Get(tx, wanted.key())
	if err != nil {
		return nil, nil //nolint:nilerr // any fault but a missing row is kept by the transaction
	}
	text := "The call was not made: " + b.Why + ". It is refused for the rest of this ask, so tell the asker."
	return &Hop{Text: text, IsError: true, Cancelled: b.Cancelled}, nil
}
