package machine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A test says whether a transition is to be taken.
type test func(c *engine.Context, m *machine) bool

var testNames = []string{
	"always", "rounds_in_state >= N", "actions_in_state >= N", "all_acted", "all_required_acted", "all_voted",
	"only_one_remaining", "all_remaining_called_or_all_in", "event_emitted", "entity_property_eq", "expr",
}

func (ch *chart) readTest(s engine.Spec) test {
	when := s.Get("when").Text("")
	switch when {
	case "always":
		return func(*engine.Context, *machine) bool { return true }
	case "all_acted":
		return everyAgent(1, func(acts []string) bool { return len(acts) > 0 })
	case "all_required_acted", "all_voted":
		required := s.Get("required_actions").ActionNames()
		if when == "all_voted" && !s.Get("required_actions").Present() {
			required = []string{"vote"}
		}
		return everyAgent(len(required), func(acts []string) bool { return anyOf(acts, required) })
	case "only_one_remaining":
		return onlyOneRemaining(s.Get("exclude_when"))
	case "all_remaining_called_or_all_in":
		return betsAreIn
	case "event_emitted":
		i, eventType := len(ch.awaited), s.Get("event_type").Name()
		ch.awaited = append(ch.awaited, eventType)
		return func(c *engine.Context, m *machine) bool { return c.Log().Count(eventType) > m.Before[i] }
	case "entity_property_eq":
		id, property, want := s.Get("entity_id").EntityID(), s.Get("property").Name(), s.Get("value").Stored()
		return func(c *engine.Context, _ *machine) bool {
			e := c.State.Entity(id)
			return e != nil && c.Compare(e.Get(property), value.Same, want)
		}
	case "expr":
		holds := s.Get("expr").Predicate()
		return func(c *engine.Context, _ *machine) bool { return holds.Holds(&c.Scope) }
	}
	if holds := readCount(when, "rounds_in_state"); holds != nil {
		return func(_ *engine.Context, m *machine) bool { return holds(m.Rounds) }
	}
	if holds := readCount(when, "actions_in_state"); holds != nil {
		return func(c *engine.Context, m *machine) bool {
			return c.State.Meter.Spend(len(m.Acts)) && holds(m.actions())
		}
	}
	s.Get("when").Doubt("test", when, testNames)
	return func(*engine.Context, *machine) bool { return false }
}

// readCount reads a test such as "NAME >= 2". It returns nil if when is not one.
func readCount(when, name string) func(int) bool {
	rest, ok := strings.CutPrefix(when, name)
	rest = strings.TrimSpace(rest)
	digits := strings.TrimLeft(rest, "<>=!")
	comparison, known := value.Comparisons[rest[:len(rest)-len(digits)]]
	limit, err := strconv.Atoi(strings.TrimSpace(digits))
	if !ok || !known || err != nil {
		return nil
	}
	return func(n int) bool { return comparison.Accepts(cmp.Compare(n, limit)) }
}

func anyOf(acts, wanted []string) bool {
	return slices.ContainsFunc(acts, func(act string) bool { return slices.Contains(wanted, act) })
}

// everyAgent holds if there are agents and each has done enough, which costs so much for an act.
func everyAgent(cost int, enough func(acts []string) bool) test {
	return func(c *engine.Context, m *machine) bool {
		found := false
		for _, e := range c.State.Entities() {
			if !e.Alive() || !e.Type().Agent {
				continue
			}
			if acts := m.Acts[e.ID()]; !c.State.Meter.Spend(cost*len(acts)) || !enough(acts) {
				return false
			}
			found = true
		}
		return found
	}
}

// remaining returns the living agents that have none of some properties.
func remaining(s *state.State, excuses []string) []*state.Entity {
	return slices.DeleteFunc(s.Agents(), func(e *state.Entity) bool {
		s.Meter.Spend(len(excuses))
		return slices.ContainsFunc(excuses, func(p string) bool { return value.Truthy(e.Get(p)) })
	})
}

func onlyOneRemaining(exclude engine.Spec) test {
	excuses := []string{"folded", "eliminated", "bankrupt"}
	if exclude.Present() {
		excuses = exclude.Texts()
	}
	return func(c *engine.Context, _ *machine) bool { return len(remaining(c.State, excuses)) == 1 }
}

func betsAreIn(c *engine.Context, m *machine) bool {
	bets := []string{"call", "check", "all_in", "raise"}
	for _, e := range remaining(c.State, []string{"folded", "eliminated"}) {
		if acts := m.Acts[e.ID()]; !c.State.Meter.Spend(len(acts)) || !anyOf(acts, bets) {
			return false
		}
	}
	return true
}
