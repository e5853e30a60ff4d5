package gateway

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A ceiling gives each caller a bucket of knocks. A nil ceiling allows all.
type ceiling struct {
	rate int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

func newCeiling(perSecond int) *ceiling {
	if perSecond <= 0 {
		return nil
	}
	return &ceiling{rate: perSecond, buckets: make(map[string]*rate.Limiter)}
}

func (c *ceiling) allow(caller string, now time.Time) bool {
	if c == nil {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	bucket := c.buckets[caller]
	if bucket == nil {
		if len(c.buckets) >= callersKept {
			c.forget(now)
		}
		bucket = rate.NewLimiter(rate.Limit(c.rate), burstSeconds*c.rate)
		c.buckets[caller] = bucket
	}
	return bucket.AllowN(now, 1)
}

// forget drops the buckets that are full, which is as good as having none. If
// that frees too few, a crowd is knocking, and all start afresh.
func (c *ceiling) forget(now time.Time) {
	maps.DeleteFunc(c.buckets, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
	if len(c.buckets) > callersKept/2 {
		clear(c.buckets)
	}
}
