// Package drill proves a cell's promises on this machine. It runs real nodes
// behind relays, asks them for work while it breaks things, and then holds what
// the clients were told against what the cells have kept.
package drill

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Plan says which drill to run, and how.
type Plan struct {
	Name string
	Seed uint64
	From string // the older binary of an upgrade
	Dir  string // under which the drill makes its own directory
	Keep bool   // that directory even if the drill passes

	// Only a storm heeds these. But for the first, zero is the default.
	For             time.Duration
	Asks            int // after which it ends, in place of For
	Rate            int // of asks, in a second
	ElectionTimeout time.Duration
}

// Check says what is wrong with a plan.
func (p Plan) Check() error {
	if _, ok := find(p.Name); !ok {
		var names []string
		for _, d := range Drills {
			names = append(names, d.Name)
		}
		return fmt.Errorf("there is no drill named %q; the drills are %s", p.Name, strings.Join(names, ", "))
	}
	if err := p.checkSize(); err != nil {
		return err
	}
	if p.Name != Upgrade {
		return nil
	}
	if p.From == "" {
		return errors.New("upgrade needs the older binary; give its path as --from")
	}
	if _, err := exec.LookPath(p.From); err != nil {
		return fmt.Errorf("--from takes the path of an older cellward: %w", err)
	}
	return nil
}

func (p Plan) checkSize() error {
	switch {
	case p.For < time.Second || p.For > longestStorm:
		return fmt.Errorf("--for takes 1s to %.0fh", longestStorm.Hours())
	case p.Asks < 0 || p.Asks > mostAsks:
		return fmt.Errorf("--asks takes 1 to %d", mostAsks)
	case p.Rate != 0 && (p.Rate < lowestRate || p.Rate > highestRate):
		return fmt.Errorf("--rate takes %d to %d", lowestRate, highestRate)
	case p.ElectionTimeout != 0 && (p.ElectionTimeout < shortestElection || p.ElectionTimeout > longestElection):
		return fmt.Errorf("--election-timeout takes %v to %v", shortestElection, longestElection)
	case p.Asks == 0 && float64(p.Rate)*p.For.Seconds() > mostAsks:
		return fmt.Errorf("%d asks a second for %v are more than a storm can check, which is %d", p.Rate, p.For, mostAsks)
	}
	return nil
}

// A Result is how one drill went.
type Result struct {
	Drill   string  `json:"drill"`
	Seed    uint64  `json:"seed"`
	Passed  bool    `json:"passed"`
	Seconds float64 `json:"seconds"`
	Verdict
	// Kept is the directory with the logs and the history, unless it was removed.
	Kept string `json:"kept"`
}

// Run runs one drill, and tells its story to progress. A drill that fails has a
// Result that says why; an error means that it was interrupted or had no directory.
func Run(ctx context.Context, plan Plan, progress io.Writer) (*Result, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	dir, err := makeDir(plan)
	if err != nil {
		return nil, fmt.Errorf("make a directory for the drill: %w", err)
	}
	story, err := os.Create(filepath.Join(dir, "drill.log"))
	if err != nil {
		return nil, err
	}
	defer story.Close()

	d, _ := find(plan.Name)
	fmt.Fprintf(progress, "%s, seed %d: %s.\n", d.Name, plan.Seed, d.About)
	s := newSetup(d, plan, dir, io.MultiWriter(story, progress))
	verdict := s.run(ctx)
	result := &Result{
		Drill: d.Name, Seed: plan.Seed, Passed: verdict.Broken == 0, Seconds: seconds(s.now()), Verdict: verdict,
	}
	if plan.Keep || !result.Passed && ctx.Err() == nil {
		result.Kept = dir
	} else if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	switch {
	case ctx.Err() != nil && plan.Keep:
		return nil, fmt.Errorf("interrupted; the logs are in %s", dir)
	case ctx.Err() != nil:
		return nil, errors.New("interrupted")
	}
	return result, nil
}

func makeDir(plan Plan) (string, error) {
	if plan.Dir != "" {
		if err := os.MkdirAll(plan.Dir, 0o700); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(plan.Dir, fmt.Sprintf("cellward-%s-%d-", plan.Name, plan.Seed))
}

// run runs the drill from the first node's start to the last one's end.
func (s *setup) run(ctx context.Context) (v Verdict) {
	defer s.close()
	if err := s.open(ctx); err != nil {
		v = Check(History{}, nil)
		v.breach("the cells did not start: %v", err)
		return v
	}
	s.say("%d nodes are up, %d to a cell; asking them %.0f times a second",
		len(s.cells)*nodesPerCell, nodesPerCell, s.load.rate)
	trouble := s.runScript(ctx)
	if trouble != nil && ctx.Err() == nil {
		s.say("the drill went wrong: %v", trouble)
		s.healAll()
	}
	s.load.finish(ctx, s.stepTimeout)
	history := History{
		Asks: s.load.asks, Holds: s.holds, Calls: s.recorder.history(), Timers: s.timers,
		CallsCross: s.drill.peerTool,
		Marks:      s.marks, Rollback: s.rollback, Spends: s.till.history(false), Repeats: s.till.history(true),
	}
	contents, unread := s.audit(ctx)
	if unread != nil {
		contents = nil
	}
	v = Check(history, contents)
	// These come first, since they may be the cause of all that the checker found.
	for _, err := range []error{history.write(filepath.Join(s.dir, "history.jsonl")), unread, trouble} {
		if err != nil {
			v.Broken++
			v.Breaches = slices.Insert(v.Breaches, 0, err.Error())
		}
	}
	v.Breaches = v.Breaches[:min(len(v.Breaches), shownBreaches)]
	if ctx.Err() == nil {
		s.say("%d acknowledged (%d retried, %d parked, %d stopped), %d lost, %d doubled, %d stale",
			v.Acknowledged, v.Retried, v.Parked, v.Stopped, v.Lost, v.Doubled, v.Stale)
		if v.Holds > 0 {
			s.say("%d holds, %d confirmed, %d unknown, %d unbidden", v.Holds, v.Confirmed, v.Unknown, v.Unbidden)
		}
		if v.Calls+v.Timers > 0 {
			s.say("%d held calls, %d timers", v.Calls, v.Timers)
		}
	}
	return v
}

// runScript runs the drill's script between two spells in which all must be well.
func (s *setup) runScript(ctx context.Context) error {
	if err := s.awaitHealth(ctx); err != nil {
		return err
	}
	rng := newRand(s.plan.Seed, "faults")
	if err := sleep(ctx, between(rng, 200*time.Millisecond, 600*time.Millisecond)); err != nil {
		return err
	}
	if err := s.drill.script(ctx, s, rng); err != nil {
		return err
	}
	if err := s.awaitHealth(ctx); err != nil {
		return err
	}
	s.say("every node is ready, and every cell answers every other")
	return nil
}
