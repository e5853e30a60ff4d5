package engine

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// ActionInfo describes an action to whoever has to choose it.
type ActionInfo struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	ActorType   string           `json:"actor_type"`
	TargetType  string           `json:"target_type"` // empty if it takes no target
	Parameters  []map[string]any `json:"parameters"`  // as the template declares them
}

type action struct {
	ActionInfo
	path              string
	name              event.Name
	failed, succeeded verdict // for histories to point to
	parameters        []*parameter
	preconditions     []precondition
	resolve           Resolution

	onSuccess, onPartial, onFailure Effects

	cooldown        int
	requires        string
	requiresSuccess bool
	required        bool // another action requires this one, so doing it is remembered
	unlocks, locks  []string

	message  bool
	audience event.Audience // of its events

	transfers     []transfer
	rounds        int // of work before it resolves; 0 for none
	interruptible bool

	duration float64 // on the continuous clock
}

type precondition struct {
	Precondition
	path string
}

// fold gives the form in which two spellings of an action's name are the same.
func fold(name string) string {
	return norm.NFC.String(cases.Fold().String(strings.TrimSpace(name)))
}

// action returns the action with a name, or nil. It tries the first few of a
// type's own before the map, which is slower than comparing those.
func (t *Template) action(of *state.Type, name string) *action {
	own := t.roles[of.Index].actions
	for _, a := range own[:min(len(own), 4)] {
		if a.Name == name {
			return a
		}
	}
	return t.actionsByName[name]
}

func (c *compiler) actions(list Spec) {
	t := c.t
	t.actionsByName, t.actionsByFold = map[string]*action{}, map[string]*action{}
	var all []*action
	for s := range list.Items() { // names first, since actions refer to one another
		a := &action{path: s.Path()}
		a.Name = fresh(s.Get("name"), "action", t.actionsByName)
		a.name, a.failed, a.succeeded = Known(s, a.Name), verdict{a.Name, false}, verdict{a.Name, true}
		t.actionsByName[a.Name] = a
		if key := fold(a.Name); t.actionsByFold[key] == nil {
			t.actionsByFold[key] = a
		}
		all = append(all, a)
	}
	for s := range list.Items() {
		a := all[len(t.Actions)]
		c.action(a, s)
		t.Actions = append(t.Actions, a.ActionInfo)
		if kind := c.schema.Types[a.ActorType]; kind != nil {
			t.roles[kind.Index].actions = append(t.roles[kind.Index].actions, a)
		}
	}
}

func (c *compiler) action(a *action, s Spec) {
	s.Ignore("range")
	s.action = a
	if !s.Get("broadcast").Bool(true) {
		a.audience = event.Parties
	}
	s.actor, s.target = s.Get("actor_type").EntityType(), s.Get("target_type").EntityType()
	a.Description = s.Get("description").Prose()
	a.ActorType, a.TargetType = s.Get("actor_type").Text(""), s.Get("target_type").Text("")

	a.Parameters = []map[string]any{}
	for p := range s.Get("parameters").Items() {
		a.parameters = append(a.parameters, readParameter(p))
		a.Parameters = append(a.Parameters, p.Map())
	}
	for p := range s.Get("preconditions").Items() {
		a.preconditions = append(a.preconditions, precondition{c.precondition(p), p.Path()})
	}
	c.fillLookups(s.Get("resolution_params"))
	a.resolve = c.registry.Resolutions.build("archetype", s.Get("resolution_archetype"),
		"deterministic", s.Get("resolution_params"))
	a.onSuccess = s.Get("effects_on_success").Effects()
	a.onPartial = s.Get("effects_on_partial").Effects()
	a.onFailure = s.Get("effects_on_failure").Effects()

	a.cooldown = s.Get("cooldown_rounds").Int(0)
	a.requires, a.requiresSuccess = s.Get("requires_action").Text(""), s.Get("requires_action_success").Bool(true)
	if needed := s.Get("requires_action").knownAction(a.requires); needed != nil {
		needed.required = true
	}
	a.unlocks, a.locks = actionNames(s.Get("unlocks_actions")), actionNames(s.Get("locks_actions"))
	a.message = s.Get("message_action").Bool(false)
	a.transfers = readTransfers(s.Get("transfers"))
	a.rounds, a.interruptible = s.Get("sequence_rounds").Int(0), s.Get("interruptible").Bool(true)
	a.duration = s.Get("duration").Number(c.t.timing.duration(a.Name))
}

func actionNames(s Spec) []string {
	names := s.Texts()
	for _, name := range names {
		s.knownAction(name)
	}
	return names
}

func (c *compiler) precondition(s Spec) Precondition {
	test := s
	if s.IsObject() {
		s.Ignore("subject", "operator", "field", "value", "resource", "relation_type")
		test = s.Get("expr")
	}
	if !isPredicate(test) {
		return c.registry.Preconditions.build("operator", s.Get("operator"), "gte", s)
	}
	holds := test.Predicate()
	return Precondition{Holds: func(c *Context) bool { return holds.Holds(&c.Scope) }, NeedsChoice: holds.NeedsChoice}
}
