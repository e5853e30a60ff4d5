// Package trade is the trade module: offers between two agents, which the one that is
// asked accepts, rejects or counters. An accepted offer is carried out whole or not at all.
package trade

import (
	"errors"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// Register adds the module to a registry.
func Register(r *engine.Registry) error { return r.Modules.Register("trade", compile) }

// The actions that the module gives a meaning. A template declares those that it wants.
const (
	propose  = "propose_trade"
	accept   = "accept_trade"
	reject   = "reject_trade"
	counter  = "counter_trade"
	withdraw = "withdraw_trade"
)

var assetTypes = []string{"money", "property", "tokens", "resources"}

type rules struct {
	assets           []string
	money, owner     string // properties
	unimproved       bool   // only entities with no houses, hotel or mortgage change hands
	mostCounters     int
	lasts            int // rounds; 0 for no limit
	pinned, mustTell bool

	defaults []term // for what a decision leaves out
}

type term struct {
	key   string
	value expr.Expr
}

type trade struct {
	engine.BaseModule `json:"-"`
	*rules            `json:"-"`

	// Offers never change, and the lists are replaced whole, so that a perception can hold them.
	Open   []*offer `json:"open"` // at most one to each agent
	Recent []record `json:"recent"`
}

type record struct {
	Outcome string `json:"outcome"`
	Offer   *offer `json:"offer"`
}

func compile(p engine.Spec) func() engine.Module {
	r := &rules{
		assets: assetTypes,
		money:  p.Get("money_property").Text("money"), owner: p.Get("property_owner_property").Text("owner"),
		unimproved:   p.Get("property_validator").Choice("validator", "owned_only", "owned_and_unimproved") != "owned_only",
		mostCounters: p.Get("counter_depth_cap").Int(6), lasts: p.Get("expires_after_rounds").Int(0),
		pinned: p.Get("pin_proposer_turn").Bool(true), mustTell: p.Get("force_recipient_respond").Bool(true),
	}
	if listed := p.Get("asset_types"); listed.Present() {
		r.assets = nil
		for item := range listed.Items() {
			r.assets = append(r.assets, item.Choice("asset type", assetTypes...))
		}
	}
	for key, v := range p.Get("default_terms").Entries() {
		r.defaults = append(r.defaults, term{key, v.Formula()})
	}
	return func() engine.Module { return &trade{rules: r} }
}

func (t *trade) Size() (size int) {
	for _, o := range t.Open {
		size += o.size()
	}
	return size
}

// to returns the offer that an agent has to answer, or nil.
func (t *trade) to(s *state.State, id string) *offer {
	return t.find(s, func(o *offer) bool { return o.Target == id })
}

// from returns the offer that an agent waits on, or nil.
func (t *trade) from(s *state.State, id string) *offer {
	return t.find(s, func(o *offer) bool { return o.Proposer == id })
}

func (t *trade) find(s *state.State, is func(*offer) bool) *offer {
	if i := slices.IndexFunc(t.Open, is); s.Meter.Spend(len(t.Open)) && i >= 0 {
		return t.Open[i]
	}
	return nil
}

func (t *trade) Filter(c *engine.Context, valid []string) []string {
	asked, waiting := t.to(c.State, c.Actor.ID()) != nil, t.from(c.State, c.Actor.ID()) != nil
	return slices.DeleteFunc(valid, func(action string) bool {
		switch action {
		case accept, reject, counter:
			return !asked
		case withdraw:
			return !waiting
		}
		return asked && t.mustTell || waiting && (action == propose || action == "end_turn" && t.pinned)
	})
}

func (t *trade) Validate(c *engine.Context) (err error) {
	switch c.Action {
	case propose, counter:
		_, err = t.draft(c)
	case accept:
		o := t.to(c.State, c.Actor.ID())
		if o != nil && !t.canGive(c.State, c.Actor, o.Want) {
			err = errors.New("you_lack_what_is_wanted")
		}
	}
	return err
}

// draft returns the offer that a proposal or a counter-offer makes. It looks only at what the
// proposer has, so that a refusal tells nothing of the other's purse.
func (t *trade) draft(c *engine.Context) (*offer, error) {
	o, err := t.read(c.State, t.terms(c))
	if err != nil {
		return nil, err
	}
	other := c.Target
	answered := t.to(c.State, c.Actor.ID())
	if c.Action == counter && answered != nil {
		other, o.Depth = c.State.Entity(answered.Proposer), answered.Depth+1
	}
	o.Proposer, o.Target, o.Round = c.Actor.ID(), state.ID(other), c.State.Round
	switch {
	case other == nil || !other.Alive() || !other.Type().Agent:
		return nil, errors.New("missing_entity")
	case other == c.Actor:
		return nil, errors.New("self_trade")
	case t.to(c.State, o.Target) != nil || t.from(c.State, o.Proposer) != nil:
		return nil, errors.New("offer_already_open")
	case !t.canGive(c.State, c.Actor, o.Give):
		return nil, errors.New("you_lack_what_is_offered")
	}
	return o, nil
}

func (t *trade) AfterResolution(c *engine.Context) {
	if !c.Result.Success {
		return
	}
	incoming := t.to(c.State, c.Actor.ID())
	switch {
	case c.Action == propose, c.Action == counter && incoming != nil:
		t.open(c, incoming)
	case c.Action == accept && incoming != nil:
		t.settle(c, incoming)
	case c.Action == reject && incoming != nil:
		t.close(c, incoming, "rejected", nil)
	case c.Action == withdraw:
		if outgoing := t.from(c.State, c.Actor.ID()); outgoing != nil {
			t.close(c, outgoing, "cancelled", map[string]any{"reason": "withdrawn"})
		}
	}
}

// open makes a proposal, or a counter-offer to the incoming one.
func (t *trade) open(c *engine.Context, incoming *offer) {
	o, err := t.draft(c) // again, since the action's own effects have run
	switch {
	case err != nil:
		c.Announce("trade_failed", c.Actor.Name()+"'s offer cannot be made.",
			map[string]any{"reason": err.Error(), "visible_to": []any{c.Actor.ID()}})
		return
	case o.Depth > t.mostCounters && c.Action == counter:
		t.close(c, incoming, "rejected", map[string]any{"reason": "counter_cap"})
		return
	}
	outcome := "proposed"
	if c.Action == counter {
		outcome = "countered"
		t.remove(c.State, incoming)
	}
	t.Open = slices.Concat(t.Open, []*offer{o})
	c.State.Grow(o.size())
	t.tell(c, o, outcome, map[string]any{"depth": o.Depth})
}

func (t *trade) settle(c *engine.Context, o *offer) {
	moves, ok := t.exchange(c, o)
	if !ok {
		t.close(c, o, "cancelled", map[string]any{"reason": "cannot_be_settled"})
		return
	}
	t.close(c, o, "accepted", map[string]any{"moves": moves})
}

// CloseRound ends the offers that are too old, or that have lost one of their parties.
func (t *trade) CloseRound(c *engine.Context) {
	lives := func(id string) bool { return c.State.Entity(id) != nil && c.State.Entity(id).Alive() }
	for _, o := range t.Open {
		switch {
		case !c.State.Meter.Spend(limits.EffectCost):
		case !lives(o.Proposer) || !lives(o.Target):
			t.close(c, o, "cancelled", map[string]any{"reason": "party_gone"})
		case t.lasts > 0 && c.State.Round-o.Round >= t.lasts:
			t.close(c, o, "cancelled", map[string]any{"reason": "expired"})
		}
	}
}

func (t *trade) remove(s *state.State, o *offer) {
	s.Meter.Spend(len(t.Open))
	s.Grow(-o.size())
	t.Open = slices.DeleteFunc(slices.Clone(t.Open), func(other *offer) bool { return other == o })
}

func (t *trade) close(c *engine.Context, o *offer, outcome string, data map[string]any) {
	t.remove(c.State, o)
	t.tell(c, o, outcome, data)
}

// tell logs what has become of an offer, for its two parties. The event's actor is the
// proposer and its target the other, whoever has just acted.
func (t *trade) tell(c *engine.Context, o *offer, outcome string, extra map[string]any) {
	const kept = 32
	t.Recent = slices.Concat(t.Recent[max(0, len(t.Recent)-kept+1):], []record{{outcome, o}})
	ev := event.Event{
		Type: "trade_" + outcome, ActorID: o.Proposer, TargetID: o.Target, Action: c.Action,
		Data:      map[string]any{"type": "trade_" + outcome, "proposer": o.Proposer, "target": o.Target, "offer": o.spell()},
		Narrative: "A trade between " + o.Proposer + " and " + o.Target + " is " + outcome + ".",
	}
	maps.Copy(ev.Data, extra)
	ev.Restrict(event.Parties)
	c.Emit(ev)
}

func (t *trade) Glimpse(c *engine.Context, _ *engine.Perception) func() any {
	const shown = 8
	id, pinned, recent := c.Actor.ID(), t.pinned, t.Recent
	incoming, outgoing := t.to(c.State, id), t.from(c.State, id)
	return func() any {
		data, own := map[string]any{}, []any{}
		if incoming != nil {
			data["incoming_offer"] = incoming.spell()
		}
		if outgoing != nil {
			data["outgoing_offer"], data["turn_pinned"] = outgoing.spell(), pinned
		}
		for _, r := range recent {
			if r.Offer.Proposer == id || r.Offer.Target == id {
				entry := r.Offer.spell()
				entry["outcome"] = r.Outcome
				own = append(own, entry)
			}
		}
		data["recent_trades"] = own[max(0, len(own)-shown):]
		return data
	}
}
