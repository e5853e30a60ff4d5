package people

import (
	"math"
	"time"
)

// A budget bounds the wrong codes of one source. Three codes in a million are right at
// any time, so the chance of a guesser is that times their guesses.
type budget struct {
	inARow uint32        // wrong codes that lock for lockTime
	burst  int64         // wrong codes that it has room for
	refill time.Duration // how long it takes to regain room for one
}

// These keep a year's guessing under a chance of 0.1%: that of strangers at all of a cell's
// people, and that of whoever has stolen a person's seat.
var (
	loginBudget = budget{inARow: 5, burst: 10, refill: 96 * time.Hour}
	// A hold takes three wrong codes, so a seat has room for more.
	seatedBudget = budget{inARow: 10, burst: 20, refill: 96 * time.Hour}
	// A login with no device key is charged to this one too, whoever it is for.
	strangersBudget = budget{inARow: math.MaxUint32, burst: 80, refill: 36 * time.Hour}
)

func (g *Guesses) locked(now time.Time) bool { return now.UnixNano() < g.GetLockedUntil() }

// charge counts a wrong code.
func (g *Guesses) charge(b budget, now time.Time) {
	g.WholeAt = max(g.WholeAt, now.UnixNano()) + int64(b.refill)
	g.LockedUntil = g.WholeAt - (b.burst-1)*int64(b.refill) // when it next has room for one
	g.Wrong++
	if g.Wrong >= b.inARow {
		g.Wrong = 0
		g.LockedUntil = max(g.LockedUntil, now.Add(lockTime).UnixNano())
	}
}

// pass notes a right code. That gives no guess back, since it may be the person's
// and the wrong ones a stranger's.
func (g *Guesses) pass() { g.Wrong = 0 }
