package trade

import (
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/exact"
	"github.com/cellward/cellward/cell/world/internal/ledger"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// canGive reports whether an entity has all of a bundle, and may part with it.
func (r *rules) canGive(s *state.State, e *state.Entity, b bundle) bool {
	if !s.Meter.Spend(limits.EffectCost * (1 + b.count())) {
		return false
	}
	floor := 0.0
	if p := e.Type().Properties[r.money]; p != nil && value.Finite(p.Bounds.Min) {
		floor = p.Bounds.Min
	}
	if purse, ok := e.Get(r.money).(float64); b.Money > 0 && (!ok || purse-b.Money < floor) {
		return false
	}
	tokens, _ := e.Get(state.TokensProperty).(map[string]any)
	for kind, n := range b.Tokens {
		if value.NumberOr(tokens[kind], 0) < n {
			return false
		}
	}
	for name, n := range b.Resources {
		if s.Pool(name).Holdings[e.ID()]-n < s.Schema.Resources[name].Bounds.Min {
			return false
		}
	}
	return !slices.ContainsFunc(b.Properties, func(id string) bool { return !r.owns(e, s.Entity(id)) })
}

func (r *rules) owns(e, thing *state.Entity) bool {
	if thing == nil || thing.Get(r.owner) != e.ID() {
		return false
	}
	improved := thing.Number("houses") > 0 || value.Truthy(thing.Get("hotel")) || value.Truthy(thing.Get("mortgaged"))
	return !r.unimproved || !improved
}

// A leg is one half of an exchange.
type leg struct {
	from, to    *state.Entity
	goods, back bundle // what goes, and what comes the other way
}

// exchange carries out an offer and lists what has moved. It checks all of it first, so
// if ok is false nothing has changed.
func (r *rules) exchange(c *engine.Context, o *offer) (moves []any, ok bool) {
	s := c.State
	proposer, target := s.Entity(o.Proposer), s.Entity(o.Target)
	if proposer == nil || target == nil || !proposer.Alive() || !target.Alive() {
		return nil, false
	}
	legs := []leg{{proposer, target, o.Give, o.Want}, {target, proposer, o.Want, o.Give}}
	book := ledger.Book{Undeclared: true}
	for _, l := range legs {
		if !r.canGive(s, l.from, l.goods) || !l.fits(s) {
			return nil, false
		}
		if err := r.charge(&book, l); err != nil {
			return nil, false
		}
	}
	if err := book.Balance(); err != nil {
		return nil, false
	}
	c.Commit(&book)
	for _, l := range legs {
		moves = append(moves, r.hand(s, l)...)
	}
	return moves, true
}

// fits reports whether the receiver has room for the resources and the tokens.
func (l leg) fits(s *state.State) bool {
	for name, n := range l.goods.Resources {
		if s.Pool(name).Holdings[l.to.ID()]+n-l.back.Resources[name] > s.Schema.Resources[name].Bounds.Max {
			return false
		}
	}
	return value.Size(l.to.Get(state.TokensProperty))+limits.OfferBytes <= limits.ValueBytes
}

func (r *rules) charge(book *ledger.Book, l leg) error {
	if l.goods.Money == 0 {
		return nil
	}
	from, err := book.Open(l.from, r.money)
	if err != nil {
		return err
	}
	to, err := book.Open(l.to, r.money)
	if err != nil {
		return err
	}
	return book.Move(from, to, exact.Of(l.goods.Money))
}

// hand moves all of a leg but its money, and lists all of it.
func (r *rules) hand(s *state.State, l leg) (moves []any) {
	list := func(move map[string]any) {
		move["from"], move["to"] = l.from.ID(), l.to.ID()
		moves = append(moves, move)
	}
	if l.goods.Money > 0 {
		list(map[string]any{"money": l.goods.Money})
	}
	for _, id := range l.goods.Properties {
		set(s, s.Entity(id), r.owner, l.to.ID())
		list(map[string]any{"property": id})
	}
	for _, name := range slices.Sorted(maps.Keys(l.goods.Resources)) {
		held, n := s.Pool(name).Holdings, l.goods.Resources[name]
		held[l.from.ID()], held[l.to.ID()] = held[l.from.ID()]-n, held[l.to.ID()]+n
		list(map[string]any{"resource": name, "amount": n})
	}
	if len(l.goods.Tokens) == 0 {
		return moves
	}
	given, got := s.Tokens(l.from), s.Tokens(l.to)
	for _, kind := range slices.Sorted(maps.Keys(l.goods.Tokens)) {
		n := l.goods.Tokens[kind]
		given[kind], got[kind] = value.NumberOr(given[kind], 0)-n, value.NumberOr(got[kind], 0)+n
		if given[kind] == 0.0 {
			delete(given, kind)
		}
		list(map[string]any{"token": kind, "count": n})
	}
	set(s, l.from, state.TokensProperty, given)
	set(s, l.to, state.TokensProperty, got)
	return moves
}

// set writes a value that is known to be within limits. Only a stopped meter can refuse
// it, and that has ended the run.
func set(s *state.State, e *state.Entity, property string, v any) {
	if _, err := s.Set(e, property, v); err != nil {
		s.Meter.Stop(err)
	}
}
