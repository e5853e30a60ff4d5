package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A Registry holds the mechanics that a template can name. Each is registered
// as a builder, which reads its part of the template once, at load, and returns
// what is called during a run. Runs share that result, so it must keep no state;
// a Module is the place for state.
type Registry struct {
	Effects         Namespace[Effect]        // by operation; the builder reads the effect
	Preconditions   Namespace[Precondition]  // by operator; it reads the precondition
	Resolutions     Namespace[Resolution]    // by archetype; it reads resolution_params
	Phases          Namespace[Handler]       // by a phase's handler; it reads handler_params
	Terminations    Namespace[Termination]   // by check_type; it reads the condition
	Modules         Namespace[func() Module] // by name; it reads params
	TargetSelectors Namespace[Selector]      // by a target's text up to any colon; it reads the target
	Triggers        Namespace[Handler]       // by a trigger's handler; it reads handler_params
	Sections        Namespace[func() Part]   // by a key of the template itself; it reads what is there
}

// Fork returns a registry that falls back to r. What is registered in the fork
// stays out of r.
func (r *Registry) Fork() *Registry {
	fork := new(Registry)
	fork.Effects.parent = &r.Effects
	fork.Preconditions.parent = &r.Preconditions
	fork.Resolutions.parent = &r.Resolutions
	fork.Phases.parent = &r.Phases
	fork.Terminations.parent = &r.Terminations
	fork.Modules.parent = &r.Modules
	fork.TargetSelectors.parent = &r.TargetSelectors
	fork.Triggers.parent = &r.Triggers
	fork.Sections.parent = &r.Sections
	return fork
}

// A Namespace maps names to builders of one kind of mechanic. Names are trimmed
// and lower-cased. It is safe for concurrent use.
type Namespace[T any] struct {
	parent *Namespace[T]

	mu       sync.RWMutex
	builders map[string]func(Spec) T
}

func normalize(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Register adds a builder. It fails if the name is taken, here or in a parent.
func (n *Namespace[T]) Register(name string, build func(Spec) T) error {
	return n.put(name, build, false)
}

// Replace adds a builder whether or not the name is taken.
func (n *Namespace[T]) Replace(name string, build func(Spec) T) error {
	return n.put(name, build, true)
}

func (n *Namespace[T]) put(name string, build func(Spec) T, replace bool) error {
	name = normalize(name)
	if name == "" || build == nil {
		return fmt.Errorf("register %q: a name and a builder are both needed", name)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !replace && (n.builders[name] != nil || n.parent.find(name) != nil) {
		return fmt.Errorf("register %q: the name is taken; use Replace to take it over", name)
	}
	if n.builders == nil {
		n.builders = map[string]func(Spec) T{}
	}
	n.builders[name] = build
	return nil
}

func (n *Namespace[T]) find(name string) func(Spec) T {
	if n == nil {
		return nil
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	if build := n.builders[name]; build != nil {
		return build
	}
	return n.parent.find(name)
}

// Names returns every name that can be used, sorted.
func (n *Namespace[T]) Names() []string {
	names := []string{}
	for ; n != nil; n = n.parent {
		n.mu.RLock()
		names = slices.AppendSeq(names, maps.Keys(n.builders))
		n.mu.RUnlock()
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// build runs the builder that the template names, or reports that there is none
// and returns the zero T.
func (n *Namespace[T]) build(kind string, name Spec, fallback string, from Spec) (built T) {
	key := name.Keyword(fallback)
	if build := n.find(key); build != nil {
		return build(from)
	}
	if slices.Contains(unbuilt[kind], key) {
		name.Unbuilt("the " + kind + " " + key)
	} else {
		name.Unknown(kind, name.Text(fallback), n.Names())
	}
	from.Value() // its keys are beyond judging
	return built
}

// RegisterAll adds several builders, by name.
func (n *Namespace[T]) RegisterAll(builders map[string]func(Spec) T) error {
	for name, build := range builders {
		if err := n.Register(name, build); err != nil {
			return err
		}
	}
	return nil
}

// unbuilt lists the names that the format has and that do nothing in its first engine.
var unbuilt = map[string][]string{
	"operation": {"apply_status", "remove_status"},
	"module":    {"economic", "political", "ecological", "health"},
}
