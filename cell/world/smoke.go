package world

import (
	"context"
	"fmt"
	"sync"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/value"
)

const (
	smokeRounds = 20
	smokeSeed   = 42
)

// A SmokeReport is what a short trial of a template showed.
type SmokeReport struct {
	Strategy     string         `json:"strategy"`
	Rounds       int            `json:"rounds"`
	TerminatedBy string         `json:"terminated_by"`
	Crash        string         `json:"crash"`    // what stopped the run short, if anything
	Actions      map[string]int `json:"actions"`  // how often each resolved
	Coverage     float64        `json:"coverage"` // the share of actions that ever did
	Refused      map[string]int `json:"refused"`  // decisions, by "action: reason"
	Dropped      map[string]int `json:"dropped"`  // effects, by "path: detail"
}

// Smoke plays at most 20 rounds of a template with seed 42. The strategy is
// "random", "first" or "round_robin". A crash is in the report, not the error.
func (k Kernel) Smoke(ctx context.Context, t *Template, strategy string) (*SmokeReport, error) {
	report := &SmokeReport{
		Strategy: strategy, Coverage: 1, Actions: map[string]int{}, Refused: map[string]int{}, Dropped: map[string]int{},
	}
	k.Seed, k.MaxRounds, k.Agent, k.OnEvent, k.ForgetEvents = smokeSeed, 0, nil, report.observe, true
	w, err := k.Start(t)
	if err != nil {
		return nil, err
	}
	switch strategy {
	case "random":
	case "first", "round_robin":
		w.agent = w.inOrder(strategy == "round_robin")
	default:
		return nil, fmt.Errorf("unknown strategy %q; use random, first or round_robin", strategy)
	}
	for !w.Finished() && w.Round() < smokeRounds {
		if err := w.Step(ctx); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			report.Crash = err.Error()
		}
	}
	report.Rounds, report.TerminatedBy = w.Round(), w.TerminatedBy()
	used := len(report.Actions)
	for _, a := range t.compiled.Actions {
		if a.ActorType != "" { // or nobody could have chosen it
			report.Actions[a.Name] += 0
		}
	}
	if len(report.Actions) > 0 {
		report.Coverage = float64(used) / float64(len(report.Actions))
	}
	return report, nil
}

func (r *SmokeReport) observe(e Event) {
	text := func(key string) string { return value.Text(e.Data[key]) }
	switch e.Type {
	case event.Resolved:
		r.Actions[e.Action]++
	case "action_failed":
		r.Refused[e.Action+": "+text("reason")]++
	case "effect_dropped":
		r.Dropped[text("path")+": "+text("detail")]++
	}
}

// inOrder returns an Agent that takes the first valid action or, if it rotates,
// each in turn. The random policy finds the target, if it can.
func (w *World) inOrder(rotate bool) Agent {
	var mu sync.Mutex
	turns := map[string]int{}
	return func(_ context.Context, entity string, _ *Perception, valid []string) (*Decision, error) {
		mu.Lock()
		defer mu.Unlock()
		action := valid[turns[entity]%len(valid)]
		if rotate {
			turns[entity]++
		}
		if d := w.engine.ChooseAtRandom(entity, []string{action}); d != nil {
			return d, nil
		}
		return &Decision{Action: action}, nil
	}
}
