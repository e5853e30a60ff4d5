package policy

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
)

// A Replay weighs past calls, oldest first, as if some policies had been in force and every hold had had its Yes.
type Replay struct {
	set     Set
	now     time.Time
	windows map[[2]string]*window
}

type window struct {
	total   decimal.Decimal
	charges []pastCharge
}

type pastCharge struct {
	amount  decimal.Decimal
	expires time.Time
}

// Replay begins one, with nothing used of any limit.
func (s Set) Replay() *Replay { return &Replay{set: s, windows: make(map[[2]string]*window)} }

// Weigh returns the verdict that a call would have had. counts is false of one that is known not to have run.
func (r *Replay) Weigh(call Call, at time.Time, counts bool) Verdict {
	r.now = at
	v := r.set.weigh(call, at, r)
	for _, f := range v.findings {
		if f.charges && counts && v.Class != hold.Forbidden {
			w := r.window(f.counter, f.group)
			w.total = w.total.Add(f.amount)
			w.charges = append(w.charges, pastCharge{f.amount, at.Add(time.Duration(f.Limit.Per))})
		}
	}
	return v
}

func (r *Replay) window(counter, group string) *window {
	key := [2]string{counter, group}
	if r.windows[key] == nil {
		r.windows[key] = new(window)
	}
	return r.windows[key]
}

func (r *Replay) used(counter, group string) decimal.Decimal {
	w := r.window(counter, group)
	for len(w.charges) > 0 && !w.charges[0].expires.After(r.now) {
		w.total, w.charges = w.total.Sub(w.charges[0].amount), w.charges[1:]
	}
	return w.total
}

func (*Replay) has(string, string) bool { return false }
