package people

import (
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
)

func TestALinkLapsesAndDoesNotOutliveARestore(t *testing.T) {
	cell, lapses := &identity.Cell{Epoch: 1}, time.Now()
	seat, before := &Seat{Id: epochPrefix(cell) + "a", LinkExpiresAt: lapses.UnixNano()}, lapses.Add(-time.Second)
	if !seat.linkStands(cell, before) {
		t.Error("it lapsed early")
	}
	if seat.linkStands(cell, lapses) {
		t.Error("it did not lapse")
	}
	if seat.linkStands(&identity.Cell{Epoch: 2}, before) {
		t.Error("it stands in a later epoch")
	}
}
