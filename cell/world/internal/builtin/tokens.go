package builtin

import (
	"cmp"
	"maps"
	"math"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// onTokens makes an effect that changes how many an entity has of one kind of token.
// The kind is the field, and the count the value; or the kind is the value.
func onTokens(
	s engine.Spec, change func(c *engine.Context, e *state.Entity, kind string, count int) error,
) engine.Effect {
	field, argument := s.Get("field").Text(""), s.Argument()
	if field == "" && !s.Get("value").Present() {
		s.Get("field").Warn("Name the token in field.", "the effect names no token, so it does nothing")
	}
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		v := argument(c)
		named, _ := v.(string)
		if kind := cmp.Or(field, named); kind != "" {
			return change(c, e, kind, value.Count(v, 1))
		}
		return nil
	})
}

func grantToken(s engine.Spec) engine.Effect {
	return onTokens(s, func(c *engine.Context, e *state.Entity, kind string, count int) error {
		tokens := c.State.Tokens(e)
		total := math.Trunc(value.NumberOr(tokens[kind], 0)) + float64(count)
		tokens[kind] = total
		if _, err := c.State.Set(e, state.TokensProperty, tokens); err != nil {
			return err
		}
		c.Note(overTokens(e, map[string]any{"entity": e.ID(), "token_granted": kind, "count": count, "total": total}))
		tellOfTokens(c, e, "token_granted", " gains tokens.", map[string]any{"token": kind, "count": count, "total": total})
		return nil
	})
}

func consumeToken(s engine.Spec) engine.Effect {
	return onTokens(s, func(c *engine.Context, e *state.Entity, kind string, count int) error {
		tokens := c.State.Tokens(e)
		left := math.Trunc(value.NumberOr(tokens[kind], 0)) - float64(count)
		if left == 0 {
			delete(tokens, kind)
		} else if left > 0 {
			tokens[kind] = left
		}
		if _, err := c.State.Set(e, state.TokensProperty, tokens); err != nil {
			return err
		}
		c.Note(overTokens(e, map[string]any{"entity": e.ID(), "token_consumed": kind, "count": count, "ok": left >= 0}))
		tellOfTokens(c, e, "token_consumed", " tries to spend tokens.",
			map[string]any{"token": kind, "count": count, "ok": left >= 0})
		return nil
	})
}

// overTokens withholds what a change would tell of hidden tokens.
func overTokens(e *state.Entity, change map[string]any) map[string]any {
	return engine.Withhold(change, e, state.TokensProperty,
		"token", "token_granted", "token_consumed", "count", "total", "ok")
}

// tellOfTokens logs an event, which is its actor's alone if the tokens are hidden.
func tellOfTokens(c *engine.Context, e *state.Entity, eventType, verb string, data map[string]any) {
	if e.Type().Hides(state.TokensProperty) {
		data["visible_to"] = []any{e.ID()}
	}
	c.Tell(eventType, e, e.Name()+verb, overTokens(e, data))
}

// advanceTrack moves a marker, whatever the property's bounds. It goes round a ring if
// the effect's condition has the field ring_length.
func advanceTrack(s engine.Spec) engine.Effect {
	field, _ := s.Get("field").Field()
	argument, ring := s.Argument(), 0.0
	if condition := s.Get("condition"); condition.IsObject() && condition.Get("field").Text("") == "ring_length" {
		ring, _ = condition.Get("value").Value().(float64)
	}
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		delta, _ := value.Numeric(argument(c))
		if delta == 0 {
			return nil
		}
		from, isNumber := value.Numeric(e.Get(field))
		to := from + delta
		if !isNumber && value.Truthy(e.Get(field)) || !value.Finite(to) {
			return errNotNumber
		}
		if ring > 0 && value.Whole(ring) {
			to = value.Mod(to, ring)
		}
		c.State.SetNumber(e, field, to)
		change := map[string]any{"field": field, "old": from, "new": to, "delta": delta}
		data := maps.Clone(engine.Withhold(change, e, field, "old", "new", "delta"))
		change["entity"] = e.ID()
		c.Note(change)
		c.Tell("track_advanced", e, e.Name()+" moves along "+field+".", data)
		return nil
	})
}
