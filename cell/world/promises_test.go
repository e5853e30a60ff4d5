package world_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

// The parts of the format that env-kernel names and has no rules for, so no oracle can check.

// merchants has three agents with money, goods, gems, wood and a hut each, and a house.
const merchants = `
	"entity_types": [
		{"name": "merchant", "properties": [
			{"name": "money", "default": 50, "max_value": 120}, {"name": "goods", "type": "int", "default": 0}]},
		{"name": "thing", "role": "object", "properties": [{"name": "money", "default": 0}, {"name": "goods", "type": "int"}]}],
	"entities": [
		{"id": "p0", "entity_type": "merchant", "properties": {"_tokens": {"gem": 2}}},
		{"id": "p1", "entity_type": "merchant", "properties": {"_tokens": {"gem": 1}}},
		{"id": "p2", "entity_type": "merchant"},
		{"id": "house", "entity_type": "thing", "properties": {"goods": 4}},
		{"id": "hut0", "entity_type": "thing", "properties": {"owner": "p0"}},
		{"id": "hut1", "entity_type": "thing", "properties": {"owner": "p1"}}],
	"resource_types": [{"name": "wood", "initial_supply": 9, "max_value": 6}],
	"resource_holdings": [{"resource": "wood", "entity_id": "p0", "amount": 5}, {"resource": "wood", "entity_id": "p1", "amount": 4}]`

func auctionOf(kind string) []byte {
	terms := map[string]string{"english": `, "min_increment": 2`, "dutch": `, "start_price": 45, "decrement": 10`}[kind]
	return []byte(`{` + merchants + `, "temporal": {"max_rounds": 8}, "actions": [{
		"name": "bid", "actor_type": "merchant", "resolution_archetype": "auction_` + kind + `",
		"resolution_params": {"reserve": 5` + terms + `},
		"transfers": [{"target": "house", "field": "money", "amount": "$result.magnitude"},
			{"source": "house", "target": "actor", "field": "goods", "amount": 1}]}]}`)
}

func bazaar() []byte {
	return []byte(`{` + merchants + `, "temporal": {"max_rounds": 20},
		"domain_modules": [{"name": "trade", "params": {"counter_depth_cap": 2, "expires_after_rounds": 2}}],
		"actions": [{"name": "propose_trade", "actor_type": "merchant", "target_type": "merchant"},
			{"name": "accept_trade", "actor_type": "merchant"}, {"name": "reject_trade", "actor_type": "merchant"},
			{"name": "counter_trade", "actor_type": "merchant"}, {"name": "withdraw_trade", "actor_type": "merchant"}]}`)
}

// wealth adds up all that there is, by kind. A debt makes its kind NaN.
func wealth(w *world.World) map[string]float64 {
	total := map[string]float64{}
	for e := range w.Entities() {
		tokens, _ := e.Get("_tokens").(map[string]any)
		gems, _ := tokens["gem"].(float64)
		for kind, x := range map[string]float64{
			"money": e.Number("money"), "goods": e.Number("goods"), "gems": gems,
			"wood": w.State().Pool("wood").Holdings[e.ID()],
		} {
			total[kind] += x
			if x < 0 {
				total[kind] = math.NaN()
			}
		}
	}
	return total
}

func wantWealth(t *testing.T, w *world.World, want map[string]float64) {
	t.Helper()
	for kind, x := range wealth(w) {
		if !(math.Abs(x-want[kind]) < 1e-9) {
			t.Fatalf("seed %d: there was %v of %s, and now there is %v", w.Seed(), want[kind], kind, x)
		}
	}
}

// playResuming plays a step at a time, each in a world resumed from a snapshot, and
// checks that nothing is made or lost.
func playResuming(t *testing.T, k world.Kernel, template []byte, afterStep func(*world.World)) {
	w, err := k.Load(template)
	must(t, err)
	for before := wealth(w); !w.Finished(); {
		must(t, w.Step(t.Context()))
		wantWealth(t, w, before)
		afterStep(w)
		saved, err := w.Snapshot()
		must(t, err)
		w, err = k.Resume(w.Template(), saved)
		must(t, err)
	}
}

type offered struct {
	bidder string
	amount float64
}

// sale works out what a round of sealed bids, all of which stand, must come to.
func sale(kind string, bids []offered) (winner any, price any) {
	slices.SortStableFunc(bids, func(a, b offered) int { return cmp.Compare(b.amount, a.amount) })
	switch {
	case len(bids) == 0:
		return nil, nil
	case kind == "sealed_first":
		return bids[0].bidder, bids[0].amount
	case len(bids) == 1:
		return bids[0].bidder, 5.0
	}
	return bids[0].bidder, bids[1].amount
}

func TestASealedAuctionGoesToTheHighestBidAtItsPrice(t *testing.T) {
	sales := 0
	for seed := range uint64(100) {
		kind, r := []string{"sealed_first", "sealed_second"}[seed%2], rand.New(rand.NewPCG(seed, 0))
		var standing []offered
		stock, purses := 4.0, map[string]float64{}
		k := world.Kernel{Seed: int64(seed)}
		k.Agent = func(_ context.Context, id string, p *world.Perception, _ []string) (*world.Decision, error) {
			amount := float64(r.IntN(25)) * 2.5
			purses[id] = p.Self().Properties.Number("money")
			if amount >= 5 && amount <= purses[id] && stock > 0 {
				standing = append(standing, offered{id, amount})
			}
			return &world.Decision{Action: "bid", Parameters: map[string]any{"bid": amount}}, nil
		}
		playResuming(t, k, auctionOf(kind), func(w *world.World) {
			winner, price := sale(kind, standing)
			for id, want := range purses {
				if id == winner {
					want -= price.(float64)
					stock--
					sales++
				}
				if got := w.State().Entity(id).Number("money"); got != want {
					t.Fatalf("seed %d: after the bids %v, %s has %v and not %v", seed, standing, id, got, want)
				}
			}
			standing = nil
		})
	}
	if sales < 300 {
		t.Errorf("only %d lots were sold", sales)
	}
}

func TestOpenAuctionsSellEachLotOnceForWhatWasOffered(t *testing.T) {
	sales := 0
	for seed := range uint64(100) {
		kind, r := []string{"english", "dutch"}[seed%2], rand.New(rand.NewPCG(seed, 0))
		latest, best, takings := map[string][]float64{}, 0.0, 0.0
		k := world.Kernel{Seed: int64(seed)}
		k.Agent = func(_ context.Context, id string, _ *world.Perception, _ []string) (*world.Decision, error) {
			if r.IntN(2) == 0 {
				return nil, nil
			}
			latest[id] = append(latest[id], float64(r.IntN(60)))
			return &world.Decision{Action: "bid", Parameters: map[string]any{"bid": latest[id][len(latest[id])-1]}}, nil
		}
		k.OnEvent = func(e world.Event) {
			price, sold := e.Data["price"].(float64)
			if e.Type != "auction_closed" || !sold {
				return
			}
			own := latest[e.ActorID]
			best, takings = slices.Max(own), takings+price
			sales++
			if price < 5 || price > best || kind == "english" && !slices.Contains(own, price) {
				t.Errorf("seed %d: %s bid %v and paid %v", seed, e.ActorID, own, price)
			}
			clear(latest)
		}
		playResuming(t, k, auctionOf(kind), func(w *world.World) {
			if got := w.State().Entity("house").Number("money"); got != takings {
				t.Fatalf("seed %d: the house has %v from sales of %v", seed, got, takings)
			}
		})
	}
	if sales < 150 {
		t.Errorf("only %d lots were sold", sales)
	}
}

func TestTradesMoveWhatWasAgreedAndNothingElse(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		money, owners := map[string]float64{"p0": 50, "p1": 50, "p2": 50}, map[string]any{"hut0": "p0", "hut1": "p1"}
		terms := map[string][]any{
			"money": {0.25, 10, 45, -5}, "properties": {"hut0", []any{"hut1", "hut1"}},
			"tokens": {map[string]any{"gem": 1}}, "resources": {map[string]any{"wood": 2}, map[string]any{"wood": 0.5}},
		}
		k := world.Kernel{Seed: int64(seed)}
		k.Agent = func(_ context.Context, _ string, _ *world.Perception, valid []string) (*world.Decision, error) {
			d := &world.Decision{Action: valid[r.IntN(len(valid))], Target: fmt.Sprint("p", r.IntN(3)), Parameters: object{}}
			for _, side := range []string{"give_", "want_"} {
				kind := []string{"money", "money", "properties", "tokens", "resources"}[r.IntN(5)]
				d.Parameters[side+kind] = terms[kind][r.IntN(len(terms[kind]))]
			}
			return d, nil
		}
		k.OnEvent = func(e world.Event) {
			outcomes[e.Type]++
			o, _ := e.Data["offer"].(object)
			if o != nil && e.VisibleTo("house") {
				t.Fatalf("seed %d: anyone can see %v", seed, e)
			}
			if e.Type != "trade_accepted" {
				return
			}
			paid := o["give_money"].(float64) - o["want_money"].(float64)
			money[e.ActorID], money[e.TargetID] = money[e.ActorID]-paid, money[e.TargetID]+paid
			for key, to := range map[string]string{"give_properties": e.TargetID, "want_properties": e.ActorID} {
				for _, hut := range o[key].([]any) {
					owners[hut.(string)] = to
				}
			}
		}
		playResuming(t, k, bazaar(), func(w *world.World) {
			for e := range w.Entities() {
				if e.Number("money") != money[e.ID()] || e.Get("owner") != owners[e.ID()] {
					t.Fatalf("seed %d: %s has %v, against the deals that were made", seed, e.ID(), e.Properties())
				}
			}
		})
	}
	for _, outcome := range []string{"proposed", "countered", "accepted", "rejected", "cancelled"} {
		if outcomes["trade_"+outcome] < 20 {
			t.Errorf("only %d trades were %s", outcomes["trade_"+outcome], outcome)
		}
	}
}

// seenBy plays a template, and returns all that an entity perceives or may be shown.
func seenBy(t *testing.T, id string, template []byte, decide func(id string, valid []string) *world.Decision) []byte {
	var seen []byte
	k := world.Kernel{Seed: 7, OneAtATime: true}
	k.Agent = func(_ context.Context, entity string, p *world.Perception, valid []string) (*world.Decision, error) {
		if entity == id {
			seen = append(seen, encode(t, p)...)
		}
		return decide(entity, valid), nil
	}
	k.OnEvent = func(e world.Event) {
		if e.VisibleTo(id) {
			seen = append(seen, encode(t, e)...)
		}
	}
	w, err := k.Load(template)
	must(t, err)
	must(t, w.Run(t.Context()))
	return seen
}

func TestALosingSealedBidIsSeenByNobodyElse(t *testing.T) {
	view := func(id string, secret float64) []byte {
		return seenBy(t, id, auctionOf("sealed_second"), func(bidder string, _ []string) *world.Decision {
			amount := map[string]float64{"p0": secret, "p1": 11, "p2": 12}[bidder]
			return &world.Decision{Action: "bid", Parameters: object{"bid": amount}}
		})
	}
	for secret := 1.0; secret < 10; secret++ {
		if !bytes.Equal(view("p1", secret), view("p1", 10)) || !bytes.Equal(view("p2", secret), view("p2", 10)) {
			t.Errorf("the others can tell a bid of %v from one of 10", secret)
		}
	}
	if bytes.Equal(view("p0", 9), view("p0", 10)) {
		t.Error("the bidder cannot tell either")
	}
}

// Whatever moves a secret, only those who are to see it can tell one from another.
func TestNoSecretIsSeenByOthers(t *testing.T) {
	view := func(id, audience string, secret int) []byte {
		return seenBy(t, id, fmt.Appendf(nil, `{
			"entity_types": [{"name": "spy", "properties": [{"name": "purse", "default": 0}]}],
			"entities": [
				{"id": "ann", "entity_type": "spy", "location_id": "den",
					"properties": {"purse": %[1]d, "code": %[1]d, "_tokens": {"key": %[1]d}, "position": [0, %[2]d]}},
				{"id": "bob", "entity_type": "spy", "properties": {"role": "boss"}}, {"id": "cy", "entity_type": "spy"}],
			"factions": [{"id": "ring", "member_ids": ["bob"]}],
			"domain_modules": [{"name": "board", "params": {"rows": 1, "cols": 3}}, {"name": "hidden_state", "params": {"rules": [
				{"property": "purse", "visible_to": [%[3]s]}, {"property": "code", "visible_to": [%[3]s], "redact_as": "fog"},
				{"property": "_tokens", "visible_to": [%[3]s]}, {"property": "position", "visible_to": [%[3]s]}]}}],
			"location_definitions": [{"id": "den", "tick_effects": [{"property_name": "code", "value": 1}]}],
			"property_dynamics": {"drift_rules": [{"name": "d", "target_type": "spy", "property_field": "purse", "rate": 2}]},
			"derived_rules": [{"when": "true", "then": [{"op": "add", "target": "ann", "field": "code", "value": 1}]}],
			"temporal": {"max_rounds": 3},
			"actions": [{"name": "go", "actor_type": "spy", "transfers": [{"target": "ann", "source": "bob", "field": "purse", "amount": 0.5}],
				"effects_on_success": [{"operation": "multiply", "field": "code", "value": 2}, {"field": "purse", "value": "$actor.purse + 1"},
					{"operation": "advance_track", "field": "code", "value": 3}, {"operation": "grant_token", "field": "key"}]}]
		}`, secret, secret%3, audience), func(_ string, valid []string) *world.Decision {
			return &world.Decision{Action: valid[0]}
		})
	}
	for audience, sees := range map[string][]string{
		`"self"`: {"ann"}, `"self", "role:boss"`: {"ann", "bob"}, `"faction:ring"`: {"bob"}, `"cy"`: {"cy"}, ``: {},
	} {
		for _, id := range []string{"ann", "bob", "cy"} {
			if tells := !bytes.Equal(view(id, audience, 100), view(id, audience, 200)); tells != slices.Contains(sees, id) {
				t.Errorf("with the audience [%s], that %s can tell is %t", audience, id, tells)
			}
		}
	}
}
