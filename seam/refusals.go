package seam

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A refusalFilter keeps anyone who can reach the port from filling the record.
type refusalFilter struct {
	mu       sync.Mutex
	reported map[Refusal]time.Time // without Remote, whose port changes at each dial
	// A flood from outside must not hide what our own dials find.
	inbound, dialled *rate.Limiter
}

func newRefusalFilter() *refusalFilter {
	return &refusalFilter{
		reported: map[Refusal]time.Time{},
		inbound:  rate.NewLimiter(rate.Every(refusalEvery), refusalBurst),
		dialled:  rate.NewLimiter(rate.Every(refusalEvery), refusalBurst),
	}
}

func (f *refusalFilter) allow(r Refusal, now time.Time) bool {
	r.Remote = ""
	limiter := f.inbound
	if r.Dialled {
		limiter = f.dialled
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.reported, func(_ Refusal, at time.Time) bool { return now.Sub(at) >= refusalQuiet })
	if _, repeat := f.reported[r]; repeat || !limiter.AllowN(now, 1) {
		return false
	}
	f.reported[r] = now
	return true
}
