package studio

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// newHarness returns a run of a seated agent's golden cases, for an asker at a level. It writes nothing.
func newHarness(tx *raftstore.Tx, within token.Scope, name string) (*Experiment, error) {
	b, err := findAgent(tx, within, name)
	switch {
	case err != nil:
		return nil, err
	case !b.IsActive():
		return nil, rpc.Conflict("%s is %s; restore it first", name, b.Rung)
	case len(b.Spec().Cases) == 0:
		return nil, rpc.Conflict("%s has no golden cases; give its template some under cases", name)
	}
	for e := range underWay.Scan(tx, raftstore.Range{}) {
		if e.Harness && e.Body == name {
			return nil, e.errRunning()
		}
	}
	return &Experiment{Harness: true, Body: name, Scope: b.Scope, Room: b.Scope, Candidate: b.Version}, checkRoom(tx)
}

func (s *Service) beginHarness(tx *raftstore.Tx, a *ask.Ask, e *Experiment) error {
	spec := e.spec(tx)
	spec.Worlds = nil // a score says nothing with no other version beside it
	return s.begin(tx, s.Asks.Cause(a), a, e, planTrials(spec, false))
}

// observe sets an observation if a run of the harness has failed.
func (s *Service) observe(tx *raftstore.Tx, e *Experiment, a *ask.Ask) error {
	if len(e.failures()) == 0 {
		return nil
	}
	words := fmt.Sprintf("Version %d of %s fails its harness. %s", e.Candidate, e.Body, e.Verdicts[0].Words)
	_, err := a.Mark(tx, s.cause(e), body.Grader, record.Observation, words)
	return err
}
