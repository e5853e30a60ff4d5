package auction

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/exact"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// bid takes a sealed or an English bid, which then waits for the close.
func (a *auction) bid(c *engine.Context, l *lot, offered any) expr.Result {
	amount, isNumber := value.Number(offered)
	_, isBool := offered.(bool)
	switch {
	case !isNumber || isBool || amount < 0:
		return lost("no_bid")
	case amount < a.reserve:
		return lost("below_reserve")
	case a.kind == english && !a.beats(l, amount):
		return lost("too_low")
	}
	b := bid{c.Pending(), amount}
	if err := c.Rehearse(b.Pending, amount); err != nil {
		return engine.Rejected(expr.Result{}, err)
	}
	c.State.Meter.Spend(len(l.Bids))
	if i := slices.IndexFunc(l.Bids, func(other bid) bool { return other.Actor == b.Actor }); i >= 0 {
		earlier := l.Bids[i]
		l.Bids = slices.Delete(l.Bids, i, i+1)
		c.State.Grow(-earlier.Size()) // the new bid takes its place, and has the only outcome
	}
	l.Bids, l.Raised = append(l.Bids, b), c.State.Round
	c.State.Grow(b.Size())
	return expr.Result{Pending: true, Success: true, Degree: 1}
}

func (a *auction) highBid(l *lot) float64 {
	if len(l.Bids) == 0 {
		return a.opening
	}
	return l.Bids[len(l.Bids)-1].Amount
}

func (a *auction) beats(l *lot, amount float64) bool {
	over := exact.Of(amount).Sub(exact.Of(a.highBid(l)))
	return over.Sign() > 0 && (len(l.Bids) == 0 || over.Cmp(exact.Of(a.increment)) >= 0)
}

// ClosePhase opens the sealed bids.
func (a *auction) ClosePhase(c *engine.Context) {
	if a.sealed() {
		a.closeLots(c, func(*lot) bool { return true })
	}
}

// CloseRound ends an English auction in which a whole round has passed with no bid, or whose time is up.
func (a *auction) CloseRound(c *engine.Context) {
	quietSince := c.State.Round
	if c.Continuous() { // where a tick comes at the start of its round
		quietSince--
	}
	if a.kind == english {
		a.closeLots(c, func(l *lot) bool { return l.Raised < quietSince || c.LastRound() })
	}
}

func (a *auction) closeLots(c *engine.Context, due func(*lot) bool) {
	if !c.State.Meter.Spend(limits.EffectCost * len(a.Lots)) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(a.Lots)) {
		if l := a.Lots[key]; len(l.Bids) > 0 && due(l) {
			a.close(c, key)
		}
	}
}

// close sells a lot to the highest bidder that can still pay, the earliest on a tie.
func (a *auction) close(c *engine.Context, key string) {
	l := a.Lots[key]
	bids := l.Bids
	l.Bids = nil
	var ranked []int // of the bids that are still good
	for i, b := range bids {
		c.State.Grow(-b.Size())
		if c.State.Meter.Spend(limits.EventCost) && c.Rehearse(b.Pending, b.Amount) == nil {
			ranked = append(ranked, i)
		}
	}
	slices.SortStableFunc(ranked, func(i, j int) int { return cmp.Compare(bids[j].Amount, bids[i].Amount) })

	winner, made := -1, sale{}
	if len(ranked) > 0 {
		winner = ranked[0]
		made = sale{bids[winner].Actor, a.price(bids, ranked), c.State.Round}
		if !c.Conclude(bids[winner].Pending, made.result(true)) {
			made = sale{}
		}
	}
	for i, b := range bids {
		if i != winner {
			c.Conclude(b.Pending, made.result(false))
		}
	}
	a.announce(c, key, made)
}

func (a *auction) price(bids []bid, ranked []int) float64 {
	switch {
	case a.kind != sealedSecond:
		return bids[ranked[0]].Amount
	case len(ranked) > 1:
		return bids[ranked[1]].Amount
	}
	return a.reserve
}

// result returns what a sale comes to for its winner, or for another bidder.
func (s sale) result(won bool) expr.Result {
	r := expr.Result{Details: map[string]any{"winner_id": value.OrNull(s.Winner), "price": s.Price}}
	if won {
		r.Success, r.Magnitude, r.Degree = true, s.Price, 1
	}
	return r
}

func (a *auction) announce(c *engine.Context, key string, made sale) {
	data, narrative := map[string]any{"auction_id": a.id, "winner_id": nil, "price": nil}, "The lot is not sold."
	if made.Winner != "" {
		l := a.Lots[key]
		l.Sold, l.Last = l.Sold+1, made
		data["winner_id"], data["price"] = made.Winner, made.Price
		narrative = "The lot goes to " + made.Winner + " for " + value.Text(made.Price) + "."
	}
	c.Emit(event.Event{Type: "auction_closed", ActorID: made.Winner, TargetID: key, Data: data, Narrative: narrative})
}

// asking returns a Dutch auction's price, which falls with each round since the last sale.
func (a *auction) asking(c *engine.Context, l *lot) float64 {
	rounds := exact.Of(float64(max(0, c.State.Round-l.Last.Round-1)))
	return max(a.reserve, exact.Of(a.start).Sub(exact.Of(a.decrement).Mul(rounds)).Float())
}

// take sells a Dutch lot to the first who accepts its price in a round.
func (a *auction) take(c *engine.Context, key string, offered any, accepts bool) expr.Result {
	l := a.Lots[key]
	price := a.asking(c, l)
	if said, ok := c.Params["accept"]; ok {
		accepts = value.Truthy(said)
	} else if amount, isNumber := value.Number(offered); isNumber {
		accepts = amount >= price
	}
	switch {
	case l.Last.Winner != "" && l.Last.Round == c.State.Round:
		return lost("already_sold")
	case !accepts && offered != "accept":
		return lost("not_accepted")
	}
	made := sale{c.Actor.ID(), price, c.State.Round}
	if !c.Conclude(c.Pending(), made.result(true)) {
		return expr.Result{Pending: true} // it has had its outcome
	}
	a.announce(c, key, made)
	return expr.Result{Pending: true, Success: true, Degree: 1}
}
