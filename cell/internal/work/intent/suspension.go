package intent

import (
	"time"

	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/raftstore"
)

// suspendedRecheck is how long a postponed intention waits, if Resume does not reach it first.
const suspendedRecheck = time.Hour

func (in *Intention) ownerIsSuspended(tx *raftstore.Tx) bool {
	return in.Kind == Human && people.Suspended(tx, in.DeclaredBy)
}

// postpone has the clock look at an intention again later. It keeps its slot and its markers.
func (in *Intention) postpone(tx *raftstore.Tx) {
	in.WakeAt = tx.Now().Add(suspendedRecheck).UnixNano()
	intentions.Put(tx, in)
}

// Resume wakes a batch of the intentions that were postponed while a person was suspended.
func (*Service) Resume(tx *raftstore.Tx, person string) {
	resumed := 0
	for in := range owned(tx, person, Standing) {
		if in.WakeAt == 0 || in.WakeAt == in.Slot {
			continue
		}
		in.save(tx)
		resumed++
		if resumed == restBatch {
			return
		}
	}
}
