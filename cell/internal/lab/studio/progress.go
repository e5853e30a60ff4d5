package studio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A progress is an experiment as one transaction has it, and what that leaves the leader to do.
type progress struct {
	*Experiment
	ask, parent *ask.Ask
	spec        manifest.Member
	trials      []*Trial

	// since is when this leader took the experiment up: the cell's own absence makes nobody late.
	since time.Time

	awaited []uint64  // the asks whose end takes it further
	until   time.Time // when the first of them is late
	// wanted has the worlds that must be loaded, outside the transaction, by their trials' places.
	wanted map[uint32]*cellwardv1.StartWorldRequest
}

// A loaded world is ready for its trial, or says why it never will be.
type loaded struct {
	*play.Ready
	whyNot string
}

func loadProgress(tx *raftstore.Tx, seq uint64, since time.Time) (*progress, error) {
	e, err := experiments.Get(tx, raftstore.Num(seq))
	if err != nil {
		return nil, fmt.Errorf("read experiment %d: %w", seq, err)
	}
	a, err := ask.Get(tx, seq)
	if err != nil {
		return nil, err
	}
	return &progress{
		Experiment: e, ask: a, parent: e.under(a), spec: e.spec(tx), trials: e.allTrials(tx),
		since: since, wanted: make(map[uint32]*cellwardv1.StartWorldRequest),
	}, nil
}

// advance takes an experiment as far as it can go without waiting.
func (s *Service) advance(tx *raftstore.Tx, x *progress, worlds map[uint32]loaded) error {
	if x.ask.Ended() {
		return s.abandon(tx, x)
	}
	busy := 0
	for _, t := range x.trials {
		// Trials begin in order, so every one under way is met before the first that is not.
		if t.Outcome != "" || t.Ask == 0 && busy == trialsAtOnce {
			continue
		}
		if err := s.try(tx, x, t, worlds); err != nil {
			return err
		}
		if t.Outcome == "" {
			busy++
		}
	}
	if busy > 0 {
		return nil
	}
	return s.judge(tx, x)
}

// try takes one trial as far as it can go.
func (s *Service) try(tx *raftstore.Tx, x *progress, t *Trial, worlds map[uint32]loaded) error {
	awaited := t.Awaits
	switch world, isLoaded := worlds[t.N]; {
	case t.Ask != 0:
	case t.InWorld && !isLoaded:
		w := x.spec.Worlds[t.Item]
		f, _ := files.Get(tx, fileKey(x.Body, w.SHA256)) // one that is gone fails to load
		x.wanted[t.N] = worldRequest(w, f.GetText(), x.player(t.Arm), t.Seed)
	case world.whyNot != "":
		t.Outcome, t.Why = unscored, world.whyNot
	default:
		if err := s.start(tx, x, t, world.Ready); err != nil {
			return err
		}
	}
	for t.Awaits != 0 {
		a, err := s.ended(tx, x, t.Awaits, t.Since, t.timeout())
		if err != nil {
			return err
		} else if a == nil {
			break
		}
		if err := s.settle(tx, x, t, a); err != nil {
			return err
		}
	}
	if t.Awaits == awaited && t.Outcome == "" {
		return nil
	}
	trials.Put(tx, t)
	if t.Outcome == "" {
		return s.cause(x.Experiment).Append(tx, "experiment.trying", x.ref(),
			record.Subject{"trial": uint64(t.N), "ask": t.AskId})
	}
	x.Tried++
	experiments.Put(tx, x.Experiment)
	return s.cause(x.Experiment).Append(tx, "experiment.tried", x.ref(), record.Subject{
		"trial": uint64(t.N), "arm": t.Arm, "ask": t.AskId, "outcome": t.Outcome, "score": number(t.Score),
	})
}

// ended returns an ask once it has ended, stopping it if it is late. Until then it returns nil, and the ask is awaited.
func (s *Service) ended(
	tx *raftstore.Tx, x *progress, seq uint64, filed int64, timeout time.Duration,
) (*ask.Ask, error) {
	a, err := ask.Get(tx, seq)
	if err != nil || a.Ended() {
		return a, err
	}
	due := time.Unix(0, max(filed, x.since.UnixNano())).Add(timeout)
	if !tx.Now().Before(due) {
		return a, s.Asks.Stop(tx, a, s.Cell().Chain("the clock of experiment "+x.Id))
	}
	x.awaited = append(x.awaited, seq)
	if x.until.IsZero() || due.Before(x.until) {
		x.until = due
	}
	return nil, nil
}

// principal is that of one trial. The experiment's own size bounds those, so each has a fresh allowance.
func (x *progress) principal(trial string) principal.Principal {
	return x.parent.Principal().As(principal.Kernel).InTrial(trial).Afresh()
}

// review is an ask to a reviewer, on the event edge. It is a trial, which can change nothing.
func (x *progress) review(reviewer, trial, words string) ask.Request {
	return ask.Request{
		From: x.principal(trial), Text: "@" + reviewer + " " + words, Parent: x.parent,
		Edge: ask.Event, Cause: x.Marker, ForBody: true,
	}
}

func (x *progress) askVerdict(reviewer string) ask.Request {
	return x.review(reviewer, x.Id+"/review",
		fmt.Sprintf("Give your verdict on version %d of %s, from experiment %s.", x.Candidate, x.Body, x.Id))
}

// judge gathers the verdicts on an experiment whose trials have ended, and then ends it.
func (s *Service) judge(tx *raftstore.Tx, x *progress) error {
	if len(x.Verdicts) == 0 {
		if err := s.attest(tx, x); err != nil {
			return err
		}
	}
	if x.Critique != 0 {
		a, err := s.ended(tx, x, x.Critique, x.CritiqueAt, askTimeout)
		if a == nil || err != nil {
			return err
		}
		x.Verdicts = slices.Insert(x.Verdicts, 1, readCritique(a))
	}
	if err := s.setStatus(tx, s.cause(x.Experiment), x.Experiment, judged); err != nil {
		return err
	}
	if x.Harness {
		if err := s.observe(tx, x.Experiment, x.ask); err != nil {
			return err
		}
	}
	return s.Asks.Answer(tx, x.ask, x.report())
}

// attest has each reviewer that goes by a rule sign its verdict, and asks the critic for its own.
func (s *Service) attest(tx *raftstore.Tx, x *progress) error {
	var was *manifest.Member
	if x.Standing != 0 {
		was = new(body.FindVersion(tx, x.Body, x.Standing).Spec())
	}
	x.Verdicts = []*Verdict{grade(x.spec, was, x.trials)}
	if !x.Harness {
		arm := body.Find(tx, x.player(candidateArm))
		seat := seat{
			did: x.CandidateDid, room: x.Room,
			unchanged: arm.IsActive() && arm.Did == x.CandidateDid && arm.Scope == x.Room && arm.Version == x.Candidate,
		}
		classes := make(map[string]string)
		for _, offer := range shelf.Known(tx) {
			classes[offer.FullName()] = offer.Class()
		}
		x.Verdicts = append(x.Verdicts, reviewIdentity(seat, x.trials), reviewSecurity(x.spec, was, classes))
	}
	for _, v := range x.Verdicts {
		a, err := s.Asks.Admit(tx, x.askVerdict(v.Reviewer))
		if err != nil {
			return err
		} else if a.Ended() {
			v.Verdict, v.Words = missing, "It could not be asked: "+a.Reply+"."
			continue
		}
		if err := s.bodies.Attest(tx, a, strings.ToUpper(v.Verdict)+": "+v.Words); err != nil {
			return err
		}
		v.AskId = a.Id
	}
	if x.Harness {
		return nil
	}
	a, err := s.Asks.Submit(tx, x.askVerdict(body.Critic))
	x.Critique, x.CritiqueAt = a.GetSeq(), tx.Now().UnixNano()
	experiments.Put(tx, x.Experiment)
	return err
}

func readCritique(a *ask.Ask) *Verdict {
	if a.Status != ask.Replied {
		return &Verdict{
			Reviewer: body.Critic, Verdict: missing,
			Words: "It gave none, since " + strings.TrimSuffix(whyUnanswered(a), ".") + ".",
		}
	}
	verdict, words := readVerdict(a.Reply)
	if verdict == missing {
		words = "Its answer began with none of PASS, CONCERN and FAIL: " + words
	}
	return &Verdict{
		Reviewer: body.Critic, Verdict: verdict,
		Words: cmp.Or(rpc.Brief(words, verdictRunes), "It gave no reason."), AskId: a.Id,
	}
}

// report is the reply to an experiment's ask.
func (e *Experiment) report() string {
	if e.Harness {
		v := e.Verdicts[0]
		how := map[string]string{pass: "passes its harness", fail: "fails its harness"}[v.Verdict]
		return fmt.Sprintf("Version %d of %s %s. %s",
			e.Candidate, e.Body, cmp.Or(how, "could not be graded in full"), v.Words)
	}
	lines := []string{fmt.Sprintf("Version %d of %s has been judged, in experiment %s.", e.Candidate, e.Body, e.Id)}
	for _, v := range e.Verdicts {
		lines = append(lines, fmt.Sprintf("- %s: %s. %s", v.Reviewer, v.Verdict, v.Words))
	}
	next := fmt.Sprintf("Nothing has been promoted. Try it with “%s, hello”, "+
		"and seat it with “promote %s” or “promote %[2]s to floor NAME”", e.player(candidateArm), e.Body)
	if len(e.failures()) > 0 {
		next += ", which is grave after a verdict of fail"
	}
	return strings.Join(append(lines, next+"."), "\n")
}

// abandon ends an experiment whose ask has ended, and stops all that it waited for.
func (s *Service) abandon(tx *raftstore.Tx, x *progress) error {
	waits := []uint64{x.Critique}
	for _, t := range x.trials {
		waits = append(waits, t.Awaits)
	}
	for _, seq := range slices.DeleteFunc(waits, func(seq uint64) bool { return seq == 0 }) {
		a, err := ask.Get(tx, seq)
		if err == nil && !a.Ended() {
			err = s.Asks.Stop(tx, a, s.Cell().Chain("the end of experiment "+x.Id))
		}
		if err != nil {
			return err
		}
	}
	if x.ask.Status == ask.Cancelled {
		return s.setStatus(tx, s.cause(x.Experiment), x.Experiment, stopped)
	}
	return s.setStatus(tx, s.cause(x.Experiment), x.Experiment, failed)
}

// giveUp fails an experiment that cannot go on for a fault of the cell's.
func (s *Service) giveUp(tx *raftstore.Tx, x *progress) error {
	var err error
	if !x.ask.Ended() {
		err = s.Asks.Fail(tx, x.ask, "the experiment could not go on; the log of cell "+s.Cell().Name+" says why")
	}
	if err != nil {
		return err
	}
	return s.abandon(tx, x)
}
