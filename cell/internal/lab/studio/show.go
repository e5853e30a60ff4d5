package studio

import (
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

func showTemplate(spec manifest.Member, whole bool) *cellwardv1.Template {
	shown := &cellwardv1.Template{
		About: rpc.Brief(spec.About, 200), Tools: spec.Tools, Cases: uint32(len(spec.Cases)),
		Worlds: uint32(len(spec.Worlds)),
	}
	shown.Criticality, shown.Classification = spec.Labels()
	if whole {
		shown.Text = spec.Text()
	}
	for _, node := range spec.Graph {
		tools := spec.Tools
		if node.Tools != nil {
			tools = *node.Tools
		}
		shown.Graph = append(shown.Graph, &cellwardv1.GraphNode{Name: node.Name, Next: node.Next, Tools: tools})
	}
	return shown
}

func (d *Draft) show(tx *raftstore.Tx, whole bool) *cellwardv1.Draft {
	e := latest(tx, d.Name)
	shown := &cellwardv1.Draft{
		Name: d.Name, Revision: d.Revision, Scope: string(home(tx, d.Name)), By: d.By, At: rpc.Time(d.At),
		Template: showTemplate(d.spec(), whole), ExperimentId: e.GetId(), ExperimentStatus: e.GetStatus(),
	}
	shown.Tried = e != nil && len(manifest.Differing(e.spec(tx), d.spec())) == 0
	if whole {
		shown.Source = d.Source
	}
	if v := standing(tx, d.Name); v != nil {
		shown.StandingVersion, shown.DiffersIn = v.N, manifest.Differing(v.Spec(), d.spec())
	}
	return shown
}

func (e *Experiment) show(tx *raftstore.Tx, whole bool) (*cellwardv1.Experiment, error) {
	a, err := ask.Get(tx, e.Ask)
	if err != nil {
		return nil, err
	}
	spec := e.spec(tx)
	shown := &cellwardv1.Experiment{
		Id: e.Id, Body: e.Body, Scope: e.Scope, Room: e.Room, Status: e.Status, Harness: e.Harness, Marker: e.Marker,
		StartedBy: e.StartedBy, StartedAt: rpc.Time(e.StartedAt), CandidateVersion: e.Candidate, StandingVersion: e.Standing,
		Template: showTemplate(spec, whole), TrialsPlanned: e.Trials, TrialsEnded: e.Tried, Summary: a.Reply,
	}
	for _, v := range e.Verdicts {
		shown.Verdicts = append(shown.Verdicts, &cellwardv1.Verdict{
			Reviewer: v.Reviewer, Verdict: v.Verdict, Words: v.Words, AskId: v.AskId,
		})
	}
	if whole {
		for _, t := range e.allTrials(tx) {
			shown.Trials = append(shown.Trials, t.show(spec))
		}
	}
	return shown, nil
}

func (t *Trial) show(spec manifest.Member) *cellwardv1.Trial {
	shown := &cellwardv1.Trial{
		Arm: t.Arm, AskId: t.AskId, Outcome: t.Outcome, Why: t.Why, GradeId: t.GradeId, Withheld: t.Withheld,
	}
	if t.InWorld {
		shown.Name, shown.Seed = spec.Worlds[t.Item].File, &t.Seed
	} else {
		shown.Name = spec.Cases[t.Item].Name
	}
	if t.Outcome == scored {
		shown.Score = &t.Score
	}
	return shown
}
