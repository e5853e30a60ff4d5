package raftstore

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
)

func TestOnlyAFollowerThatNoCommitWaitsForRests(t *testing.T) {
	const committed = 100
	for name, c := range map[string]struct {
		sent span
		want time.Duration
	}{
		"its answer commits an entry":  {span{committed, committed + 1}, 0},
		"others have answered first":   {span{committed, committed}, spareRest},
		"it is catching up":            {span{1, batchEntries}, 0},
		"it was told only of a commit": {span{1, 0}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			var entries []*raft.Log
			for index := c.sent.first; index <= c.sent.last; index++ {
				entries = append(entries, &raft.Log{Index: index})
			}
			began := time.Now()
			trans := &transport{committed: func() uint64 { return committed }}
			trans.restIfSpare(entries)
			if rested := time.Since(began); rested != c.want {
				t.Errorf("%s: it rested for %s, want %s", name, rested, c.want)
			}
		})
	}
}
