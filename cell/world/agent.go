package world

import (
	"context"
	"sync"

	"github.com/cellward/cellward/cell/world/internal/doc"
)

// An Agent decides one turn of one entity, given what the entity perceives and
// the names of its valid actions. It returns nil to pass. An error ends the run.
// In a simultaneous phase it is called concurrently.
type Agent func(ctx context.Context, entity string, p *Perception, valid []string) (*Decision, error)

// FirstValid is the Agent that takes the first valid action, with no target and
// no parameters.
func FirstValid(_ context.Context, _ string, _ *Perception, valid []string) (*Decision, error) {
	if len(valid) == 0 {
		return nil, nil
	}
	return &Decision{Action: valid[0]}, nil
}

// RandomPolicy is the default Agent. It picks among the valid actions that need no
// parameter, with a living target if one is needed. Each entity draws from its own
// stream, which follows from the seed and is kept in snapshots.
func (w *World) RandomPolicy(_ context.Context, entity string, _ *Perception, valid []string) (*Decision, error) {
	return w.engine.ChooseAtRandom(entity, valid), nil
}

// A Script lists the decisions of entities, by id. A nil decision is a pass.
type Script map[string][]*Decision

// ParseScript reads {ENTITY: [{action, target?, parameters?}]}, where a step may
// also be null, or have reasoning and speech. A faulty script gives a *LoadError.
func ParseScript(text []byte) (Script, error) {
	script := Script{}
	root, ok := doc.Parse(text)
	if !ok {
		return nil, &LoadError{doc.Issues(root)}
	}
	for id, steps := range root.Members() {
		script[id] = []*Decision{}
		for step := range steps.Items() {
			script[id] = append(script[id], readDecision(step))
		}
	}
	if issues := doc.Issues(root); len(issues) > 0 {
		return nil, &LoadError{issues}
	}
	return script, nil
}

// readDecision returns nil for null.
func readDecision(step doc.Node) *Decision {
	if !step.Present() {
		return nil
	}
	return &Decision{
		Action: step.Get("action", "action_name").Name(), Actor: step.Get("actor_id").Text(""),
		Target: step.Get("target", "target_id").Text(""), Parameters: parameters(step.Get("parameters")),
		Reasoning: step.Get("reasoning").Prose(), Speech: step.Get("speech").Prose(),
	}
}

func parameters(n doc.Node) map[string]any {
	n.Stored() // which reports parameters that a run could not keep
	return n.Map()
}

// Agent returns an Agent that plays the script from its start, one step for each
// decision, and passes once an entity's steps run out. Entities that the script
// does not list are left to others, or pass if that is nil.
func (s Script) Agent(others Agent) Agent {
	var mu sync.Mutex
	played := map[string]int{}
	return func(ctx context.Context, entity string, p *Perception, valid []string) (*Decision, error) {
		steps, listed := s[entity]
		if !listed && others != nil {
			return others(ctx, entity, p, valid)
		}
		mu.Lock()
		defer mu.Unlock()
		if played[entity] >= len(steps) {
			return nil, nil
		}
		played[entity]++
		return steps[played[entity]-1], nil
	}
}
