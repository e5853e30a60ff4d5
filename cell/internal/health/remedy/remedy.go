// Package remedy answers red watches. Each red becomes an observation and an
// objective, which pulls levers from a catalogue and says what came of them.
//
// A lever is a write to the store, made in the transaction that records it, and the
// leader's other loops do its I/O. So it is pulled once, whichever leader fails.
package remedy

import (
	"cmp"
	"iter"

	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The outcomes of a remedy.
const (
	cured      = "cured"
	healed     = "healed"
	handedOver = "handed-over"
	stopped    = "stopped"
)

var (
	remedies = raftstore.NewTable("remedy", (*Remedy).key)
	byWatch  = remedies.Index("remedy.watch", func(r *Remedy) raftstore.Key { return raftstore.Text(r.Watch).Num(r.Seq) })
	// Those that have no outcome yet.
	living = remedies.Index("remedy.live", func(r *Remedy) raftstore.Key {
		if r.Outcome != "" {
			return ""
		}
		return r.key()
	})
	counts = raftstore.NewCounter("remedy#")
)

func (r *Remedy) key() raftstore.Key { return raftstore.Num(r.Seq) }
func (r *Remedy) ref() string        { return "watches/" + r.Watch }

// history yields the remedies of a watch, newest first.
func history(tx *raftstore.Tx, watch string) iter.Seq[*Remedy] {
	return byWatch.Scan(tx, raftstore.Range{Prefix: raftstore.Text(watch), Reverse: true})
}

// latest returns the newest remedy of the red that has a marker, or nil.
func latest(tx *raftstore.Tx, watch, marker string) *Remedy {
	for r := range history(tx, watch) {
		if r.Marker == marker {
			return r
		}
	}
	return nil
}

// relapses counts the times that its subject was lately red before this one.
func (r *Remedy) relapses(tx *raftstore.Tx) (n int) {
	for other := range history(tx, r.Watch) {
		if other.Subject == r.Subject && other.Marker != r.Marker && other.recent(tx) {
			n++
		}
	}
	return n
}

func (r *Remedy) recent(tx *raftstore.Tx) bool {
	return r.BeganAt > tx.Now().Add(-relapseTime).UnixNano()
}

func (r *Remedy) pulled(lever string) (times int) {
	for _, p := range r.Pulls {
		if p.Lever == lever {
			times++
		}
	}
	return times
}

func (r *Remedy) lastPull() *Pull {
	if len(r.Pulls) == 0 {
		return nil
	}
	return r.Pulls[len(r.Pulls)-1]
}

func (r *Remedy) show(tx *raftstore.Tx) *cellwardv1.Remedy {
	shown := &cellwardv1.Remedy{
		Subject: r.Subject, Status: cmp.Or(r.Outcome, ask.Working), Words: r.Words,
		Marker: r.Marker, BeganAt: rpc.Time(r.BeganAt),
		RecoveredAt: rpc.Time(watch.Find(tx, r.Watch).RecoveredAt(r.Marker)),
	}
	for _, p := range r.Pulls {
		shown.Levers = append(shown.Levers, p.Words)
	}
	if a, err := ask.Get(tx, r.Ask); err == nil { // any fault but a missing row is kept by the transaction
		shown.AskId = a.Id
		if a.Status == ask.Held {
			shown.Status, shown.HoldId = ask.Held, a.HoldId
		}
	}
	return shown
}
