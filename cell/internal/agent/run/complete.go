package run

import (
	"context"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// A modelCall is a run's next call to its mind.
type modelCall struct {
	runner   *Runner
	with     manifest.Mind
	payer    mind.Payer
	budgeted bool
	span     string // its traceparent, or ""

	// prepared is set if the call's cost was reserved in the transaction that decided on it, at a time.
	prepared *llm.Request
	at       time.Time
}

// prepare spares a call a commit of its own, if its conversation is short and it need wait for nothing.
func (m *modelCall) prepare(tx *raftstore.Tx, r *run) error {
	short := r.HopBytes+uint64(len(r.words)) <= preparedBytes
	if !short || r.undriven || r.hurried {
		return nil
	}
	if !m.runner.caller.HasRoom(m.with) || m.runner.isQueued(m.payer) || !r.hasRoom(tx) {
		return nil
	}
	req, err := r.request(tx)
	if err != nil {
		return err
	}
	m.payer.Reserve(tx, m.with, req.Size())
	m.prepared, m.at = &req, time.Now()
	return nil
}

// admitPrepared is admit for a call that is prepared. It waits for nothing, since the commit that proved the
// lead is by now in the past; if the call cannot be made at once, the run decides afresh.
func (m modelCall) admitPrepared() (release func()) {
	if time.Since(m.at) > preparedFor {
		return nil
	}
	leave := m.runner.caller.TryReserve(m.with)
	if leave == nil {
		return nil
	}
	room := m.runner.memory.try(m.with.Name, m.prepared.Size().Bytes())
	if room == nil {
		leave()
		return nil
	}
	return func() { room.free(); leave() }
}

// A completion is what came of a model call.
type completion struct {
	llm.Answer
	began time.Time
}

// complete makes the call, unless the run has ended or a budget has been spent while it
// waited its turn. It returns nil if the call was not made. Otherwise
// its reservation must be settled, whatever the error.
func (m modelCall) complete(lead context.Context) (*completion, error) {
	wanted, cancel := m.runner.whileWanted(lead, m.payer.Ask)
	defer cancel()
	req, release, err := m.admit(lead, wanted)
	if release == nil {
		return nil, err
	}
	defer release()

	drafts := &m.runner.Asks.Drafts
	defer drafts.Set(m.payer.Ask, "")
	req.OnText = func(soFar string) { drafts.Set(m.payer.Ask, soFar) }
	req.OnRetry = func(why string, wait time.Duration) { m.tellRetry(wanted, why, wait) }
	req.Trace = m.span
	made := &completion{began: time.Now()}
	made.Answer, err = mind.Complete(wanted, m.with, req)
	m.runner.metrics.modelCalled(m.with.Name, time.Since(made.began), err)
	return made, err
}

// admit waits for room in the run's budgets and at its mind, and reserves the call's cost.
// release gives the room at the mind back, and is nil if the call is not to be made.
func (m modelCall) admit(lead, wanted context.Context) (req llm.Request, release func(), err error) {
	if m.prepared != nil {
		return *m.prepared, m.admitPrepared(), nil
	}
	if m.budgeted {
		leave, err := m.runner.enqueue(wanted, m.payer)
		if err != nil {
			return req, nil, err
		}
		defer leave()
	}
	for {
		room, err := m.runner.awaitRoom(wanted, m.payer.Ask)
		if err != nil || !room {
			return req, nil, err
		}
		release, err := m.runner.caller.Reserve(wanted, m.with)
		if err != nil {
			return req, nil, err
		}
		req, free, err := m.build(wanted)
		if err != nil {
			release()
			return req, nil, err
		}
		reserved, err := m.reserve(lead, req.Size())
		if err == nil && reserved {
			return req, func() { free(); release() }, nil
		}
		free()
		release()
		if err != nil {
			return req, nil, err
		}
	}
}

// build waits for the memory that the largest request would take, builds this one, and
// keeps what it does take until free is called.
func (m modelCall) build(wanted context.Context) (req llm.Request, free func(), err error) {
	room, err := m.runner.memory.await(wanted, m.with.Name)
	if err != nil {
		return req, nil, err
	}
	err = m.runner.Store.Peek(func(tx *raftstore.Tx) error { // a long conversation must not hold up every other update
		r, err := m.runner.load(tx, m.payer.Ask)
		if err == nil && r.Run != nil {
			req, err = r.request(tx)
		}
		return err
	})
	if err != nil {
		room.free()
		return req, nil, err
	}
	room.shrink(req.Size().Bytes())
	return req, room.free, nil
}

// reserve reserves a request's cost if there is still room. That commit also proves
// the lead: a node that wakes from a pause must not repeat what the next leader has kept.
func (m modelCall) reserve(lead context.Context, size llm.Size) (reserved bool, err error) {
	err = m.runner.Store.Update(lead, func(tx *raftstore.Tx) error {
		r, err := m.runner.load(tx, m.payer.Ask)
		reserved = err == nil && r.Run != nil && r.hasRoom(tx)
		if reserved {
			m.payer.Reserve(tx, m.with, size)
		}
		return err
	})
	return reserved, err
}

func (m modelCall) tellRetry(ctx context.Context, why string, wait time.Duration) {
	words := fmt.Sprintf("mind %s is tried again in %s: %s",
		m.with.Name, wait.Round(100*time.Millisecond), rpc.Brief(why, 200))
	_ = m.runner.Store.Update(ctx, func(tx *raftstore.Tx) error { // only the journey loses by a failure
		a, err := ask.Get(tx, m.payer.Ask)
		if err == nil && !a.Ended() {
			a.Tell(tx.Now(), words)
			m.runner.Asks.Save(tx, a)
		}
		return err
	})
}
