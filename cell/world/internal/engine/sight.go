package engine

import (
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/space"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Sighting is another entity as an agent sees it.
type Sighting struct {
	ID         string           `json:"id"`
	Name       string           `json:"name"`
	Type       string           `json:"type"`
	Properties state.Properties `json:"properties"`
	Location   value.Nullable   `json:"location"`
	IsAlly     bool             `json:"is_ally"`
	Confidence string           `json:"confidence"` // certain, observed or rumored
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

var seeAll = &sightRule{reach: math.Inf(1), relations: true}

func (c *compiler) sight(list Spec) {
	c.t.sight = map[string]*sightRule{}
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
		if c.t.sight[observer] == nil {
			c.t.sight[observer] = rule
		}
	}
}

func (t *Template) sightOf(observerType string) *sightRule {
	for _, key := range [...]string{observerType, "*"} {
		if rule := t.sight[key]; rule != nil {
			return rule
		}
	}
	return seeAll
}

// A glimpse is an entity in range, and whether it is within a distance of 1.
type glimpse struct {
	entity *state.Entity
	near   bool
}

// inRange appends the entities that are where the observer can see, in
// declaration order. A rule with a range visits only the neighbourhood.
func (r *sightRule) inRange(s *state.State, here string, found []glimpse) []glimpse {
	add := func(entities []*state.Entity, near bool) {
		for _, e := range entities {
			found = append(found, glimpse{e, near})
		}
	}
	switch {
	case r.sameLocation:
		add(s.At(here), true)
	case here == "" || s.Schema.Space.Kind == space.None:
		add(s.Entities(), true)
	case math.IsInf(r.reach, 1):
		near := map[string]bool{}
		for _, place := range s.Within(here, 1) {
			near[place.Location] = true
		}
		for _, e := range s.Entities() {
			found = append(found, glimpse{e, near[e.Location()]})
		}
	default:
		add(s.At(""), true) // range applies only between two that have locations
		for _, place := range s.Within(here, r.reach) {
			add(s.At(place.Location), place.Distance <= 1)
		}
		slices.SortFunc(found, func(a, b glimpse) int { return state.ByRank(a.entity, b.entity) })
	}
	return found
}

// look returns what an agent sees of the others.
func (r *sightRule) look(s *state.State, agent *state.Entity) []Sighting {
	const sightingCost = 6
	var scratch [32]glimpse
	glimpses := slices.DeleteFunc(r.inRange(s, agent.Location(), scratch[:0]), func(g glimpse) bool {
		return g.entity == agent || !g.entity.Alive() || r.types != nil && !r.types[g.entity.Type().Name]
	})
	if !s.Meter.Spend(sightingCost * len(glimpses)) {
		return nil
	}
	seen := make([]Sighting, len(glimpses))
	for i, g := range glimpses {
		e, confidence := g.entity, "rumored"
		if agent.Location() == "" || e.Location() == "" || e.Location() == agent.Location() {
			confidence = "certain"
		} else if g.near {
			confidence = "observed"
		}
		seen[i] = Sighting{
			ID: e.ID(), Name: e.Name(), Type: e.Type().Name, Properties: r.shown(s, e),
			Location: value.Nullable(e.Location()), IsAlly: s.Allied(agent, e), Confidence: confidence,
		}
	}
	return seen
}

// shown returns those of another entity's properties that the rule reveals.
func (r *sightRule) shown(s *state.State, e *state.Entity) state.Properties {
	kind, all := e.Type(), e.Properties()
	listed := r.properties[kind.Name]
	if listed == nil && !kind.Secretive {
		return all
	}
	if !s.Meter.Spend(2 * all.Len()) {
		return state.Properties{}
	}
	return all.Only(func(name string) bool { return !kind.Hides(name) && (listed == nil || listed[name]) })
}
