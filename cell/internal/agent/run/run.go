package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/librarian"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// A run is a body's work on an ask that needs I/O. The leader alternates between a
// transaction, which keeps what has just come back and decides what is next, and
// one piece of I/O. So a new leader goes on from the last hop and repeats none.

// The kinds of hop.
const (
	HopAnswer = "answer"
	HopResult = "result"
	HopStep   = "step"
	HopRepair = "repair"
)

var (
	runs   = raftstore.NewTable("run", func(r *Run) raftstore.Key { return raftstore.Num(r.Ask) })
	byBody = runs.Index("run.body", func(r *Run) raftstore.Key { return raftstore.Text(r.Body).Num(r.Ask) })
	// steps has a lane for each body, with the runs that the leader can take further.
	steps = raftstore.NewQueue[*Job]("step")

	hops     = raftstore.NewTable("hop", func(h *Hop) raftstore.Key { return raftstore.Num(h.Ask).Num(uint64(h.N)) })
	hopByKey = hops.Index("hop.key", func(h *Hop) raftstore.Key {
		if h.Key == "" {
			return ""
		}
		return hopKey(h.Ask, h.Kind, h.Key)
	})
)

func hopKey(seq uint64, kind, key string) raftstore.Key {
	return raftstore.Num(seq).Text(kind).Text(key)
}

// A run is a Run as one transaction has it.
type run struct {
	turn
	*Run // nil once the ask has ended
	spec manifest.Member

	undriven bool     // nobody will perform the effect that its step returns, so it begins no call
	hurried  bool     // it has just prepared a model call in vain, and so the next takes its turn
	points   []string // the labelled points that are passed once the transaction commits
}

// An effect is one piece of I/O, and returns how to keep what came of it.
type effect func(ctx context.Context) commit

// A commit keeps what came of an effect, even if the ask has since ended. It may
// name the next effect; otherwise the run decides that.
type commit func(tx *raftstore.Tx, r *run) (effect, error)

func (c *Runner) load(tx *raftstore.Tx, seq uint64) (*run, error) {
	a, err := ask.Get(tx, seq)
	if err != nil {
		return nil, err
	}
	t, err := c.turn(tx, a)
	if err != nil {
		return nil, err
	}
	stored, err := runs.Get(tx, raftstore.Num(seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		stored, err = nil, nil
	}
	return &run{turn: t, Run: stored, spec: specOf(tx, t.body)}, err
}

// begin recalls for an ask, and starts its run.
func (t turn) begin(tx *raftstore.Tx) error {
	spec := t.body.Spec()
	switch _, hasRole := t.runner.roles[t.body.Name]; {
	case t.body.Rung == body.Rested:
		return t.runner.Asks.Refuse(tx, t.ask, t.body.Name+" is rested; a governing person can say “restore "+t.body.Name+"”")
	case !t.body.IsActive():
		return t.runner.Asks.Fail(tx, t.ask, t.body.Name+" has left the crew")
	case body.IsStaff(t.body.Name) && !hasRole:
		return t.runner.Asks.Refuse(tx, t.ask,
			t.body.Name+" takes no asks: in an experiment it "+body.BuiltInJob(t.body.Name))
	}
	if _, err := mind.Find(tx, spec.Mind); !spec.Outside && err != nil {
		return t.runner.Asks.Refuse(tx, t.ask, t.body.Name+" needs a model, and "+status.Convert(err).Message())
	}
	if err := t.ask.DefaultReplySchema(tx, string(spec.ReplySchema)); err != nil {
		return err
	}
	r := &Run{Ask: t.ask.Seq, Body: t.body.Name, Outside: spec.Outside, Turns: t.earlierTurns(tx)}
	hits, err := librarian.Recall(tx, t.ask, t.words)
	if err != nil {
		return err
	}
	for _, n := range hits.Notes {
		r.Notes = append(r.Notes, n.Seq)
	}
	t.ask.Tell(tx.Now(), fmt.Sprintf("%s heard it on the %s edge, and recalled %s and %s",
		t.body.Name, t.ask.Edge, rpc.Count(len(r.Turns), "earlier turn"), rpc.Count(len(r.Notes), "note")))
	if r.Outside {
		runs.Put(tx, r)
		t.runner.Asks.Save(tx, t.ask)
		return nil
	}
	if len(spec.Graph) > 0 {
		r.Node = spec.Graph[0].Name
	}
	if err := t.runner.Asks.Work(tx, t.ask); err != nil {
		return err
	}
	return (&run{turn: t, Run: r, spec: spec}).start(tx)
}

// start takes a new run's first step in the transaction that made it.
func (r *run) start(tx *raftstore.Tx) error {
	handover := &r.runner.handover
	r.undriven = !handover.hasRoom()
	r.Handover = rpc.NewID()
	job := &Job{Ask: r.ask.Seq, Handover: r.Handover}
	r.Ticket = steps.Push(tx, raftstore.Text(r.Body), job)
	next, err := r.step(tx, nil)
	if next != nil && err == nil && !r.undriven {
		handover.put(job.Handover, next)
	}
	return err
}

// wake stores the run, and has the leader look at it.
func (r *Run) wake(tx *raftstore.Tx) {
	if r.Ticket == 0 {
		r.Ticket = steps.Push(tx, raftstore.Text(r.Body), &Job{Ask: r.Ask})
	}
	runs.Put(tx, r)
}

// dropTicket takes the run out of the leader's hands. The caller stores or removes it.
func (r *Run) dropTicket(tx *raftstore.Tx) {
	if r.Ticket != 0 {
		steps.Remove(tx, raftstore.Text(r.Body), r.Ticket)
		r.Ticket = 0
	}
}

func (r *Run) remove(tx *raftstore.Tx) {
	r.dropTicket(tx)
	runs.Delete(tx, raftstore.Num(r.Ask))
}

// withRun changes the run of the ask at a place, if it has one.
func withRun(tx *raftstore.Tx, seq uint64, change func(*Run)) error {
	r, err := runs.Get(tx, raftstore.Num(seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil
	} else if err == nil {
		change(r)
	}
	return err
}

func wake(tx *raftstore.Tx, seq uint64) error { return withRun(tx, seq, func(r *Run) { r.wake(tx) }) }

func park(tx *raftstore.Tx, seq uint64) error {
	return withRun(tx, seq, func(r *Run) { r.dropTicket(tx); runs.Put(tx, r) })
}

// step keeps what has come back, if anything has, and takes the run as far as it
// can go with no I/O. It returns nil if the run has ended or waits for others.
func (r *run) step(tx *raftstore.Tx, keep commit) (next effect, err error) {
	if keep != nil {
		next, err = keep(tx, r)
	}
	for waits := false; next == nil && err == nil && r.Run != nil; {
		switch {
		case waits:
			r.dropTicket(tx)
			r.save(tx)
			return nil, nil
		case r.body.Rung == body.Rested:
			err = r.fail(tx, r.body.Name+" has been rested")
		case !r.body.IsActive() && body.IsToolset(r.body.Name):
			err = r.fail(tx, r.body.Name+" has been taken away")
		case !r.body.IsActive() || r.Outside != r.spec.Outside:
			err = r.fail(tx, r.body.Name+" has left the crew")
		case len(r.Calls) > 0:
			next, waits, err = r.call(tx, r.Calls[0])
		case r.Outside:
			waits = true
		case body.IsToolset(r.body.Name):
			err = r.conclude(tx)
		default:
			next, err = r.think(tx)
		}
	}
	if err == nil && r.Run != nil {
		r.save(tx)
	}
	return next, err
}

func (r *run) save(tx *raftstore.Tx) {
	runs.Put(tx, r.Run)
	r.runner.Asks.Save(tx, r.ask)
}

// withAskSaved runs something that reads the ask for itself and may change it.
func (r *run) withAskSaved(tx *raftstore.Tx, use func() error) (err error) {
	r.save(tx)
	if err = use(); err == nil {
		r.ask, err = ask.Get(tx, r.ask.Seq)
	}
	return err
}

// end removes the run. The caller ends its ask, or passes that on.
func (r *run) end(tx *raftstore.Tx) {
	r.remove(tx)
	r.Run = nil
}

func (r *run) fail(tx *raftstore.Tx, why string) error {
	runs.Put(tx, r.Run)
	r.Run = nil
	return r.runner.abandon(tx, r.ask, why)
}

// keep commits a hop. Its words are in the record only as hashes.
func (r *run) keep(tx *raftstore.Tx, h *Hop, subject record.Subject) error {
	r.Hops, r.Lapses = r.Hops+1, 0
	h.Ask, h.N, h.At, h.Node, h.Text = r.ask.Seq, r.Hops, tx.Now().UnixNano(), r.Node,
		ask.Fit(strings.ToValidUTF8(h.Text, "\ufffd"))
	if r.ask.Trace != nil {
		h.Leader = r.runner.Node
	}
	hops.Add(tx, h)
	r.HopBytes += uint64(proto.Size(h))
	subject["hop"], subject["text_sha256"] = uint64(h.N), record.Hash(h.Text)
	return r.cause().Append(tx, "hop."+h.Kind, r.ask.Ref(), subject)
}

// InHand counts the asks that a body is working on.
func InHand(tx *raftstore.Tx, name string) (n int) {
	for range byBody.Scan(tx, raftstore.Range{Prefix: raftstore.Text(name)}) {
		n++
	}
	return n
}
