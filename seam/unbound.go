package seam

import "context"

// Unbound returns a Host with no port, and so no Addr, for a cell that runs in memory.
// Its links are stopped from the start.
func Unbound() *Host {
	h := &Host{timing: defaultTiming, close: func() error { return nil }}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.cancel()
	return h
}
