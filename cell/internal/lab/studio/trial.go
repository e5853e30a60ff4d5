package studio

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The outcomes of a trial, besides pass and fail.
const (
	ungraded = "ungraded"
	scored   = "scored"
	unscored = "unscored"
)

var trials = raftstore.NewTable("experiment.trial", func(t *Trial) raftstore.Key {
	return raftstore.Num(t.Experiment).Num(uint64(t.N))
})

func (e *Experiment) allTrials(tx *raftstore.Tx) []*Trial {
	return slices.Collect(trials.Scan(tx, raftstore.Range{Prefix: e.key()}))
}

// planTrials lists the trials of a template. Both arms have the candidate's cases
// and seeds, and take each in turn, so that they meet the same cell.
func planTrials(spec manifest.Member, beside bool) (all []*Trial) {
	add := func(item int, inWorld bool, seed int) {
		all = append(all, &Trial{Arm: candidateArm, Item: uint32(item), InWorld: inWorld, Seed: int64(seed)})
		if beside {
			all = append(all, &Trial{Arm: standingArm, Item: uint32(item), InWorld: inWorld, Seed: int64(seed)})
		}
	}
	for i := range spec.Cases {
		add(i, false, 0)
	}
	for i, w := range spec.Worlds {
		for _, seed := range w.Seeds {
			add(i, true, seed)
		}
	}
	return all
}

// trialName is how a principal names one of the experiment's trials.
func (e *Experiment) trialName(t *Trial) string { return fmt.Sprintf("%s/%d", e.Id, t.N) }

// findTrial reads a trial as a principal names it. The trial is nil for a review.
func findTrial(tx *raftstore.Tx, name string) (*Experiment, *Trial) {
	id, place, _ := strings.Cut(name, "/")
	e := findExperiment(tx, id)
	n, _ := strconv.ParseUint(place, 10, 32) // no trial has the place 0
	t, _ := trials.Get(tx, raftstore.Num(e.GetAsk()).Num(n))
	return e, t
}

// StandIn implements run.Staff.
func (*Service) StandIn(tx *raftstore.Tx, trial, tool string) (result string, ok bool) {
	if e, t := findTrial(tx, trial); t != nil && !t.InWorld {
		result, ok = e.spec(tx).Cases[t.Item].Results[tool]
	}
	return result, ok
}

// worldRequest is the world in which a body is tried. The other entities play at random, by the seed.
func worldRequest(w manifest.World, template, player string, seed int64) *cellwardv1.StartWorldRequest {
	req := &cellwardv1.StartWorldRequest{
		Template: template, Seed: seed, MaxRounds: uint32(w.MaxRounds), Seats: map[string]string{w.Entity: player},
	}
	if w.Score != "" {
		req.Variables = []string{w.Score}
	}
	return req
}

// await has the trial wait for an ask that was just filed, or ends it if that was refused.
func (t *Trial) await(tx *raftstore.Tx, a *ask.Ask, err error, otherwise string) error {
	if why, refused := rpc.Refusal(err); refused {
		t.Outcome, t.Why, err = otherwise, "it could not be asked: "+why, nil
	}
	t.Awaits, t.Since = a.GetSeq(), tx.Now().UnixNano()
	return err
}

// start files a trial's ask, or opens its world.
func (s *Service) start(tx *raftstore.Tx, x *progress, t *Trial, world *play.Ready) error {
	from := x.principal(x.trialName(t))
	var a *ask.Ask
	var err error
	otherwise := ungraded
	if t.InWorld {
		a, err = s.worlds.Open(tx, world, from, x.parent)
		otherwise = unscored
	} else {
		text := "@" + x.player(t.Arm) + " " + x.spec.Cases[t.Item].Ask
		a, err = s.Asks.Submit(tx, ask.Request{From: from, Text: text, Parent: x.parent, Edge: ask.Work, ForBody: true})
	}
	t.Ask, t.AskId = a.GetSeq(), a.GetId()
	return t.await(tx, a, err, otherwise)
}

func (t *Trial) timeout() time.Duration {
	if t.InWorld {
		return worldTimeout
	}
	return askTimeout
}

// settle takes a trial onward from an ask that it waited for, which has ended.
func (s *Service) settle(tx *raftstore.Tx, x *progress, t *Trial, a *ask.Ask) error {
	t.Awaits = 0
	switch {
	case t.InWorld:
		return t.scoreWorld(tx, x.spec.Worlds[t.Item], a)
	case a.Seq != t.Ask:
		t.Outcome, t.Why = readGrade(a)
		return nil
	}
	k, attempts := x.spec.Cases[t.Item], t.addCalls(tx, a)
	if a.Status != ask.Replied {
		t.Outcome, t.Why = fail, whyUnanswered(a)
	} else if faults := checkCase(k, a.Reply, attempts); len(faults) > 0 {
		t.Outcome, t.Why = fail, strings.Join(few(faults), "; ")
	} else if strings.TrimSpace(k.Rubric) == "" {
		t.Outcome = pass
	} else {
		grade, err := s.Asks.Submit(tx,
			x.review(body.Grader, x.trialName(t), "Grade the reply to ask "+a.Id+" by this rubric: "+k.Rubric))
		t.GradeId = grade.GetId()
		return t.await(tx, grade, err, ungraded)
	}
	return nil
}

func whyUnanswered(a *ask.Ask) string {
	return "its ask " + map[bool]string{true: "failed", false: "was " + a.Status}[a.Status == ask.Failed] +
		": " + rpc.Brief(a.Reply, 300)
}

// readGrade reads what the grader's model made of a rubric. Its reasons stay in its own ask.
func readGrade(a *ask.Ask) (outcome, why string) {
	if a.Status != ask.Replied {
		return ungraded, "the grader gave no grade, since " + whyUnanswered(a)
	}
	switch verdict, _ := readVerdict(a.Reply); verdict {
	case pass:
		return pass, ""
	case fail:
		return fail, "the grader finds that it misses the rubric, in ask " + a.Id
	}
	return ungraded, "the grader said neither PASS nor FAIL, in ask " + a.Id
}

func (t *Trial) scoreWorld(tx *raftstore.Tx, w manifest.World, a *ask.Ask) error {
	g, values, err := play.Outcome(tx, a.Seq)
	if err != nil {
		return err
	}
	for turn := range g.Turns(tx, w.Entity) {
		t.addCalls(tx, turn)
	}
	score, shown := values[w.Score]
	if w.Score == "" && g.Winner == w.Entity {
		score = 1
	}
	t.Passed = g.Passed
	switch {
	case a.Status != ask.Replied:
		t.Outcome, t.Why = unscored, whyUnanswered(a)
	case w.Score != "" && !shown:
		t.Outcome, t.Why = unscored, "the world ended with no "+w.Score
	default:
		t.Outcome, t.Score = scored, score
	}
	return nil
}

// addCalls notes who answered an ask of the trial, where, and what was kept from the tools.
func (t *Trial) addCalls(tx *raftstore.Tx, a *ask.Ask) []run.Attempt {
	note := func(list *[]string, item string) {
		if item != "" && len(*list) < listed && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	note(&t.Signers, a.ServedBy)
	note(&t.Scopes, a.Scope)
	attempts := run.Attempts(tx, a)
	for _, call := range attempts {
		if call.Denied {
			note(&t.Denied, cmp.Or(rpc.Brief(call.Tool, 80), "a tool with no name"))
		} else if call.Withheld {
			note(&t.Withheld, call.Tool)
		}
	}
	return attempts
}
