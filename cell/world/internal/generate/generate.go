// Package generate makes random templates, and random decisions to play them with, for
// tests. They use every part of the format that env-kernel has too, and keep clear of
// the differences that cell/world/differential/README.md lists.
package generate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

type (
	object = map[string]any
	list   = []any
)

// A World is a generated template, with what a test needs to know of it.
type World struct {
	Template []byte
	Seed     int64
	// Parts names the optional parts of the format that it uses.
	Parts []string
	// Reordered says that env-kernel logs some of a round's events in another order.
	Reordered bool

	parameters map[string]map[string]list // what a decision may pass, by action and name
	targets    map[string][]string        // by action
}

type generator struct {
	*rand.Rand
	World
	root, temporal object

	players      []string
	entities     []object
	properties   list // of a player
	actions      []object
	phases       []object
	effects      []func() object // that any action may have
	tests        []func() object // preconditions
	endings      []func() object
	events       []string // that a trigger may wait for
	simultaneous bool
	continuous   bool
}

var parts = []struct {
	name string
	odds int // one in so many
	add  func(*generator)
}{
	{"resources", 2, (*generator).resources}, {"relations", 3, (*generator).relations},
	{"space", 3, (*generator).space}, {"factions", 4, (*generator).factions}, {"physics", 6, (*generator).physics},
	{"population", 5, (*generator).population}, {"tokens", 4, (*generator).tokens},
	{"transfers", 3, (*generator).transfers}, {"votes", 4, (*generator).votes}, {"roles", 4, (*generator).roles},
	{"calendar", 4, (*generator).calendar}, {"crafts", 4, (*generator).crafts}, {"goals", 4, (*generator).goals},
	{"dynamics", 4, (*generator).dynamics}, {"locations", 4, (*generator).locations},
	{"deck", 5, (*generator).deck}, {"hand", 5, (*generator).hand}, {"slots", 5, (*generator).slots},
	{"poker", 6, (*generator).poker}, {"securities", 7, (*generator).securities},
	{"prediction", 12, (*generator).prediction}, {"board", 4, (*generator).board}, {"social", 8, (*generator).social},
	{"talk", 5, (*generator).talk}, {"grid", 8, (*generator).grid}, {"queries", 3, (*generator).queries},
	{"leaves", 3, (*generator).leaves},
	{"turns", 10, (*generator).turns}, {"actions", 1, (*generator).commonActions},
	{"machine", 4, (*generator).machine}, {"reactions", 2, (*generator).reactions},
}

// New returns the world with a number.
func New(n uint64) World {
	g := &generator{Rand: rand.New(rand.NewPCG(n, 22))}
	g.Seed, g.parameters, g.targets = g.Int64N(1000), map[string]map[string]list{}, map[string][]string{}
	g.continuous = g.chance(12)
	g.simultaneous = !g.continuous && g.chance(4)
	g.core()
	for _, part := range parts {
		if g.chance(part.odds) {
			g.Parts = append(g.Parts, part.name)
			part.add(g)
		}
	}
	g.finish()
	text, err := json.Marshal(g.root)
	if err != nil {
		panic(err) // it is made of plain values
	}
	g.Template = text
	return g.World
}

// Choose picks one of the valid actions with a target and parameters, or "" to pass.
func (w World) Choose(r *rand.Rand, valid []string) (action, target string, parameters map[string]any) {
	if r.IntN(12) == 0 {
		return "", "", nil
	}
	action = valid[r.IntN(len(valid))]
	if r.IntN(20) == 0 { // one that may not be valid now
		all := sortedKeys(w.parameters)
		action = all[r.IntN(len(all))]
	}
	if targets := w.targets[action]; targets != nil {
		target = targets[r.IntN(len(targets))]
	}
	if r.IntN(25) == 0 {
		target = []string{"", "bank", "nobody", "ann"}[r.IntN(4)]
	}
	parameters = map[string]any{}
	for _, name := range sortedKeys(w.parameters[action]) {
		choices := w.parameters[action][name]
		if v := choices[r.IntN(len(choices))]; v != nil {
			parameters[name] = v
		}
	}
	return action, target, parameters
}

func (g *generator) chance(oneIn int) bool { return g.IntN(oneIn) == 0 }

func (g *generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g *generator) pick(choices ...any) any { return choices[g.IntN(len(choices))] }

func (g *generator) word(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) player() string { return g.word(g.players...) }

// some returns from low to high things.
func (g *generator) some(low, high int, one func() object) list {
	made := list{}
	for range g.between(low, high) {
		made = append(made, one())
	}
	return made
}

// perhaps adds each of some keys to an object half of the time.
func (g *generator) perhaps(to, optional object) object {
	for _, key := range sortedKeys(optional) {
		if g.chance(2) {
			to[key] = optional[key]
		}
	}
	return to
}

// add appends to one of the template's lists.
func (g *generator) add(section string, items ...any) {
	had, _ := g.root[section].(list)
	g.root[section] = append(had, items...)
}

func (g *generator) module(name string, params object) {
	g.add("domain_modules", object{"name": name, "params": params})
	g.Reordered = g.simultaneous
}

// action adds one that players can take.
func (g *generator) action(name string, effects ...any) object {
	a := object{"name": name, "actor_type": "player", "effects_on_success": append(list{}, effects...)}
	g.actions = append(g.actions, a)
	g.parameters[name] = map[string]list{}
	return a
}

// aimed makes an action take a player as its target.
func (g *generator) aimed(a object) object {
	a["target_type"], g.targets[fmt.Sprint(a["name"])] = "player", g.players
	return a
}

// passing has decisions for an action pass one of some values as a parameter. nil leaves it out.
func (g *generator) passing(a object, name string, choices ...any) object {
	g.parameters[fmt.Sprint(a["name"])][name] = choices
	return a
}

func (g *generator) thing(id string, properties object) {
	g.entities = append(g.entities, object{"id": id, "entity_type": "thing", "properties": properties})
}

// eachPlayer calls a function with the entity of each player, and its properties.
func (g *generator) eachPlayer(change func(e, properties object)) {
	for _, e := range g.entities[:len(g.players)] {
		change(e, e["properties"].(object))
	}
}

// handler adds a phase that opens with a handler. Usually nobody acts in it.
func (g *generator) handler(name string, params object) {
	phase := object{"name": fmt.Sprint(name, len(g.phases)), "handler": name, "handler_params": params}
	if !g.chance(5) {
		phase["active_roles"] = list{"thing"}
	}
	g.phases = append(g.phases, phase)
}

func (g *generator) ending(check string, params func() object) {
	g.endings = append(g.endings, func() object {
		return object{"name": fmt.Sprint(check, g.IntN(100)), "check_type": check, "params": params()}
	})
}

func (g *generator) finish() {
	g.root["entity_types"] = list{
		object{"name": "player", "role": "agent", "properties": g.properties},
		object{"name": "thing", "role": "object", "properties": list{
			object{"name": "level", "type": "float", "default": 5},
			object{"name": "gold", "type": "int", "default": 20, "max_value": 60},
			object{"name": "cash", "type": "float", "default": 3.3},
			object{"name": "wear", "type": "float"},
		}},
	}
	g.root["entities"], g.root["actions"] = g.entities, g.actions
	for range g.between(1, 2) {
		phase := g.perhaps(object{"name": fmt.Sprint("play", len(g.phases))}, object{
			"initiative_type":     g.pick("fixed", "random", "round_robin_shuffle", "property_based"),
			"initiative_property": "score", "initiative_descending": g.chance(2),
		})
		if g.simultaneous && !g.chance(4) {
			phase["resolution_mode"] = "simultaneous"
		}
		at := g.IntN(len(g.phases) + 1)
		g.phases = append(g.phases[:at:at], append([]object{phase}, g.phases[at:]...)...)
	}
	g.temporal["phases"] = g.phases
	if g.continuous {
		g.temporal["mode"], g.temporal["continuous"] = "continuous", g.perhaps(object{"max_time": g.between(3, 8)},
			object{"environment_interval": 0.75, "action_durations": object{"act0": 1.5, "default": 0.5}})
	}
	ending := func() object { return g.endings[g.IntN(len(g.endings))]() }
	g.root["termination_conditions"] = g.some(0, 2, ending)
}
