// Package engine compiles a template and plays it. A run is a state machine
// that stops wherever it needs a decision, so it has no clock, no goroutine and
// no I/O, and can be saved at any stop.
package engine

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/physics"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/space"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// ContractVersion is the newest version of the template format that is read.
const ContractVersion = "1.0"

// A Template is a compiled world. It never changes, so any number of runs may
// share it.
type Template struct {
	Brief   Brief
	Actions []ActionInfo
	Physics *physics.Model

	schema        *state.Schema
	start         *state.Image
	actionsByName map[string]*action
	actionsByFold map[string]*action // by name, trimmed and case-folded
	roles         []role             // by Type.Index
	triggers      map[string][]*trigger
	triggerCount  int
	rules         []*rule
	endings       []*ending
	modules       []moduleSpec
	parts         []partSpec
	timing        timing
}

// A role is what the entities of one type can do and see.
type role struct {
	actions []*action
	sight   *sightRule
}

type moduleSpec struct {
	path    string
	key     string // in a perception's domain_data
	newFunc func() Module
}

// Continuous reports whether the world runs on an event-driven clock.
func (t *Template) Continuous() bool { return t.timing.continuous }

// MaxRounds returns the template's own limit on rounds.
func (t *Template) MaxRounds() int { return t.timing.maxRounds }

type compiler struct {
	root     Spec
	parts    map[string]int  // indexes into t.parts, by key
	compared map[string]bool // the paths that Spec.Measure has read
	t        *Template
	registry *Registry
	schema   *state.Schema
	state    *state.State           // the starting state, as far as it is built
	entities map[string]*state.Type // every id that can exist; nil for one only spawned
	hints    map[string][]string
	rand     *pyrand.Rand // for a $lookup whose key is left to chance
	expanded int          // bytes that $lookup has put into the template
	atEnd    []func()     // checks that need the whole template
}

// Compile reads a template and reports every fault that it finds. The template
// is nil if any of them is an error.
func Compile(text []byte, registry *Registry, edition Edition) (*Template, []doc.Issue) {
	root, ok := doc.Parse(text)
	if edition == FirstEdition {
		doc.Tolerate(root)
	}
	if ok && !root.IsObject() {
		root.Fail("Start the file with {.", "a template is a JSON object")
		ok = false
	}
	if !ok {
		return nil, doc.Issues(root)
	}
	schema := &state.Schema{
		Types: map[string]*state.Type{}, Resources: map[string]*state.Resource{}, Relations: map[string]*state.Relation{},
		Factions: map[string]string{}, Parents: map[string]string{}, Quantities: map[string]*state.Quantity{},
	}
	c := &compiler{
		t: &Template{schema: schema}, registry: registry, schema: schema,
		entities: map[string]*state.Type{}, hints: map[string][]string{}, rand: pyrand.New(0),
	}
	c.root, c.parts, c.compared = Spec{Node: root, c: c}, map[string]int{}, map[string]bool{}
	c.template(c.root)
	issues := doc.Issues(root)
	if len(issues) > 0 && issues[0].Severity == doc.Error {
		return nil, issues
	}
	return c.t, issues
}

func (c *compiler) template(root Spec) {
	if root.Has("fg_env") {
		root.Get("fg_env").Fail("Write it as a template, with entity_types, entities and actions; see `cellward world contract`.",
			"the file is a contract in fg-env's newer format, and this engine reads only its template format")
		root.Value()
		return
	}
	if version := root.Get("contract_version"); !Understood(version.Text(ContractVersion)) {
		version.Fail("Use a newer release of Cellward.", "version %s of the format is not supported; the newest known is %s",
			doc.Quote(version.Text("")), ContractVersion)
		root.Value()
		return
	}
	root.Ignore("viz")
	root.Refuse("connectors")
	root.Get("cognitive_config").RefuseIfEnabled()
	root.Get("crowd_config").RefuseIfEnabled()

	c.schema.Space = space.Compile(root.Get("spatial").Node, root.Get("adjacency").Node)
	c.state = state.New(c.schema, limits.NewMeter(limits.Work), 0)
	c.tables(root)
	c.startingState(root)

	c.sections()
	c.timing(root.Get("temporal"))
	c.actions(root.Get("actions"))
	c.modules(root.Get("domain_modules"))
	c.triggers(root.Get("triggers"))
	c.rules(root.Get("derived_rules"))
	c.endings(root.Get("termination_conditions"))
	c.brief(root)
	c.sight(root.Get("visibility_rules"))
	for _, check := range c.atEnd {
		check()
	}
	c.somethingHappens(root)

	if limit, ok := errors.AsType[*limits.Error](c.state.Meter.Err()); ok {
		root.Fail("Use fewer or smaller entities.", "the starting state is too large: %v", limit)
	}
	c.t.start = c.state.Image()
}

// brief reads what every agent is told. A participant_briefing stands in for the
// rules, and in a world with secrets for the description too.
func (c *compiler) brief(root Spec) {
	b := Brief{root.Get("name").Text("untitled_world"), root.Get("description").Prose(), root.Get("rules").Prose()}
	if briefing := root.Get("participant_briefing"); briefing.Present() {
		b.Rules = briefing.Prose()
		for _, kind := range c.schema.Types {
			if kind.Secretive {
				b.Description = ""
			}
		}
	}
	c.t.Brief = b
}

// Understood reports whether a contract_version is one that this engine reads.
// Every earlier version has the same shape as 1.0, so none needs an upgrade.
func Understood(version string) bool {
	major, rest, _ := strings.Cut(strings.TrimSpace(version), ".")
	return version == "" || major == "0" || major == "1" && strings.Trim(rest, "0.") == ""
}

func (c *compiler) somethingHappens(root Spec) {
	for _, kind := range c.schema.Types {
		if kind.Agent {
			return
		}
	}
	drivers := []string{"physics", "property_dynamics", "derived_rules", "triggers", "domain_modules"}
	if !slices.ContainsFunc(drivers, func(key string) bool { return root.Get(key).Used() }) {
		root.Get("entity_types").Fail(`Give a type "role": "agent", or add physics, derived rules, triggers or modules.`,
			"no entity type is an agent, and nothing else moves the world")
	}
}

// tables reads the tables, then fills in each $lookup among the starting values.
func (c *compiler) tables(root Spec) {
	c.schema.Tables = root.Get("tables").Map()
	runtime, _ := c.schema.Tables["runtime"].(map[string]any)
	set := func(name string, v doc.Node) {
		if runtime == nil {
			runtime = map[string]any{}
			c.schema.Tables["runtime"] = runtime
		}
		runtime[name] = v.Value()
	}
	if parameters := root.Get("runtime_parameters"); parameters.IsList() {
		for p := range parameters.Items() {
			p.Value() // the other keys describe it to people
			set(p.Get("name").Name(), p.Get("default").Node)
		}
	} else {
		for name, v := range parameters.Members() {
			set(name, v)
		}
	}
	for name, v := range root.Get("last_runtime_params").Members() {
		set(name, v)
	}

	for _, key := range []string{
		"entity_types", "entities", "resource_types", "resource_holdings", "resource_unallocated",
		"relation_types", "initial_relations", "physics", "temporal", "domain_modules",
	} {
		c.fillLookups(root.Get(key))
	}
}

// fillLookups replaces each text in s that starts with $lookup by its value.
func (c *compiler) fillLookups(s Spec, except ...string) {
	scope := expr.Scope{State: c.state, Rand: c.rand}
	doc.Substitute(s.Node, except, func(text string, at doc.Node) (any, bool) {
		if !strings.HasPrefix(strings.TrimSpace(text), "$lookup(") || c.expanded > limits.TemplateBytes {
			return nil, false
		}
		v, err := expr.Value(at).Eval(&scope)
		if err != nil {
			at.Fail("Add it to tables or runtime_parameters.", "%s finds nothing", doc.Quote(text))
			return nil, true
		}
		c.expanded += value.Size(v)
		if c.expanded > limits.TemplateBytes {
			at.Fail("Read large tables from effects instead.", "$lookup values add more than %d MiB to the template",
				limits.TemplateBytes>>20)
			return nil, true
		}
		return value.Copy(v), true
	})
}

func (c *compiler) modules(list Spec) {
	uses := map[string]int{}
	for s := range list.Items() {
		s.Get("name").Name()
		name := s.Get("name").Keyword("")
		m := moduleSpec{path: s.Path(), key: "domain_" + name}
		uses[name]++
		if uses[name] > 1 {
			m.key += "_" + strconv.Itoa(uses[name])
		}
		m.newFunc = c.registry.Modules.build("module", s.Get("name"), "", s.Get("params"))
		c.t.modules = append(c.t.modules, m)
	}
}

// targets returns what an effect may target, for a hint.
func (c *compiler) targets() []string {
	const key = "effect target"
	if c.hints[key] == nil {
		c.hints[key] = slices.Concat([]string{"actor", "target", "physics", "pool:NAME"},
			c.registry.TargetSelectors.Names(), someKeys(c, "entity", c.entities))
	}
	return c.hints[key]
}
