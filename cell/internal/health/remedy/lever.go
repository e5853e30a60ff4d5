package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/work/intent"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A problem is what a watch is red for, as the store now has it. At most one of its parts is set.
type problem struct {
	server      *shelf.Server
	mind        *mind.Mind
	peer        *cellwardv1.Peer
	node        string
	measurement string
}

func problemOf(tx *raftstore.Tx, w *watch.Watch, subject string) (t problem) {
	switch kind, name := watch.Parts(subject); {
	case kind == watch.Server:
		t.server, _ = shelf.FindServer(tx, name) // any fault but a missing row is kept by the transaction
	case kind == watch.Mind:
		t.mind = mind.Get(tx, name)
	case kind == watch.Node:
		t.node = name
	case kind == watch.Peer:
		for _, p := range peer.List(tx) {
			if p.Name == name {
				t.peer = p
			}
		}
	case w.Owner() == intent.OperatingState:
		t.measurement = w.Metric
	}
	return t
}

// mending reports whether the leader has an attempt in hand, whose end the store will show.
func (t problem) mending() bool { return t.server.Opening() || t.mind.GetProbeFor() != 0 }

// A lever is one kind of thing that can be done about a red.
type lever struct {
	name, class string
	// words has the name of what it is pulled on put in.
	words string
	// fits returns what it can be pulled on.
	fits func(*raftstore.Tx, problem) []string
	// pull is nil for a grave lever, which only a person can pull.
	pull func(tx *raftstore.Tx, on hold.Occasion, t problem, name string) error
	// patience is how long it has to work. With slowLever, it has failed as soon as its attempt has.
	patience time.Duration
	once     bool // a second pull would add nothing
}

func only(fits bool, name string) []string {
	if !fits {
		return nil
	}
	return []string{name}
}

func reopen(tx *raftstore.Tx, _ hold.Occasion, t problem, _ string) error {
	t.server.Reopen(tx)
	return nil
}

// The catalogue is in the order of trying.
var catalogue = []*lever{{
	name: "restart-server", class: hold.Routine, words: "restart server %s", patience: slowLever, pull: reopen,
	fits: func(_ *raftstore.Tx, t problem) []string {
		return only(t.server.Unhealthy() && len(t.server.Spec().Command) > 0, t.server.GetName())
	},
}, {
	name: "probe-tools", class: hold.Routine, words: "probe the tools of server %s", patience: slowLever, pull: reopen,
	fits: func(_ *raftstore.Tx, t problem) []string {
		return only(t.server.Unhealthy() && len(t.server.Spec().Command) == 0, t.server.GetName())
	},
}, {
	name: "probe-mind", class: hold.Routine, words: "probe mind %s", patience: slowLever,
	fits: func(_ *raftstore.Tx, t problem) []string { return only(t.mind.Unhealthy(), t.mind.GetName()) },
	pull: func(tx *raftstore.Tx, on hold.Occasion, t problem, _ string) error {
		t.mind.Probe(tx, on.Ask)
		return nil
	},
}, {
	// It sends what people say to a server that was not chosen for it.
	name: "fall-back", class: hold.Consequential, words: "fall back to mind %s", patience: quickLever,
	fits: func(tx *raftstore.Tx, t problem) (others []string) {
		for m := range mind.All(tx) {
			if t.mind.Unhealthy() && !m.Unhealthy() && keepsBudgets(tx, t.mind, m) {
				others = append(others, m.Name)
			}
		}
		return others
	},
	pull: func(tx *raftstore.Tx, on hold.Occasion, t problem, to string) error {
		return t.mind.FallBack(tx, on.Cause, to)
	},
}, {
	name: "redial-peer", class: hold.Routine, words: "redial peer %s", patience: quickLever,
	fits: func(_ *raftstore.Tx, t problem) []string {
		return only(t.peer != nil && peer.Lost(t.peer) && t.peer.OfferedDid == "", t.peer.GetName())
	},
	pull: func(tx *raftstore.Tx, _ hold.Occasion, _ problem, name string) error { return peer.Redial(tx, name) },
}, {
	name: "mark-improvement", class: hold.Routine, words: "mark an improvement for %s", patience: quickLever, once: true,
	fits: func(tx *raftstore.Tx, t problem) []string {
		worst, _ := measure.Worst(tx, t.measurement)
		return only(body.Find(tx, worst).IsActive() && !body.IsBuiltIn(worst), worst) // the critic can redraft no other
	},
	pull: func(tx *raftstore.Tx, on hold.Occasion, t problem, name string) error {
		words := fmt.Sprintf("%s: most of what lowers %s is this body's (%s)",
			name, t.measurement, measure.Read(tx)[t.measurement].Words)
		_, err := intent.Mark(tx, on.Cause, on.Marker, record.Improvement, words)
		return err
	},
}, {
	name: "accept-key", class: hold.Grave, words: "accept the new key of peer %s",
	fits: func(_ *raftstore.Tx, t problem) []string { return only(t.peer.GetOfferedDid() != "", t.peer.GetName()) },
}, {
	name: "remove-node", class: hold.Grave, words: "remove node %s",
	fits: func(_ *raftstore.Tx, t problem) []string { return only(t.node != "", t.node) },
}}

func leverNamed(name string) *lever {
	if i := slices.IndexFunc(catalogue, func(l *lever) bool { return l.name == name }); i >= 0 {
		return catalogue[i]
	}
	return &lever{} // of another version
}

// A choice is a lever, and what it would be pulled on.
type choice struct {
	*lever
	on string
}

func (c choice) String() string { return fmt.Sprintf(c.words, c.on) }

// choices returns the levers that fit: those that the kernel may pull, with the
// untried first, and the grave ones.
func (r *Remedy) choices(tx *raftstore.Tx, t problem) (open, grave []choice) {
	for _, l := range catalogue {
		for _, on := range l.fits(tx, t) {
			if l.class == hold.Grave {
				grave = append(grave, choice{l, on})
			} else if !l.once || r.pulled(l.name) == 0 {
				open = append(open, choice{l, on})
			}
		}
	}
	slices.SortStableFunc(open, func(a, b choice) int { return cmp.Compare(r.pulled(a.name), r.pulled(b.name)) })
	return open, grave
}

// keepsBudgets reports whether every budget that binds on a mind would bind on its stand-in.
func keepsBudgets(tx *raftstore.Tx, from, to *mind.Mind) bool {
	for b := range body.Living(tx) {
		spec := b.Spec()
		uses := spec.Mind == from.Name || spec.Mind == "" && from.First
		if uses && body.CheckBudgetOn(spec, from.Spec()) == nil && body.CheckBudgetOn(spec, to.Spec()) != nil {
			return false
		}
	}
	return true
}
