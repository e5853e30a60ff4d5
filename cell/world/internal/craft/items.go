package craft

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type item struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Type     string  `json:"type"`
	Quantity float64 `json:"quantity"`
}

func (it item) size() int { return 64 + len(it.ID) + len(it.Name) + len(it.Type) }

// shelves is lists of items, by where they are. A list is never changed in place, so
// that a perception can hold it.
type shelves map[string][]item

// A workshop is the recipes section in one run, with every item that has been made.
type workshop struct {
	*cookbook `json:"-"`

	Held   shelves `json:"held"`   // by entity
	Ground shelves `json:"ground"` // by location
	Made   int     `json:"made"`
}

func workshopOf(s engine.Spec) func(*engine.Context) *workshop {
	return engine.Section[*workshop](s, "recipes")
}

func sizeOf(items []item) (size int) {
	for _, it := range items {
		size += it.size()
	}
	return size
}

func (w *workshop) Size() (size int) {
	for _, all := range []shelves{w.Held, w.Ground} {
		for _, items := range all {
			size += sizeOf(items)
		}
	}
	return size
}

func (sh shelves) put(key string, items []item) {
	if len(items) == 0 {
		delete(sh, key)
	} else {
		sh[key] = items
	}
}

// move takes the item with an id from one list to the end of another, if it is there.
func move(c *engine.Context, id string, from shelves, fromKey string, to shelves, toKey string) bool {
	items := from[fromKey]
	i := slices.IndexFunc(items, func(it item) bool { return it.ID == id })
	if !c.State.Meter.Spend(2*len(items)) || i < 0 {
		return false
	}
	from.put(fromKey, slices.Concat(items[:i], items[i+1:]))
	to[toKey] = append(to[toKey], items[i])
	return true
}

// Forget leaves an entity's items where it stood.
func (w *workshop) Forget(c *engine.Context, e *state.Entity) {
	items := w.Held[e.ID()]
	delete(w.Held, e.ID())
	c.State.Meter.Spend(len(items))
	if place := e.Location(); place != "" {
		w.Ground.put(place, append(w.Ground[place], items...))
	} else {
		c.State.Grow(-sizeOf(items))
	}
}

func (w *workshop) Inform(c *engine.Context, p *engine.Perception) {
	showItems(c, p, "inventory", w.Held[c.Actor.ID()])
	showItems(c, p, "ground_items", w.Ground[c.Actor.Location()])
	var available []string
	for _, r := range w.recipes {
		if w.canCraft(c, c.Actor, r) {
			available = append(available, r.name)
		}
	}
	if available != nil {
		p.Show("available_recipes", func() any { return value.List(available) })
	}
}

func showItems(c *engine.Context, p *engine.Perception, key string, items []item) {
	if len(items) == 0 || !c.State.Meter.Spend(len(items)) {
		return
	}
	p.Show(key, func() any {
		shown := make([]any, len(items))
		for i, it := range items {
			shown[i] = map[string]any{"id": it.ID, "name": it.Name, "type": it.Type, "quantity": it.Quantity}
		}
		return shown
	})
}

// onWorkshop makes an effect whose value names an item or a recipe.
func onWorkshop(s engine.Spec, work func(c *engine.Context, w *workshop, e *state.Entity, name string)) engine.Effect {
	shop, argument := workshopOf(s), s.Argument()
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		work(c, shop(c), e, value.Text(argument(c)))
		return nil
	})
}

func (w *workshop) hand(c *engine.Context, how, id string, from, to *state.Entity) {
	if from == nil || to == nil {
		return
	}
	if move(c, id, w.Held, from.ID(), w.Held, to.ID()) {
		c.Note(map[string]any{how: id, "from": from.ID(), "to": to.ID()})
	}
}

func giveItem(s engine.Spec) engine.Effect {
	return onWorkshop(s, func(c *engine.Context, w *workshop, _ *state.Entity, id string) {
		w.hand(c, "item_given", id, c.Actor, c.Target)
	})
}

func takeItem(s engine.Spec) engine.Effect {
	return onWorkshop(s, func(c *engine.Context, w *workshop, _ *state.Entity, id string) {
		w.hand(c, "item_taken", id, c.Target, c.Actor)
	})
}

func dropItem(s engine.Spec) engine.Effect {
	return onWorkshop(s, func(c *engine.Context, w *workshop, e *state.Entity, id string) {
		if e.Location() == "" {
			return
		}
		if move(c, id, w.Held, e.ID(), w.Ground, e.Location()) {
			c.Note(map[string]any{"item_dropped": id, "entity": e.ID(), "location": e.Location()})
		}
	})
}

func pickUpItem(s engine.Spec) engine.Effect {
	return onWorkshop(s, func(c *engine.Context, w *workshop, e *state.Entity, id string) {
		if move(c, id, w.Ground, e.Location(), w.Held, e.ID()) {
			c.Note(map[string]any{"item_picked_up": id, "entity": e.ID(), "location": e.Location()})
		}
	})
}
