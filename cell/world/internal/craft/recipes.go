package craft

import (
	"slices"
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// An amount is so much of a type of item, or of a resource.
type amount struct {
	of string
	n  float64
}

type recipe struct {
	name                      string
	inputs                    []amount
	resourcesIn, resourcesOut []amount
	outputs                   []item // each with the prefix of its id
	location                  string
	logged                    event.Fields // the part of item_crafted that is always the same

	skill, trains string
	level, xp     float64
}

type cookbook struct {
	recipes []*recipe
	byName  map[string]*recipe
	skills  func(*engine.Context) *skills
}

func compileWorkshop(list engine.Spec) func() engine.Part {
	book := &cookbook{byName: map[string]*recipe{}, skills: skillsOf(list)}
	for s := range list.Items() {
		r := readRecipe(s)
		if book.byName[r.name] != nil {
			s.Get("name").Fail("Rename one of them.", "the recipe %s is declared twice", doc.Quote(r.name))
		}
		book.recipes, book.byName[r.name] = append(book.recipes, r), r
	}
	return func() engine.Part { return &workshop{cookbook: book, Held: shelves{}, Ground: shelves{}} }
}

func readRecipe(s engine.Spec) *recipe {
	r := &recipe{
		name: s.Get("name").Name(), location: s.Get("location_required").Text(""),
		resourcesIn: readResources(s.Get("resource_inputs")), resourcesOut: readResources(s.Get("resource_outputs")),
		skill: s.Get("required_skill").Text(""), level: s.Get("required_skill_level").Number(0),
		trains: s.Get("skill_xp_award").Text(""), xp: s.Get("skill_xp_amount").Number(1),
	}
	for in := range s.Get("inputs").Items() {
		r.inputs = append(r.inputs, amount{in.Get("item_type").Name(), readAmount(in.Get("quantity"))})
	}
	for out := range s.Get("outputs").Items() {
		out.Ignore("properties", "stackable")
		kind := out.Get("item_type").Name()
		r.outputs = append(r.outputs, item{
			ID: out.Get("item_id_prefix").Text(kind), Name: out.Get("item_name").Text(kind), Type: kind,
			Quantity: readAmount(out.Get("quantity")),
		})
	}
	r.logged = event.Fields{
		listAmounts("consumed_items", "type", "quantity", r.inputs),
		listAmounts("consumed_resources", "resource", "amount", r.resourcesIn),
		listAmounts("produced_resources", "resource", "amount", r.resourcesOut),
	}
	return r
}

func listAmounts(key, of, n string, amounts []amount) event.Field {
	listed := make([]event.Fields, len(amounts))
	for i, a := range amounts {
		listed[i] = event.Fields{event.Text(of, a.of), event.Number(n, a.n)}
	}
	return event.List(key, listed)
}

func readAmount(s engine.Spec) float64 {
	const largest = 1e15
	n := s.Number(1)
	if n < 0 || n > largest {
		s.Fail("Write a number from 0 to 1e15.", "the amount is out of range")
	}
	return n
}

func readResources(list engine.Spec) (amounts []amount) {
	for s := range list.Items() {
		if r := s.Get("resource").Resource(); r != nil {
			amounts = append(amounts, amount{r.Name, readAmount(s.Get("amount"))})
		}
	}
	return amounts
}

// enough reports whether there is all that a list asks for, counting each kind once.
func enough(wanted []amount, have func(of string) float64) bool {
	for _, want := range wanted {
		total := 0.0
		for _, other := range wanted {
			if other.of == want.of {
				total += other.n
			}
		}
		if have(want.of) < total {
			return false
		}
	}
	return true
}

func (w *workshop) canCraft(c *engine.Context, e *state.Entity, r *recipe) bool {
	held, kinds := w.Held[e.ID()], len(r.inputs)+len(r.resourcesIn)
	items := func(kind string) (total float64) {
		for _, it := range held {
			if it.Type == kind {
				total += it.Quantity
			}
		}
		return total
	}
	resources := func(name string) float64 { return c.State.Pool(name).Holdings[e.ID()] }
	return c.State.Meter.Spend(2+kinds*(kinds+len(held))) &&
		(r.location == "" || r.location == e.Location()) &&
		(r.skill == "" || w.skills(c).level(e.ID(), r.skill) >= r.level) &&
		enough(r.inputs, items) && enough(r.resourcesIn, resources)
}

// consume returns a new list, which lacks an amount of the oldest items of a type.
func consume(items []item, want amount) []item {
	left := make([]item, 0, len(items)) // which usually leaves room for what is made
	for _, it := range items {
		switch {
		case it.Type != want.of || want.n <= 0:
		case it.Quantity <= want.n:
			want.n -= it.Quantity
			continue
		default:
			it.Quantity, want.n = it.Quantity-want.n, 0
		}
		left = append(left, it)
	}
	return left
}

// craft follows a recipe that the entity can, and returns what it made.
func (w *workshop) craft(s *state.State, id string, r *recipe) (made []item) {
	s.Meter.Spend(limits.EventCost * (len(r.inputs) + len(r.outputs) + len(r.resourcesIn) + len(r.resourcesOut)))
	held := w.Held[id]
	for _, in := range r.inputs {
		held = consume(held, in)
	}
	for _, out := range r.outputs {
		w.Made++
		out.ID += "_" + strconv.Itoa(w.Made)
		held = append(held, out)
	}
	s.Meter.Spend(len(held))
	s.Grow(sizeOf(held) - sizeOf(w.Held[id]))
	w.Held.put(id, held)
	endow(s, id, r.resourcesIn, -1)
	endow(s, id, r.resourcesOut, 1)
	return held[len(held)-len(r.outputs):]
}

// endow adds resources to an entity's holdings or takes them away.
func endow(s *state.State, id string, amounts []amount, sign float64) {
	for _, a := range amounts {
		s.Endow(s.Schema.Resources[a.of], id, s.Pool(a.of).Holdings[id]+sign*a.n)
	}
}

// report returns the data of item_crafted. risen is that of skill_level_up, or nil.
func (r *recipe) report(id string, made []item, risen map[string]any) event.Fields {
	produced := make([]event.Fields, len(made))
	for i, it := range made {
		produced[i] = event.Fields{event.Text("id", it.ID), event.Text("name", it.Name), event.Text("type", it.Type)}
	}
	level := event.Any("level_up", nil)
	if risen != nil {
		level = event.Any("level_up", risen)
	}
	return slices.Concat(r.logged, event.Fields{
		event.Text("recipe", r.name), event.Text("entity_id", id), event.List("produced_items", produced), level,
	})
}

func craftItem(s engine.Spec) engine.Effect {
	return onWorkshop(s, func(c *engine.Context, w *workshop, e *state.Entity, name string) {
		r := w.byName[name]
		if r == nil || !w.canCraft(c, e, r) {
			return
		}
		made := w.craft(c.State, e.ID(), r)
		var risen map[string]any
		if r.trains != "" {
			risen = w.skills(c).award(c.State, e.ID(), r.trains, r.xp)
		}
		data := r.report(e.ID(), made, risen)
		engine.NoteFields(c, event.Text("entity", e.ID()), event.Text("crafted", name), event.Object("details", data))
		engine.TellFields(c, "item_crafted", e, e.Name()+" makes "+name+".", data...)
		if risen != nil {
			tellOfLevel(c, e, risen)
		}
	})
}
