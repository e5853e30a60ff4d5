package builtin

import (
	"math"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A ballot is the params of vote_threshold.
type ballot struct {
	property          string
	threshold         float64 // in per cent
	leastVotes        int
	tieGoesOn         bool
	tieBreak, tieProp string
}

var tieBreaks = []string{"highest_property", "random", "first_alphabetical"}

func voteThreshold(p engine.Spec) populationTest {
	b := &ballot{
		property:   propertyAt(p, "vote_property", "votes_received"),
		threshold:  p.Get("threshold_pct").Number(50),
		leastVotes: p.Get("min_total_votes").Int(1),
		tieBreak:   p.Get("tie_break").Keyword(""),
		tieProp:    propertyAt(p, "tie_break_property", ""),
	}
	b.tieGoesOn = p.Get("require_unique_max").Bool(false) && b.tieBreak == ""
	if b.tieBreak != "" && !slices.Contains(tieBreaks, b.tieBreak) {
		p.Get("tie_break").Doubt("tie break", b.tieBreak, tieBreaks)
	}
	return b.count
}

func (b *ballot) count(_ *engine.Context, _, living []*state.Entity) *engine.Ending {
	total, top := 0.0, math.Inf(-1)
	for _, e := range living {
		total, top = total+e.Number(b.property), max(top, e.Number(b.property))
	}
	if total < float64(b.leastVotes) || total == 0 || top/total*100 <= b.threshold {
		return nil
	}
	leaders := where(living, func(e *state.Entity) bool { return e.Number(b.property) == top })
	if len(leaders) > 1 && b.tieGoesOn {
		return nil
	}
	return &engine.Ending{Settle: func(c *engine.Context) *engine.Ending { return b.declare(c, leaders, top) }}
}

func (b *ballot) declare(c *engine.Context, leaders []*state.Entity, votes float64) *engine.Ending {
	end := &engine.Ending{Winner: leaders[0], Data: map[string]any{}}
	if !leaders[0].Type().Hides(b.property) {
		end.Data["winner_votes"] = votes
	}
	if len(leaders) == 1 {
		return end
	}
	end.Winner = b.breakTie(c, leaders)
	if end.Winner == nil {
		end.Data["tied"], end.Data["tied_ids"] = true, value.List(state.IDs(leaders))
	} else {
		end.Data["tie_broken_by"] = b.tieBreak
	}
	return end
}

// breakTie returns nil if the tie stands.
func (b *ballot) breakTie(c *engine.Context, leaders []*state.Entity) *state.Entity {
	switch {
	case b.tieBreak == "highest_property" && b.tieProp != "":
		return highest(leaders, b.tieProp).Winner
	case b.tieBreak == "random":
		return leaders[c.Rand.Index(len(leaders))]
	case b.tieBreak == "first_alphabetical":
		return slices.MinFunc(leaders, func(x, y *state.Entity) int {
			return strings.Compare(strings.ToLower(x.Name()), strings.ToLower(y.Name()))
		})
	}
	return nil
}
