package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/space"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A heldSighting is a Sighting as a perception holds it.
type heldSighting struct {
	card       *state.Card
	properties state.Properties // only those that the agent may see
	ally       bool
	confidence confidence
}

type confidence uint8

const (
	certain confidence = iota
	observed
	rumored
)

var confidenceNames = [...]string{certain: "certain", observed: "observed", rumored: "rumored"}

func (g *heldSighting) sighting() Sighting {
	c := g.card
	return Sighting{
		c.ID.Text, c.Name.Text, c.Type.Name, g.properties, value.Nullable(c.Location), g.ally, confidenceNames[g.confidence],
	}
}

// A sightRule is a visibility rule. A nil set means all.
type sightRule struct {
	types        map[string]bool
	properties   map[string]map[string]bool // by entity type
	resources    map[string]bool
	reach        float64
	sameLocation bool
	relations    bool
}

const sightingCost = 6

var seeAll = &sightRule{reach: math.Inf(1), relations: true}

func (c *compiler) sight(list Spec) {
	rules := map[string]*sightRule{} // the first for each observer_type
	for s := range list.Items() {
		ownEdges, allEdges := s.Get("see_relations_involving_self").Bool(true), s.Get("see_all_relations").Bool(false)
		rule := &sightRule{
			types:        typeSet(s.Get("visible_entity_types")),
			properties:   map[string]map[string]bool{},
			resources:    setOf(s.Get("visible_resources").Texts()),
			reach:        s.Get("max_range").Number(seeAll.reach),
			sameLocation: s.Get("requires_same_location").Bool(false),
			relations:    ownEdges || allEdges,
		}
		if rule.reach < 0 {
			s.Get("max_range").Fail("Leave it out for no limit.", "a range cannot be negative")
		}
		for name, properties := range s.Get("visible_properties").Members() {
			s.at(properties).KnownType(name)
			rule.properties[name] = setOf(properties.Texts())
		}
		observer := s.Get("observer_type").Text("*")
		if observer != "*" {
			s.Get("observer_type").KnownType(observer)
		}
		if rules[observer] == nil {
			rules[observer] = rule
		}
	}
	for name, kind := range c.schema.Types {
		c.t.roles[kind.Index].sight = cmp.Or(rules[name], rules["*"], seeAll)
	}
}

// inRange appends the entities that are where the observer can see, in
// declaration order, each with its distance or some distance above 1. A rule with
// a range visits only the neighbourhood.
func (r *sightRule) inRange(s *state.State, observer *state.Entity, found []state.Nearby) []state.Nearby {
	switch {
	case r.sameLocation:
		return state.AppendNearby(found, s.At(observer.Location()), 0)
	case math.IsInf(r.reach, 1):
		found = state.AppendNearby(found, s.Entities(), r.reach)
		for _, near := range s.Within(nil, observer, 1) {
			if i, ok := slices.BinarySearchFunc(found, near, byRank); ok {
				found[i] = near
			}
		}
		return found
	}
	found = state.AppendNearby(found, s.At(""), 0) // range applies only between two that have locations
	found = s.Within(found, observer, r.reach)
	slices.SortFunc(found, byRank)
	return found
}

func byRank(a, b state.Nearby) int { return state.ByRank(a.Entity, b.Entity) }

// look returns what an agent sees of the others.
func (r *sightRule) look(s *state.State, agent *state.Entity, room *slab[heldSighting]) []heldSighting {
	if !r.sameLocation && (agent.Location() == "" || s.Schema.Space.Kind == space.None) {
		return r.lookEverywhere(s, agent, room)
	}
	var scratch [24]state.Nearby
	near := slices.DeleteFunc(r.inRange(s, agent, scratch[:0]), func(g state.Nearby) bool {
		return !r.notices(agent, g.Entity)
	})
	if !s.Meter.Spend(sightingCost * len(near)) {
		return nil
	}
	seen := room.take(len(near))
	for i, g := range near {
		r.sight(s, agent, g, &seen[i])
	}
	return seen
}

// lookEverywhere is look where distance hides nothing.
func (r *sightRule) lookEverywhere(s *state.State, agent *state.Entity, room *slab[heldSighting]) []heldSighting {
	all, n := s.Entities(), 0
	for _, e := range all {
		if r.notices(agent, e) {
			n++
		}
	}
	if !s.Meter.Spend(sightingCost * n) {
		return nil
	}
	seen, i := room.take(n), 0
	for _, e := range all {
		if r.notices(agent, e) {
			r.sight(s, agent, state.Nearby{Entity: e}, &seen[i])
			i++
		}
	}
	return seen
}

func (r *sightRule) notices(agent, e *state.Entity) bool {
	return e != agent && e.Alive() && (r.types == nil || r.types[e.Type().Name])
}

func (r *sightRule) sight(s *state.State, agent *state.Entity, g state.Nearby, to *heldSighting) {
	e := g.Entity
	to.card, to.properties, to.ally = state.CardOf(e), r.shown(s, e), s.Allied(agent, e)
	if kind := e.Type(); len(kind.Secrets) > 0 {
		to.properties = disclose(s, agent, e, to.properties, r.properties[kind.Name])
	}
	switch {
	case agent.Location() == "" || e.Location() == "" || e.Location() == agent.Location():
		to.confidence = certain
	case g.Distance <= 1:
		to.confidence = observed
	default:
		to.confidence = rumored
	}
}

// shown returns those of another entity's properties that the rule reveals.
func (r *sightRule) shown(s *state.State, e *state.Entity) state.Properties {
	kind, all := e.Type(), e.Properties()
	if len(r.properties) == 0 && !kind.Secretive {
		return all
	}
	listed := r.properties[kind.Name]
	if listed == nil && !kind.Secretive {
		return all
	}
	if !s.Meter.Spend(2 * all.Len()) {
		return state.Properties{}
	}
	if listed == nil {
		return e.Public()
	}
	return e.Public().Only(func(name string) bool { return listed[name] })
}

// disclose puts each of an owner's secrets among the properties that an observer is
// shown: its value if the observer may see that, and otherwise its mask.
func disclose(
	s *state.State, observer, owner *state.Entity, shown state.Properties, listed map[string]bool,
) state.Properties {
	for _, secret := range owner.Type().Secrets {
		v := owner.Get(secret.Property)
		if !secret.Declared && v == nil || listed != nil && !listed[secret.Property] {
			continue
		}
		if !s.Meter.Spend(secret.Cost + shown.Len()/4) {
			break
		}
		if !secret.Sees(s, observer, owner) {
			v = secret.Mask
		}
		shown = shown.With(secret.Property, v)
	}
	return shown
}

// holdings returns the agent's own amounts of the resources that the rule lists,
// and of any other that it has.
func (r *sightRule) holdings(s *state.State, agent *state.Entity) Holdings {
	held := Holdings{}
	for name := range s.Schema.Resources {
		if own := s.Pool(name).Holdings[agent.ID()]; own > 0 || r.resources == nil || r.resources[name] {
			held[name] = Holding{own}
		}
	}
	return held
}
