package gateway

import (
	"sync/atomic"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// An overloadGate closes one door of this node for as long as the kernel asks, with a
// RetryInfo on a 429. The calls that it turns away cost the leader nothing.
type overloadGate struct{ closed atomic.Pointer[overload] }

type overload struct {
	until time.Time
	why   error
}

// check returns why the door is closed, or nil.
func (g *overloadGate) check(now time.Time) error {
	if c := g.closed.Load(); c != nil && now.Before(c.until) {
		return c.why
	}
	return nil
}

// observe closes the door if a call's error says to, and returns what to tell its caller.
func (g *overloadGate) observe(err error, now time.Time) error {
	pause := advisedPause(err)
	if pause == 0 {
		return err
	}
	err = status.Error(codes.ResourceExhausted, status.Convert(err).Message())
	if g.check(now) == nil { // answers to calls from before it closed do not keep it so
		g.closed.Store(&overload{now.Add(pause), err})
	}
	return err
}

func advisedPause(err error) time.Duration {
	if status.Code(err) == codes.ResourceExhausted {
		for _, detail := range status.Convert(err).Details() {
			if retry, ok := detail.(*errdetails.RetryInfo); ok {
				return retry.RetryDelay.AsDuration()
			}
		}
	}
	return 0
}
