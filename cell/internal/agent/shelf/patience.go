package shelf

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/cellward/cellward/cell/internal/client/mcp"
)

// A patience sees a server through failures that pass, so that its tools stay on offer.
type patience struct {
	since time.Time // of the first in a row
	pause time.Duration
}

// outlasts waits for as long as a busy server asks, or else with backoff, and reports whether to try
// again. It does not if the failure is of another kind, or has gone on for too long.
func (p *patience) outlasts(ctx context.Context, failure error) bool {
	busy, ok := errors.AsType[*mcp.BusyError](failure)
	if !ok {
		*p = patience{}
		return false
	}
	if p.since.IsZero() {
		*p = patience{since: time.Now(), pause: busyPause}
	}
	if time.Since(p.since) > busyPatience {
		return false
	}
	wait := max(min(busy.RetryAfter, longestAskedWait), p.pause)
	p.pause = min(2*p.pause, longestRetry)
	select {
	case <-time.After(wait + rand.N(wait/4)):
		return true
	case <-ctx.Done():
		return false
	}
}
