package studio

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// The statuses of an experiment. It runs for as long as its ask lives.
const (
	running = "running"
	stopped = "stopped"
	failed  = "failed"
	judged  = "judged"
	// These follow judged.
	promoted   = "promoted"
	superseded = "superseded"
)

// The arms of an experiment. In the harness, the seated body is the candidate.
const (
	candidateArm = "candidate"
	standingArm  = "standing"
)

var (
	experiments = raftstore.NewTable("experiment", (*Experiment).key)
	underWay    = experiments.Index("experiment.running", func(e *Experiment) raftstore.Key {
		if e.Status != running {
			return ""
		}
		return e.key()
	})
	byBody = experiments.Index("experiment.body", func(e *Experiment) raftstore.Key {
		return raftstore.Text(e.Body).Num(e.Ask)
	})
	// newest has each agent's latest experiment that is no run of the harness.
	newest = raftstore.NewCounter("experiment.newest#")
)

func (e *Experiment) key() raftstore.Key { return raftstore.Num(e.Ask) }
func (e *Experiment) ref() string        { return "experiments/" + e.Id }

// latest returns an agent's latest experiment, or nil.
func latest(tx *raftstore.Tx, name string) *Experiment {
	e, _ := experiments.Get(tx, raftstore.Num(newest.Get(tx, raftstore.Text(name))))
	return e
}

// findExperiment returns the experiment with an id, or nil.
func findExperiment(tx *raftstore.Tx, id string) *Experiment {
	a, _ := ask.Find(tx, id)
	e, _ := experiments.Get(tx, raftstore.Num(a.GetSeq()))
	return e
}

func (e *Experiment) errRunning() error {
	return rpc.Conflict("%s is being tried already; wait for that to end, or run `cellward stop %s`", e.Body, e.Id)
}

func checkRoom(tx *raftstore.Tx) error {
	if len(slices.Collect(underWay.Scan(tx, raftstore.Range{}))) >= maxRunning {
		return rpc.Conflict("%d experiments are running in this cell; ask again when one has ended", maxRunning)
	}
	return nil
}

func armName(name, arm string) string { return manifest.ArmPrefix + name + "-" + arm }

// player returns the name of the body that is an arm.
func (e *Experiment) player(arm string) string {
	if e.Harness {
		return e.Body
	}
	return armName(e.Body, arm)
}

// spec returns the template that is tried.
func (e *Experiment) spec(tx *raftstore.Tx) manifest.Member {
	return body.FindVersion(tx, e.Body, e.Candidate).Spec()
}

// cause is that of what the experiment does by itself.
func (s *Service) cause(e *Experiment) record.Cause {
	return record.Cause{Scope: e.Scope, Chain: s.Cell().Chain(), Marker: e.Marker}
}

// begin stores an experiment, whose ask goes on working until it is judged.
func (s *Service) begin(tx *raftstore.Tx, cause record.Cause, a *ask.Ask, e *Experiment, planned []*Trial) error {
	e.Ask, e.Id, e.Status, e.StartedBy, e.StartedAt = a.Seq, a.Id, running, a.AskedBy, tx.Now().UnixNano()
	e.Trials, e.CandidateDid = uint32(len(planned)), body.Find(tx, e.player(candidateArm)).Did
	e.Marker = record.Mint(tx, &record.Marker{
		Kind: record.Experiment, Parent: cause.Marker, Ref: e.ref(), Scope: e.Scope,
		Words: e.title(), By: a.AskedBy, At: e.StartedAt,
	})
	experiments.Put(tx, e)
	if key := raftstore.Text(e.Body); !e.Harness {
		newest.Add(tx, key, int64(e.Ask)-int64(newest.Get(tx, key)))
	}
	for i, t := range planned {
		t.Experiment, t.N = e.Ask, uint32(i+1)
		trials.Put(tx, t)
	}
	a.Tell(tx.Now(), e.title()+", in "+rpc.Count(len(planned), "trial"))
	cause.Scope, cause.Marker = e.Scope, e.Marker
	if err := s.Asks.Work(tx, a); err != nil {
		return err
	}
	return cause.Append(tx, "experiment.started", e.ref(), record.Subject{
		"body": e.Body, "candidate": uint64(e.Candidate), "standing": uint64(e.Standing),
		"room": e.Room, "harness": e.Harness,
	})
}

func (e *Experiment) title() string {
	switch {
	case e.Harness:
		return fmt.Sprintf("version %d of %s is tried on its golden cases", e.Candidate, e.Body)
	case e.Standing == 0:
		return fmt.Sprintf("version %d of %s is tried, and no other stands", e.Candidate, e.Body)
	}
	return fmt.Sprintf("version %d of %s is tried beside version %d", e.Candidate, e.Body, e.Standing)
}

// under returns an experiment's ask as the parent of what it files, which lies beneath its own marker.
func (e *Experiment) under(a *ask.Ask) *ask.Ask {
	parent := proto.CloneOf(a)
	parent.Marker, parent.Scope = e.Marker, e.Room
	return parent
}

// setStatus gives an experiment a later status, and withdraws the arms that it has no more use for.
// The candidate stays while it can be promoted, so that a person can talk to it.
func (s *Service) setStatus(tx *raftstore.Tx, cause record.Cause, e *Experiment, status string) error {
	e.Status, cause.Scope = status, e.Scope
	experiments.Put(tx, e)
	for _, arm := range []string{candidateArm, standingArm} {
		b := body.Find(tx, e.player(arm))
		if e.Harness || !b.IsLive() || arm == candidateArm && status == judged {
			continue
		}
		if err := s.bodies.Withdraw(tx, cause, b, body.Decommissioned); err != nil {
			return err
		}
	}
	verdicts := record.Subject{}
	for _, v := range e.Verdicts {
		verdicts[v.Reviewer] = v.Verdict
	}
	return cause.Append(tx, "experiment."+status, e.ref(), record.Subject{"verdicts": verdicts})
}

// supersede ends the wait of an agent's candidate to be promoted, if one waits.
func (s *Service) supersede(tx *raftstore.Tx, cause record.Cause, name, status string) error {
	if e := latest(tx, name); e.GetStatus() == judged {
		return s.setStatus(tx, cause, e, status)
	}
	return nil
}

// failures names the reviewers whose verdict is fail.
func (e *Experiment) failures() (reviewers []string) {
	for _, v := range e.GetVerdicts() {
		if v.Verdict == fail {
			reviewers = append(reviewers, v.Reviewer)
		}
	}
	return reviewers
}
