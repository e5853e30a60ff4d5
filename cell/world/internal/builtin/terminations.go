package builtin

import (
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var terminations = map[string]func(engine.Spec) engine.Termination{
	"expr":         expression,
	"compound_and": compound(false),
	"compound_or":  compound(true),

	"round_limit": roundLimit, "max_rounds": roundLimit, "max_rounds_reached": roundLimit,

	"all_dead":              overType(allDead),
	"entity_count":          overType(entityCount),
	"last_one_standing":     overType(lastOneStanding),
	"first_to_score":        overType(firstToScore),
	"property_threshold":    overType(propertyThreshold),
	"count_property":        overType(countProperty),
	"entity_property_count": overType(entityPropertyCount),
	"bankruptcy":            overType(bankruptcy),
	"score_after_n_rounds":  scoreAfterRounds,
	"resource_exhausted":    resourceExhausted,
	"event_triggered":       eventTriggered,
	"rounds_idle":           roundsIdle,
	"faction_win":           factionWin,

	"vote_threshold":           overType(voteThreshold),
	"property_stable":          propertyStable,
	"cooperative_win":          worldTest(cooperativeWin),
	"cooperative_loss":         worldTest(cooperativeLoss),
	"world_property_threshold": worldTest(worldThreshold),
}

// endIf returns an ending with no winner, or nil.
func endIf(over bool) *engine.Ending {
	if over {
		return &engine.Ending{}
	}
	return nil
}

// never is a termination that lacks a parameter.
func never(missing engine.Spec) engine.Termination {
	missing.Warn("Give it a value.", "is missing, so the condition never holds")
	return func(*engine.Context) *engine.Ending { return nil }
}

// expression always ends the run, since params.expr guards every check type.
func expression(s engine.Spec) engine.Termination {
	if test := s.Get("params").Get("expr", "predicate"); !test.Present() || test.Value() == "" {
		return never(test)
	}
	return func(*engine.Context) *engine.Ending { return endIf(true) }
}

// compound stops at the first sub-condition whose truth is decisive.
func compound(decisive bool) func(engine.Spec) engine.Termination {
	return func(s engine.Spec) engine.Termination {
		var parts []engine.Termination
		for sub := range s.Get("sub_conditions").Items() {
			parts = append(parts, sub.Termination())
		}
		return func(c *engine.Context) *engine.Ending {
			for _, part := range parts {
				if !c.State.Meter.Spend(limits.EffectCost) {
					return nil
				}
				if (part(c) != nil) == decisive {
					return endIf(decisive)
				}
			}
			return endIf(!decisive && len(parts) > 0)
		}
	}
}

func roundLimit(s engine.Spec) engine.Termination {
	limit := s.Get("params").Get("max_rounds", "rounds")
	if !limit.Present() {
		return never(limit)
	}
	n := limit.Int(0)
	return func(c *engine.Context) *engine.Ending { return endIf(c.State.Round >= n) }
}

// A populationTest judges the entities of one type: all of them, and those that live.
type populationTest func(c *engine.Context, all, living []*state.Entity) *engine.Ending

func overType(build func(params engine.Spec) populationTest) func(engine.Spec) engine.Termination {
	return func(s engine.Spec) engine.Termination {
		params := s.Get("params")
		judge, kind := build(params), params.Get("entity_type").Text("")
		if kind == "" {
			return never(params.Get("entity_type"))
		}
		return func(c *engine.Context) *engine.Ending { return judge(c, c.State.OfType(kind), c.State.Living(kind)) }
	}
}

// propertyAt reads a parameter that names a property of the entities that are judged.
func propertyAt(params engine.Spec, key, fallback string) string {
	return params.Get(key).PropertyOf(params.Get("entity_type").Text(""), fallback)
}

func requiredProperty(params engine.Spec) string {
	return propertyAt(params, "property", params.Get("property").Name())
}

// where narrows a list in place.
func where(entities []*state.Entity, keep func(*state.Entity) bool) []*state.Entity {
	return slices.DeleteFunc(entities, func(e *state.Entity) bool { return !keep(e) })
}

func allDead(engine.Spec) populationTest {
	return func(_ *engine.Context, all, living []*state.Entity) *engine.Ending {
		return endIf(len(all) > 0 && len(living) == 0)
	}
}

func entityCount(p engine.Spec) populationTest {
	most, property, least := p.Get("count").Int(1), propertyAt(p, "min_property", ""), p.Get("min_value").Number(1)
	return func(_ *engine.Context, _, living []*state.Entity) *engine.Ending {
		return endIf(len(where(living, func(e *state.Entity) bool {
			return property == "" || e.Number(property) >= least
		})) <= most)
	}
}

// soleWinner ends the run if exactly one entity is left.
func soleWinner(left []*state.Entity) *engine.Ending {
	if len(left) != 1 {
		return nil
	}
	return &engine.Ending{Winner: left[0]}
}

func lastOneStanding(p engine.Spec) populationTest {
	out := propertyAt(p, "exclude_when", "eliminated")
	return func(_ *engine.Context, _, living []*state.Entity) *engine.Ending {
		return soleWinner(where(living, func(e *state.Entity) bool { return !value.Truthy(e.Get(out)) }))
	}
}

func bankruptcy(p engine.Spec) populationTest {
	money, floor := propertyAt(p, "money_property", "money"), p.Get("min_money").Number(0)
	return func(_ *engine.Context, all, living []*state.Entity) *engine.Ending {
		if len(all) < 2 {
			return nil
		}
		return soleWinner(where(living, func(e *state.Entity) bool { return e.Number(money) > floor }))
	}
}

// highest is an ending won by the highest score, the earliest on a tie.
func highest(entities []*state.Entity, property string) *engine.Ending {
	var best *state.Entity
	for _, e := range entities {
		if best == nil || e.Number(property) > best.Number(property) {
			best = e
		}
	}
	if best == nil || best.Type().Hides(property) {
		return &engine.Ending{Winner: best}
	}
	return &engine.Ending{Winner: best, Data: map[string]any{"winner_score": best.Number(property)}}
}

func firstToScore(p engine.Spec) populationTest {
	property, target := propertyAt(p, "property", "score"), p.Get("target").Reference()
	if !p.Get("target").Present() {
		never(p.Get("target"))
	}
	return func(c *engine.Context, _, living []*state.Entity) *engine.Ending {
		v, _ := target.Eval(&c.Scope)
		goal := value.NumberOr(v, math.Inf(1))
		if there := where(living, func(e *state.Entity) bool { return e.Number(property) >= goal }); len(there) > 0 {
			return highest(there, property)
		}
		return nil
	}
}

func scoreAfterRounds(s engine.Spec) engine.Termination {
	p := s.Get("params")
	after, kind := p.Get("after_rounds").Int(0), p.Get("entity_type").Text("")
	property := propertyAt(p, "property", "score")
	return func(c *engine.Context) *engine.Ending {
		if c.State.Round < after {
			return nil
		}
		return highest(c.State.OfType(kind), property)
	}
}

// passing reads a comparison of one property, and returns a function that narrows a
// list to the entities that pass it. A missing property reads 0.
func passing(p engine.Spec) func(*engine.Context, []*state.Entity) []*state.Entity {
	property, comparison, want := requiredProperty(p), p.Get("operator").Comparison("gte"), p.Get("value").Stored()
	if want == nil {
		want = 0.0
	}
	return func(c *engine.Context, entities []*state.Entity) []*state.Entity {
		return where(entities, func(e *state.Entity) bool {
			if have := e.Get(property); have != nil {
				return c.Compare(have, comparison, want)
			}
			return c.Compare(0.0, comparison, want)
		})
	}
}

func propertyThreshold(p engine.Spec) populationTest {
	p.RejectUnbuilt("scope")
	pass := passing(p)
	return func(c *engine.Context, _, living []*state.Entity) *engine.Ending {
		return endIf(len(pass(c, living)) > 0)
	}
}

// countRange reads min_count and max_count. With neither, any count above 0 will do.
func countRange(p engine.Spec) func(n int) bool {
	least, most := p.Get("min_count"), p.Get("max_count")
	low, high := least.Int(0), most.Int(math.MaxInt32)
	if !least.Present() && !most.Present() {
		low = 1
	}
	return func(n int) bool { return low <= n && n <= high }
}

func countProperty(p engine.Spec) populationTest {
	pass, enough := passing(p), countRange(p)
	return func(c *engine.Context, _, living []*state.Entity) *engine.Ending {
		matches := pass(c, living)
		switch {
		case !enough(len(matches)):
			return nil
		case c.Edition() == engine.FirstEdition:
			return &engine.Ending{}
		case len(matches) == 1:
			return soleWinner(matches)
		}
		return &engine.Ending{Data: map[string]any{"match_count": len(matches), "match_ids": value.List(state.IDs(matches))}}
	}
}

func entityPropertyCount(p engine.Spec) populationTest {
	property, want, enough := requiredProperty(p), p.Get("expected_value").Stored(), countRange(p)
	if !p.Get("min_count").Present() && !p.Get("max_count").Present() {
		never(p.Get("min_count"))
		enough = func(int) bool { return false }
	}
	return func(c *engine.Context, _, living []*state.Entity) *engine.Ending {
		return endIf(
			enough(len(where(living, func(e *state.Entity) bool { return c.Compare(e.Get(property), value.Same, want) }))))
	}
}

func resourceExhausted(s engine.Spec) engine.Termination {
	resource := s.Get("params").Get("resource").Resource()
	return func(c *engine.Context) *engine.Ending {
		pool := c.State.Pool(resource.Name)
		return endIf(c.State.Meter.Spend(limits.EffectCost*len(pool.Holdings)) && pool.Total() <= 0)
	}
}

func eventTriggered(s engine.Spec) engine.Termination {
	eventType, count := s.Get("params").Get("event_type").Name(), s.Get("params").Get("count").Int(1)
	return func(c *engine.Context) *engine.Ending { return endIf(c.Log().Count(eventType) >= count) }
}

func roundsIdle(s engine.Spec) engine.Termination {
	idle := s.Get("params").Get("max_idle_rounds").Int(3)
	return func(c *engine.Context) *engine.Ending { return endIf(c.State.Round-c.Log().LastResolved() >= idle) }
}

func factionWin(s engine.Spec) engine.Termination {
	p := s.Get("params")
	rules := []string{"last_faction_standing", "majority"}
	rule, threshold := p.Get("rule").Keyword(rules[0]), p.Get("threshold_pct").Number(50)
	if !slices.Contains(rules, rule) {
		p.Get("rule").Unknown("rule", rule, rules)
	}
	return func(c *engine.Context) *engine.Ending {
		agents := where(c.State.Agents(), func(e *state.Entity) bool { return c.State.Faction(e) != "" })
		sizes, largest := map[string]int{}, ""
		for _, e := range agents {
			sizes[c.State.Faction(e)]++
		}
		for _, e := range agents {
			if faction := c.State.Faction(e); sizes[faction] > sizes[largest] {
				largest = faction
			}
		}
		won := len(sizes) == 1
		if rule == "majority" {
			won = len(agents) > 0 && float64(sizes[largest])/float64(len(agents))*100 > threshold
		}
		if !won {
			return nil
		}
		var ids, names []any
		for _, e := range where(agents, func(e *state.Entity) bool { return c.State.Faction(e) == largest }) {
			ids, names = append(ids, e.ID()), append(names, e.Name())
		}
		return &engine.Ending{Data: map[string]any{"winning_faction": largest, "winner_ids": ids, "winner_names": names}}
	}
}
