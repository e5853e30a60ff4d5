package mind

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// A mind is unhealthy from a call that failed as any call would, until one that
// succeeds. A healthy mind is never probed, since that would cost money.

const (
	probeEvery   = time.Minute // while it is unhealthy
	probeTimeout = 30 * time.Second
	probeTokens  = 16
	whyRunes     = 400
)

// Changes is the topic of every mind.
var Changes = minds.All()

// Get returns the mind with a name, or nil.
func Get(tx *raftstore.Tx, name string) *Mind {
	m, _ := minds.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	return m
}

// Unhealthy reports whether there is such a mind, and its last call failed.
func (m *Mind) Unhealthy() bool { return m.GetWhy() != "" }

// Covered reports whether a healthy mind stands in for this one.
func (m *Mind) Covered(tx *raftstore.Tx) bool { return m.answering(tx) != m }

func (m *Mind) answering(tx *raftstore.Tx) *Mind {
	if m.StandIn != "" {
		if other := Get(tx, m.StandIn); other != nil && !other.Unhealthy() {
			return other
		}
	}
	return m
}

// Observe stores what a call, which failed or did not, says of a mind's health. It
// writes nothing if that is no news, or if the mind has since been changed.
func Observe(tx *raftstore.Tx, cell *identity.Cell, called manifest.Mind, failure error) error {
	m := Get(tx, called.Name)
	_, lacksKey := errors.AsType[keyless](failure)
	kind := "mind.healthy"
	switch {
	case m == nil || m.Unhealthy() == (failure != nil) || !m.Is(called):
		return nil
	case failure == nil:
		m.Why, m.StandIn, m.ProbeFor = "", "", 0
	case lacksKey || llm.Away(failure):
		m.Why, kind = rpc.Brief(failure.Error(), whyRunes), "mind.unhealthy"
	default:
		return nil
	}
	minds.Put(tx, m)
	return record.AppendOwn(tx, cell, kind, "minds/"+m.Name, record.Subject{})
}

// FallBack sends an unhealthy mind's calls to another, until it is healthy again.
func (m *Mind) FallBack(tx *raftstore.Tx, cause record.Cause, to string) error {
	m.StandIn = to
	minds.Put(tx, m)
	return cause.Append(tx, "mind.fell-back", "minds/"+m.Name, record.Subject{"to": to})
}

// Probe has the leader make one small call to an unhealthy mind, at an ask's cost.
func (m *Mind) Probe(tx *raftstore.Tx, a *ask.Ask) {
	m.ProbeFor = a.Seq
	minds.Put(tx, m)
}

// loopProbe probes each unhealthy mind when that is asked for, and otherwise now and
// then. It runs on the leader.
func (s *Service) loopProbe(ctx context.Context) error {
	allAt := time.Now().Add(probeEvery)
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		all := !time.Now().Before(allAt)
		if all {
			allAt = time.Now().Add(probeEvery)
		}
		var probes errgroup.Group
		err := s.Store.Peek(func(tx *raftstore.Tx) error {
			for m := range All(tx) {
				if m.Unhealthy() && (all || m.ProbeFor != 0) {
					probes.Go(func() error { return s.probe(ctx, m) })
				}
			}
			return nil
		})
		return wait.Next{At: allAt}, errors.Join(err, probes.Wait())
	}, Changes)
}

func (s *Service) probe(ctx context.Context, of *Mind) error {
	spec := of.Spec()
	brief := spec
	brief.MaxTokens = probeTokens
	calling, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// One attempt is the whole of a probe.
	answer, failure := Complete(calling, brief,
		llm.Request{Messages: []llm.Message{{Role: "user", Text: "Say OK."}}, OnRetry: func(_ string, wait time.Duration) {
			if wait > 0 {
				cancel()
			}
		}})
	if failure != nil && of.ProbeFor == 0 {
		return nil
	}
	return s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if m := Get(tx, of.Name); m != nil && m.ProbeFor == of.ProbeFor {
			m.ProbeFor = 0
			minds.Put(tx, m)
		}
		if failure != nil {
			return nil //nolint:nilerr // the mind stays unhealthy, which is the probe's answer
		}
		if err := s.meter(tx, of, Price(spec, answer)); err != nil {
			return err
		}
		return Observe(tx, s.Cell(), spec, nil)
	})
}

func (s *Service) meter(tx *raftstore.Tx, of *Mind, charge Charge) error {
	cause, tied := record.OwnCause(s.Cell()), uint64(0)
	if of.ProbeFor != 0 {
		a, err := ask.Get(tx, of.ProbeFor)
		if err != nil {
			return err
		}
		charge.AddTo(a)
		s.Asks.Save(tx, a)
		cause, tied = s.Asks.Cause(a), charge.Nanos
	}
	charge.add(tx, of.Name, Kernel, tied)
	return cause.Append(tx, "mind.probed", "minds/"+of.Name, charge.Subject(of.Name))
}
