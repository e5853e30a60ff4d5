package engine

import (
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A rule is a derived rule.
type rule struct {
	path string
	when expr.Expr
	then Effects
	each *expr.Expr // nil for a rule about the world as a whole
	as   string
	once bool
}

func (c *compiler) rules(list Spec) {
	for s := range list.Items() {
		s.Ignore("name")
		perEntity, global := s.Get("once_per_entity").Bool(false), s.Get("once_global").Bool(false)
		r := &rule{
			path: s.Path(), when: s.Get("when").Predicate(), then: s.Get("then").Effects(),
			as: s.Get("as").Text("it"), once: perEntity || global,
		}
		if !s.Get("when").Present() {
			s.Get("when").Warn(`Write "when": "true" to fire every round.`, "the rule has no when, so it never fires")
		}
		if r.then.Empty() {
			s.Get("then").Warn("List at least one under then.", "the rule has no effects")
		}
		if each := s.Get("for_each"); each.Used() {
			r.each = new(each.Reference())
		}
		c.t.rules = append(c.t.rules, r)
	}
}

// derive makes one pass over the derived rules, then reports what they changed.
func (e *Engine) derive() {
	if len(e.t.rules) == 0 {
		return
	}
	var changes event.Changes
	for i, r := range e.t.rules {
		e.meter.At = r.path
		c := e.context(nil)
		c.changes = &changes
		if r.each == nil {
			r.try(c, &e.at.Rules[i], "")
			continue
		}
		found, _ := r.each.Eval(&c.Scope)
		items, _ := found.([]any)
		c.Params = map[string]any{}
		for _, item := range items {
			if !e.meter.Spend(limits.EffectCost + value.Size(item)/limits.BytesPerUnit) {
				return
			}
			c.Actor = c.Bind(r.as, item)
			r.try(c, &e.at.Rules[i], value.Text(item))
		}
	}
	for fact := range changes.Facts() {
		if e.affords(fact.Size) {
			e.log.Derive(e.now(), fact)
			e.publish(fact.Size)
		}
	}
}

// try fires the rule for one subject, unless it is spent on that subject.
func (r *rule) try(c *Context, spent *map[string]bool, subject string) {
	if !c.State.Meter.Spend(limits.EffectCost) || (*spent)[subject] || !r.when.Holds(&c.Scope) {
		return
	}
	if r.once {
		if *spent == nil {
			*spent = map[string]bool{}
		}
		(*spent)[subject] = true
		c.State.Grow(spentSize(subject))
	}
	c.Run(r.then)
}

func spentSize(subject string) int { return 48 + len(subject) }
