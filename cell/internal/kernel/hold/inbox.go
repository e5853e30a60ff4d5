package hold

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// Whom a hold waits for depends on rules that change, so no stored index can say it, and each open hold has to be
// weighed. While many are open the leader does that ahead, and remembers whom each might wait for. What it
// remembers only narrows a list: every hold that is listed has just been weighed.

// deedsDone counts the held deeds that have run, which is how rules and people change.
const deedsDone raftstore.Key = "deeds"

// inboxes has, for each person, the open holds that might wait for them.
type inboxes struct {
	weighing sync.Mutex // held for a whole pass, so that all who need one share it

	mu    sync.Mutex
	deeds uint64              // deedsDone, when they were weighed
	upTo  uint64              // the place of the newest that was
	of    map[string][]uint64 // places, in order
}

// get returns a person's holds up to a place, which is 0 if the rules may have changed.
func (in *inboxes) get(tx *raftstore.Tx, person string) (places []uint64, upTo uint64) {
	deeds := counts.Get(tx, deedsDone)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.deeds != deeds {
		return nil, 0
	}
	return in.of[person], in.upTo
}

// areNewerThan reports whether they were weighed under later rules than a transaction sees.
func (in *inboxes) areNewerThan(tx *raftstore.Tx) bool {
	deeds := counts.Get(tx, deedsDone)
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.deeds > deeds
}

// clear waits for a pass that is under way, which would otherwise add to nothing.
func (in *inboxes) clear() {
	in.weighing.Lock()
	defer in.weighing.Unlock()
	in.add(0, 0, 0, nil)
}

// add keeps the holds that were weighed after a place. After 0, they replace all.
func (in *inboxes) add(deeds, after, upTo uint64, of map[string][]uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if after == 0 {
		in.of = make(map[string][]uint64)
	}
	for person, places := range of {
		in.of[person] = append(in.of[person], places...)
	}
	in.deeds, in.upTo = deeds, upTo
}

// LoopInboxes keeps the inboxes while many holds are open. It runs on the leader.
func (m *Manager) LoopInboxes(ctx context.Context) error {
	defer m.inboxes.clear()
	var due time.Time // when all are weighed again, since a policy may read a total or the clock
	return wait.Loop(ctx, m.Store, func() (wait.Next, error) {
		next := wait.Next{Settle: inboxSettle}
		err := m.Store.Peek(func(tx *raftstore.Tx) error {
			if Count(tx, Open) <= weighedAtOnce {
				m.inboxes.clear()
				return nil
			}
			afresh := !time.Now().Before(due)
			if afresh {
				due = time.Now().Add(inboxLife)
			}
			m.weighAhead(ctx, tx, afresh)
			next.At = due
			return nil
		})
		return next, err
	}, holds.All())
}

// awaitInboxes has a list that comes just after a change wait for one pass, in place of making its own.
func (m *Manager) awaitInboxes(ctx context.Context, tx *raftstore.Tx) {
	if _, upTo := m.inboxes.get(tx, ""); upTo == 0 && Count(tx, Open) > weighedAtOnce {
		m.weighAhead(context.WithoutCancel(ctx), tx, false)
	}
}

// weighAhead weighs the holds that the inboxes lack, or all afresh.
func (m *Manager) weighAhead(ctx context.Context, tx *raftstore.Tx, afresh bool) {
	m.inboxes.weighing.Lock()
	defer m.inboxes.weighing.Unlock()
	if m.inboxes.areNewerThan(tx) {
		return
	}
	_, after := m.inboxes.get(tx, "")
	if afresh {
		after = 0
	}
	masters, of, upTo := m.People.Masters(tx), make(map[string][]uint64), after
	for h := range Waiting(tx, after) {
		if ctx.Err() != nil {
			break
		}
		for _, person := range m.current(tx, h).mightWaitFor(masters) {
			of[person] = append(of[person], h.Seq)
		}
		upTo = h.Seq
	}
	m.inboxes.add(counts.Get(tx, deedsDone), after, upTo, of)
}

// mightWaitFor lists those whom the hold could want, whoever says Yes or leaves first.
func (h *Hold) mightWaitFor(masters []string) (people []string) {
	if h.Class == Grave {
		people = slices.Clone(masters)
	}
	for _, n := range h.demands(masters) {
		people = append(people, n.from...)
	}
	slices.Sort(people)
	return slices.Compact(people)
}

// waitingFor is Pending, but only for the holds that a person's word would advance.
func (m *Manager) waitingFor(tx *raftstore.Tx, person string, after raftstore.Key) iter.Seq[*Hold] {
	return func(yield func(*Hold) bool) {
		places, upTo := m.inboxes.get(tx, person)
		for h := range Pending(tx, raftstore.Range{After: after}) {
			if h.Status == Open && h.Seq <= upTo {
				break
			}
			if m.WaitsFor(tx, h, person) && !yield(h) {
				return
			}
		}
		for _, seq := range slices.Backward(places) {
			if after != "" && raftstore.Text(Open).Num(seq) >= after {
				continue
			}
			h, _ := Get(tx, seq) // any fault but a missing row is kept by the transaction
			if h.GetStatus() == Open && m.WaitsFor(tx, h, person) && !yield(h) {
				return
			}
		}
	}
}
