package record

import (
	"path"
	"sort"
	"sync"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// recentFacts is how many notices a node keeps, so that all its feeds read each fact once between them.
const recentFacts = 4096

// A scopedNotice is shared, and never changed.
type scopedNotice struct {
	*cellwardv1.Notice
	scope string
}

// recent is the notices of the latest facts that any feed has read.
type recent struct {
	mu      sync.Mutex
	after   uint64 // notices has every fact from the one after this
	notices []scopedNotice
}

// read returns the notices of a batch of the facts in tx that come after one.
func (r *recent) read(tx *raftstore.Tx, after uint64) []scopedNotice {
	size := Size(tx)
	if after+recentFacts < size { // it is catching up, and would push out what the others want
		return scanNotices(tx, after)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	end := r.after
	if len(r.notices) > 0 {
		end = r.notices[len(r.notices)-1].Seq
	}
	switch {
	case after < r.after:
		return scanNotices(tx, after)
	case after > end:
		r.after, r.notices, end = after, nil, after
	}
	if after == end && end < size {
		r.notices = append(r.notices, scanNotices(tx, end)...)
	}
	wanted := r.notices[r.place(after):r.place(max(after, size))]
	if extra := len(r.notices) - recentFacts; extra > 0 {
		r.after, r.notices = r.notices[extra-1].Seq, r.notices[extra:]
	}
	return wanted
}

// place returns that of the first notice after a fact.
func (r *recent) place(after uint64) int {
	return sort.Search(len(r.notices), func(i int) bool { return r.notices[i].Seq > after })
}

func scanNotices(tx *raftstore.Tx, after uint64) (notices []scopedNotice) {
	for e := range entries.Scan(tx, raftstore.Range{After: raftstore.Num(after)}) {
		n := &cellwardv1.Notice{Seq: e.Seq, Kind: e.Kind, Id: path.Base(e.Ref), Ref: e.Ref}
		notices = append(notices, scopedNotice{n, e.Scope})
		if len(notices) == feedBatch {
			break
		}
	}
	return notices
}
