package inspect

import (
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

func TestTheRecordIsCheckedEachHourInWhichItHasGrown(t *testing.T) {
	now := time.Now()
	ago := func(d time.Duration) int64 { return now.Add(-d).UnixNano() }
	standing := &intent.Intention{DeclaredAt: ago(2 * time.Hour)}
	for name, c := range map[string]struct {
		last       *Audit
		compliance *intent.Intention
		first      uint64
	}{
		"in a new cell":    {&Audit{}, &intent.Intention{DeclaredAt: ago(time.Minute)}, 0},
		"never checked":    {&Audit{}, standing, 1},
		"grown":            {&Audit{Sound: 40, Size: 41, At: ago(time.Hour)}, standing, 41},
		"grown, too soon":  {&Audit{Sound: 40, Size: 41, At: ago(time.Minute)}, standing, 0},
		"idle":             {&Audit{Sound: 49, Size: 50, At: ago(9 * time.Hour)}, standing, 0},
		"rested":           {&Audit{}, nil, 0},
		"rested and asked": {&Audit{Sound: 49, Size: 50, At: ago(0), Ask: 7}, nil, 1},
	} {
		if got := c.last.due(now, 50, c.compliance); got != c.first {
			t.Errorf("%s: it begins at %d, and not %d", name, got, c.first)
		}
	}
}

func TestACheckStopsAtTheBatchThatHasAFault(t *testing.T) {
	k := &inspector{Env: &kernel.Env{Store: storetest.Open(t)}}
	storetest.Update(t, k.Store, func(tx *raftstore.Tx) (err error) {
		for i := 0; i < 1200 && err == nil; i++ {
			err = record.Append(tx, record.Fact{Kind: "note.kept"})
		}
		return err
	})
	if sound, fault, err := k.check(t.Context(), 1, 1200); sound != 1200 || fault != "" || err != nil {
		t.Errorf("sound through %d: %q, %v", sound, fault, err)
	}
	if sound, fault, err := k.check(t.Context(), 1,
		1201); sound != 1000 || !strings.Contains(fault, "fact 1201 cannot be read") || err != nil {
		t.Errorf("sound through %d: %q, %v", sound, fault, err)
	}
}
