package worldcmd

import (
	"strings"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// A variable is a number that can be followed through a run: a variable of the
// physics, or a property of one entity.
type variable struct {
	name             string
	entity, property string // empty for the physics
}

// read returns the variable's value, unless it has none now.
func (v variable) read(w *world.World) (float64, bool) {
	s := w.State()
	if v.entity == "" {
		return s.Quantities[s.Schema.Quantities[v.name].Slot], true
	}
	e := s.Entity(v.entity)
	if e == nil {
		return 0, false
	}
	x, ok := e.Get(v.property).(float64)
	return x, ok
}

// chooseVariables returns the named variables. With no names it picks the first
// few of the physics or, in a world with none, of the numeric properties.
func chooseVariables(w *world.World, names []string) ([]variable, error) {
	var all []variable
	for name := range w.Physics() {
		all = append(all, variable{name: name})
	}
	physics := len(all)
	for e := range w.Entities() {
		for property, v := range e.Properties().All() {
			if _, ok := v.(float64); ok {
				all = append(all, variable{e.ID() + "." + property, e.ID(), property})
			}
		}
	}
	few := all[:min(len(all), len(palette))]
	if len(names) == 0 && physics > 0 {
		return few[:min(len(few), physics)], nil
	}
	if len(names) == 0 {
		return few, nil
	}
	var chosen []variable
	for _, name := range names {
		v, ok := find(all, strings.TrimSpace(name))
		if !ok {
			var known []string
			for _, v := range few {
				known = append(known, v.name)
			}
			return nil, command.Usagef("%q is not a number in this world at the start; try one of: %s",
				name, terminal.Printable(strings.Join(known, ", ")))
		}
		chosen = append(chosen, v)
	}
	return chosen, nil
}

func find(all []variable, name string) (variable, bool) {
	for _, v := range all {
		if v.name == name {
			return v, true
		}
	}
	return variable{}, false
}
