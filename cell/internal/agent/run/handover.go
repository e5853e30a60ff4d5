package run

import (
	"sync"
	"sync/atomic"
)

// A handover lets the transaction that files a run also begin its first call, which spares a commit. It keeps that
// call's effect for the driver that the leader's loop will start. If the lead is lost first, so is the effect, and
// the next leader finds what it would if a driver had been cut off.
type handover struct {
	effects sync.Map     // effect, by the name that its run's job has
	inHand  atomic.Int32 // runs that have a driver, or an effect that waits for one
}

// hasRoom reports whether a driver would start at once. A call that has been begun must not wait in a lane.
func (h *handover) hasRoom() bool { return h.inHand.Load() < runsAtOnce/2 }

func (h *handover) put(name string, e effect) {
	h.inHand.Add(1)
	h.effects.Store(name, e)
}

// take returns nil unless the effect is kept, and then only once.
func (h *handover) take(name string) effect {
	e, kept := h.effects.LoadAndDelete(name)
	if !kept {
		return nil
	}
	h.inHand.Add(-1)
	return e.(effect)
}

// clear forgets the effects of a lead that has ended.
func (h *handover) clear() {
	for name := range h.effects.Range {
		h.take(name.(string))
	}
}
