package trade

import (
	"errors"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type offer struct {
	Proposer string `json:"proposer"`
	Target   string `json:"target"`
	Give     bundle `json:"give"`
	Want     bundle `json:"want"`
	Note     string `json:"note"`
	Depth    int    `json:"depth"` // how many counter-offers have led to it
	Round    int    `json:"round"`
}

// A bundle is what one party would hand over.
type bundle struct {
	Money      float64            `json:"money"`
	Properties []string           `json:"properties"` // entities that it owns
	Tokens     map[string]float64 `json:"tokens"`
	Resources  map[string]float64 `json:"resources"`
}

func (b bundle) count() int { return len(b.Properties) + len(b.Tokens) + len(b.Resources) }

func (o *offer) size() int { return 256 + len(o.Note) + 64*(o.Give.count()+o.Want.count()) }

// terms returns a decision's parameters, or the one named offer, with the defaults for what it leaves out.
func (r *rules) terms(c *engine.Context) map[string]any {
	given := c.Params
	if inner, ok := given["offer"].(map[string]any); ok {
		given = inner
	}
	all := map[string]any{}
	maps.Copy(all, given)
	for _, t := range r.defaults {
		if c.State.Meter.Spend(2) && all[t.key] == nil {
			all[t.key], _ = t.value.Eval(&c.Scope) // what is missing stays out
		}
	}
	return all
}

func (r *rules) read(s *state.State, params map[string]any) (o *offer, err error) {
	o = &offer{Note: value.Text(params["note"])}
	if !s.Meter.Spend(value.MapSize(params)/limits.BytesPerUnit) || value.MapSize(params) > limits.OfferBytes {
		return nil, errors.New("offer_too_large")
	}
	if o.Give, err = r.readBundle(s, params, "give_"); err != nil {
		return nil, err
	}
	if o.Want, err = r.readBundle(s, params, "want_"); err != nil {
		return nil, err
	}
	if o.Give.Money == 0 && o.Want.Money == 0 && o.Give.count()+o.Want.count() == 0 {
		return nil, errors.New("empty_offer")
	}
	return o, nil
}

func (r *rules) readBundle(s *state.State, params map[string]any, side string) (b bundle, err error) {
	var money, properties, tokens, resources bool // whether each is well formed
	b.Money, money = readAmount(params[side+"money"], false)
	b.Properties, properties = readIDs(s, params[side+"properties"])
	b.Tokens, tokens = readAmounts(params[side+"tokens"], func(string) (known, whole bool) { return true, true })
	b.Resources, resources = readAmounts(params[side+"resources"], func(name string) (known, whole bool) {
		resource := s.Schema.Resources[name]
		return resource != nil, resource != nil && resource.Discrete
	})
	for _, part := range []struct {
		asset, key string
		ok, used   bool
	}{
		{"money", "money", money, b.Money > 0},
		{"property", "properties", properties, len(b.Properties) > 0},
		{"tokens", "tokens", tokens, len(b.Tokens) > 0},
		{"resources", "resources", resources, len(b.Resources) > 0},
	} {
		if !part.ok || part.used && !slices.Contains(r.assets, part.asset) {
			return b, errors.New("invalid_" + side + part.key)
		}
	}
	return b, nil
}

func readAmount(v any, whole bool) (float64, bool) {
	const largest = 1e15 // so that whole amounts add up exactly
	if v == nil {
		return 0, true
	}
	x, isNumber := value.Number(v)
	_, isBool := v.(bool)
	return x, isNumber && !isBool && x >= 0 && x <= largest && (!whole || value.Whole(x))
}

func readAmounts(v any, judge func(name string) (known, whole bool)) (map[string]float64, bool) {
	written, ok := v.(map[string]any)
	amounts := map[string]float64{}
	for name, n := range written {
		known, whole := judge(name)
		x, valid := readAmount(n, whole)
		if !known || !valid {
			return nil, false
		}
		if x > 0 {
			amounts[name] = x
		}
	}
	return amounts, ok || v == nil
}

// readIDs reads the ids of entities, each once. One id alone counts as a list of one.
func readIDs(s *state.State, v any) (ids []string, ok bool) {
	list, isList := v.([]any)
	if !isList && value.Truthy(v) {
		list = []any{v}
	}
	for _, item := range list {
		if s.Entity(value.Text(item)) == nil {
			return nil, false
		}
		ids = append(ids, value.Text(item))
	}
	slices.Sort(ids)
	return slices.Compact(ids), true
}

// spell returns the offer as agents and events have it.
func (o *offer) spell() map[string]any {
	data := map[string]any{"proposer": o.Proposer, "target": o.Target, "counter_depth": float64(o.Depth)}
	if o.Note != "" {
		data["note"] = o.Note
	}
	o.Give.spell(data, "give_")
	o.Want.spell(data, "want_")
	return data
}

func (b bundle) spell(data map[string]any, side string) {
	data[side+"money"], data[side+"properties"] = b.Money, value.List(b.Properties)
	for key, amounts := range map[string]map[string]float64{"tokens": b.Tokens, "resources": b.Resources} {
		plain := map[string]any{}
		for name, x := range amounts {
			plain[name] = x
		}
		if len(plain) > 0 {
			data[side+key] = plain
		}
	}
}
