// Package secrets is the hidden_state module, which says who may see a property.
package secrets

import (
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// Register adds the module to a registry.
func Register(r *engine.Registry) error { return r.Modules.Register("hidden_state", compile) }

// The module keeps no state. Its rules become part of the entity types, so that the
// engine keeps a secret out of events and boards as it does any hidden property.
func compile(p engine.Spec) func() engine.Module {
	types := p.Start().Schema.Types
	for rule := range p.Get("rules").Items() {
		rule.Only("property", "visible_to", "redact_as", "entity_type")
		property, mask := rule.Get("property").Name(), rule.Get("redact_as").Stored()
		only, names := rule.Get("entity_type").EntityType(), rule.Get("visible_to").Texts()
		if slices.Contains(names, "all") {
			continue
		}
		if !p.Affords(len(types)) {
			break
		}
		sees := audience(rule.Get("visible_to"), names)
		for _, kind := range types {
			if only == nil || kind == only {
				kind.Conceal(&state.Secret{Property: property, Mask: mask, Sees: sees, Cost: limits.EffectCost + len(names)})
			}
		}
	}
	return func() engine.Module { return new(engine.BaseModule) }
}

type test = func(s *state.State, observer, owner *state.Entity) bool

// audience returns a test that holds if the observer is any of those named.
func audience(at engine.Spec, names []string) test {
	tests := make([]test, len(names))
	for i, name := range names {
		tests[i] = member(at, name)
	}
	return func(s *state.State, observer, owner *state.Entity) bool {
		return slices.ContainsFunc(tests, func(t test) bool { return t(s, observer, owner) })
	}
}

func member(at engine.Spec, name string) test {
	if name == "self" {
		return func(_ *state.State, observer, owner *state.Entity) bool { return observer == owner }
	}
	if role, ok := strings.CutPrefix(name, "role:"); ok {
		return func(_ *state.State, observer, _ *state.Entity) bool {
			return observer.Type().Name == role || observer.Get("role") == role
		}
	}
	if faction, ok := strings.CutPrefix(name, "faction:"); ok && faction != "" {
		return func(s *state.State, observer, _ *state.Entity) bool {
			return s.Faction(observer) == faction || observer.Get("faction") == faction
		}
	}
	if at.Start().Entity(name) == nil {
		at.Doubt("observer", name, []string{"self", "all", "role:NAME", "faction:ID"})
	}
	return func(_ *state.State, observer, _ *state.Entity) bool { return observer.ID() == name }
}
