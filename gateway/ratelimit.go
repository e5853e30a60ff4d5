package gateway

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A rateLimiter gives each caller a bucket of requests. A nil one allows all.
type rateLimiter struct {
	rate int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

func newRateLimiter(perSecond int) *rateLimiter {
	if perSecond <= 0 {
		return nil
	}
	return &rateLimiter{rate: perSecond, buckets: make(map[string]*rate.Limiter)}
}

func (l *rateLimiter) allow(caller string, now time.Time) bool {
	if l == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[caller]
	if bucket == nil {
		if len(l.buckets) >= callersKept {
			l.forget(now)
		}
		bucket = rate.NewLimiter(rate.Limit(l.rate), burstSeconds*l.rate)
		l.buckets[caller] = bucket
	}
	return bucket.AllowN(now, 1)
}

// forget drops the buckets that are full, which is as good as having none. If
// that frees too few, a crowd is calling, and all start afresh.
func (l *rateLimiter) forget(now time.Time) {
	maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
	if len(l.buckets) > callersKept/2 {
		clear(l.buckets)
	}
}
