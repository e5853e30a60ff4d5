package run

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// This file is how the rows of a run lose their words, and are pruned with their ask.

var annex = ask.Annex{Forget: forgetRun, Prune: pruneRun}

func (c *Runner) places() []erase.Place {
	inCalls := func(calls []*Call, w sought.Words) bool {
		return slices.ContainsFunc(calls, func(call *Call) bool { return w.InAny(call.Arguments) })
	}
	return []erase.Place{
		erase.In(hops, func(tx *raftstore.Tx, h *Hop, w sought.Words) *erase.Found {
			has := w.InAny(h.Text, h.Key) || w.In(h.Whole) || w.In(h.State) || inCalls(h.Calls, w)
			return c.Asks.FoundIf(tx, h.Ask, has)
		}),
		erase.In(runs, func(tx *raftstore.Tx, r *Run, w sought.Words) *erase.Found {
			return c.Asks.FoundIf(tx, r.Ask, w.In(r.ChildResult) || inCalls(r.Calls, w))
		}),
		erase.In(madeCalls, func(tx *raftstore.Tx, made *MadeCall, w sought.Words) *erase.Found {
			return c.Asks.FoundIf(tx, made.Ask, w.InAny(made.Arguments, made.Result))
		}),
		erase.In(bars, func(_ *raftstore.Tx, b *Bar, w sought.Words) *erase.Found {
			if !w.InAny(b.Why) {
				return nil
			}
			return &erase.Found{Kind: "text", Name: b.Call, Erase: func(tx *raftstore.Tx, _ record.Cause) error {
				b.forget(tx)
				return nil
			}}
		}),
	}
}

func (b *Bar) forget(tx *raftstore.Tx) {
	b.Why = "it was barred, for a reason that has been erased"
	bars.Put(tx, b)
}

func forgetRun(tx *raftstore.Tx, a *ask.Ask) {
	own := raftstore.Range{Prefix: raftstore.Num(a.Seq)}
	for h := range hops.Scan(tx, own) {
		h.Text, h.Key, h.Receipt = ask.Forgotten, "", ""
		h.State, h.Images, h.Whole = nil, nil, nil
		for _, call := range h.Calls {
			call.Arguments = ask.Forgotten
		}
		hops.Put(tx, h)
	}
	deleteMadeCalls(tx, a)
	for b := range bars.Scan(tx, raftstore.Range{Prefix: raftstore.Text(a.Id)}) {
		b.forget(tx)
	}
}

func deleteMadeCalls(tx *raftstore.Tx, a *ask.Ask) {
	for made := range madeCalls.Scan(tx, raftstore.Range{Prefix: raftstore.Num(a.Seq)}) {
		madeCalls.Delete(tx, raftstore.Num(a.Seq).Text(made.Key))
	}
}

func pruneRun(tx *raftstore.Tx, a *ask.Ask) {
	for h := range hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(a.Seq)}) {
		hops.Delete(tx, raftstore.Num(a.Seq).Num(uint64(h.N)))
	}
	deleteMadeCalls(tx, a)
	for b := range bars.Scan(tx, raftstore.Range{Prefix: raftstore.Text(a.Id)}) {
		bars.Delete(tx, b.key())
	}
}
