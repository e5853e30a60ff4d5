package builtin

import (
	"math"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Products are wrapped in float64 so that no processor fuses them with the sums.

var resolutions = map[string]func(engine.Spec) engine.Resolution{
	"deterministic": func(engine.Spec) engine.Resolution {
		return func(*engine.Context) expr.Result { return certain(1) }
	},
	"deterministic_math": func(s engine.Spec) engine.Resolution {
		amount := s.Get("amount").Number(1)
		return func(c *engine.Context) expr.Result {
			result := certain(value.NumberOr(c.Params["amount"], amount))
			if c.Edition() > engine.FirstEdition {
				result.Details = map[string]any{"amount": result.Magnitude}
			}
			return result
		}
	},
	"skill_check":    skillCheck,
	"contest":        contest,
	"voting":         voting,
	"evidence_chain": evidenceChain,
	"order_book":     orderBook,
}

func certain(magnitude float64) expr.Result {
	return expr.Result{Success: true, Magnitude: magnitude, Degree: 1}
}

// graded returns a result with a raw degree of success, which is stored rounded.
func graded(success, partial bool, magnitude, degree float64, details map[string]any) expr.Result {
	degree = value.Round(degree, 3)
	details["success_degree"] = degree
	return expr.Result{
		Success: success, Partial: partial && !success, Magnitude: magnitude, Degree: degree, Details: details,
	}
}

// rolled makes a resolution of one roll and one stat of the actor's, from 0 to 1.
func rolled(property string, judge func(roll, stat float64) expr.Result) engine.Resolution {
	return func(c *engine.Context) expr.Result {
		stat := value.NumberOr(c.Actor.Get(property), 0.5)
		if stat > 1 {
			stat /= 100
		}
		result := judge(c.Rand.Float(), min(1, max(0, stat)))
		result.Secret = c.Actor.Type().Hides(property)
		return result
	}
}

func share(x, of float64) float64 { return min(1, x/max(of, 0.01)) }

func skillCheck(s engine.Spec) engine.Resolution {
	difficulty := s.Get("difficulty").Number(0.5)
	return rolled(s.Get("skill_property").Text("skill"), func(roll, stat float64) expr.Result {
		x := float64(0.5*roll) + float64(0.5*stat)
		d, margin := share(x, difficulty), math.Abs(x-difficulty)
		return graded(d >= 0.7, d >= 0.4, min(1, 2*margin), d,
			map[string]any{"roll": roll, "skill": stat, "total": x, "difficulty": difficulty, "margin": margin})
	})
}

func weighed(roll, stat float64) float64 { return float64(0.6*stat) + float64(0.4*roll) }

func voting(s engine.Spec) engine.Resolution {
	threshold := s.Get("threshold").Number(0.5)
	return rolled(s.Get("voting_property").Text("persuasion"), func(roll, stat float64) expr.Result {
		x := weighed(roll, stat)
		d, votes := share(x, threshold), math.Trunc(x*100)
		return graded(x > threshold, d >= 0.7, x, d,
			map[string]any{
				"vote_share": value.Round(x, 4), "votes_for": votes, "votes_against": 100 - votes, "total_votes": 100.0,
			})
	})
}

func evidenceChain(s engine.Spec) engine.Resolution {
	threshold := s.Get("proof_threshold").Number(0.5)
	return rolled(s.Get("evidence_property").Text("investigation"), func(roll, stat float64) expr.Result {
		x := weighed(roll, stat)
		d := share(x, threshold)
		return graded(x > threshold, d >= 0.6, math.Abs(x-threshold), d,
			map[string]any{"evidence_weight": value.Round(x, 4), "threshold": threshold, "margin": value.Round(x-threshold, 4)})
	})
}

func orderBook(s engine.Spec) engine.Resolution {
	s.Ignore("resource")
	return rolled(s.Get("price_property").Text("bargaining"), func(roll, stat float64) expr.Result {
		d := min(1, stat+float64(0.3*roll))
		return graded(d > 0.6, d > 0.3, d, d, map[string]any{
			"fill_rate": value.Round(d, 4), "price_offered": value.Round(stat, 4),
		})
	})
}

func contest(s engine.Spec) engine.Resolution {
	attack, defence := s.Get("attacker_property").Text("strength"), s.Get("defender_property").Text("defense")
	return func(c *engine.Context) expr.Result {
		if c.Target == nil {
			return certain(1)
		}
		roll := func(e *state.Entity, property string) float64 {
			return float64(100*c.Rand.Float()) + value.NumberOr(e.Get(property), 50)
		}
		a := roll(c.Actor, attack)
		b := roll(c.Target, defence)
		d, margin := a/max(a+b, 0.01), math.Abs(a-b)
		result := graded(d > 0.5, d >= 0.45, min(1, margin/100), d,
			map[string]any{"attacker_roll": a, "defender_roll": b, "margin": margin})
		result.Secret = c.Actor.Type().Hides(attack) || c.Target.Type().Hides(defence)
		return result
	}
}
