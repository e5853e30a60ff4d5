package engine

import (
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type trigger struct {
	index    int // in progress.Triggers
	path     string
	filter   map[string]any
	cost     int // of testing the filter
	cooldown int
	once     bool
	effects  Effects
	handler  Handler
}

func (c *compiler) triggers(list Spec) {
	c.t.triggers = map[string][]*trigger{}
	for s := range list.Items() {
		s.Only("name", "when", "effect", "effects", "filter", "cooldown_rounds", "once", "handler", "handler_params")
		s.Ignore("name")
		effects := s.Get("effect")
		if alias := s.Get("effects"); !effects.Used() && alias.Present() {
			effects = alias
		}
		t := &trigger{
			index: c.t.triggerCount, path: s.Path(),
			filter:   s.Get("filter").Map(),
			cooldown: s.Get("cooldown_rounds").Int(0),
			once:     s.Get("once").Bool(false),
			effects:  effects.Effects(),
			handler:  handler(&c.registry.Triggers, "trigger handler", s),
		}
		t.cost = value.Size(t.filter) / limits.BytesPerUnit
		c.t.triggerCount++
		when := s.Get("when").Text("")
		switch {
		case strings.TrimSpace(when) == "":
			s.Get("when").Reject("Name a type of event, such as round_end.", "the trigger has no when, so it never fires")
		case strings.ContainsAny(when, "$<>= "):
			s.Get("when").Reject("Name a type of event, such as round_end. For a test, use a derived rule.",
				"%s is not a type of event, so the trigger never fires", doc.Quote(when))
		}
		if t.effects.Empty() && !s.Get("handler").Used() {
			effects.Reject("List at least one.", "the trigger has no effects")
		}
		if t.cooldown < 0 {
			s.Get("cooldown_rounds").Reject("Write 0 for none.", "a cooldown cannot be negative")
		}
		c.t.triggers[when] = append(c.t.triggers[when], t)
	}
}

// fire runs the triggers that an event sets off.
func (e *Engine) fire(triggers []*trigger, logged event.Entry) {
	if e.triggerDepth >= limits.TriggerDepth {
		return
	}
	e.triggerDepth++
	ev, outer := logged.Secret(&e.t.schema.Glossary), e.meter.At
	for _, t := range triggers {
		e.meter.At = t.path
		if !e.meter.Spend(limits.EffectCost + t.cost) {
			break
		}
		if !matches(ev.Data, t.filter) || !t.claim(&e.at.Triggers[t.index], ev.ActorID, ev.Round) {
			continue
		}
		c := e.context(e.state.Entity(ev.ActorID))
		c.Target, c.Params = e.state.Entity(ev.TargetID), ev.Data
		c.Run(t.effects)
		e.handle(t.handler, c, t.path)
	}
	e.meter.At = outer
	e.triggerDepth--
}

// claim reports whether the trigger may fire for an actor in a round, and if so
// notes in fired that it has.
func (t *trigger) claim(fired *map[string]int, actor string, round int) bool {
	if t.once {
		actor = ""
	} else if t.cooldown <= 0 || actor == "" {
		return true
	}
	if last, ok := (*fired)[actor]; ok && (t.once || round-last < t.cooldown) {
		return false
	}
	if *fired == nil {
		*fired = map[string]int{}
	}
	(*fired)[actor] = round
	return true
}

// matches tests an event's data against a filter.
func matches(data, filter map[string]any) bool {
	for key, want := range filter {
		var ok bool
		switch want := want.(type) {
		case map[string]any:
			inner, isMap := data[key].(map[string]any)
			ok = isMap && matches(inner, want)
		case []any:
			ok, _ = value.Contains(want, data[key])
		default:
			ok = value.Equal(want, data[key])
		}
		if !ok {
			return false
		}
	}
	return true
}
