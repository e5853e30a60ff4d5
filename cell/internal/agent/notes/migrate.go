package notes

import (
	"context"

	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// partsFormat is the format of rows from which the parts of words are indexed. A node of an
// earlier one would leave those behind when it forgot a note.
const partsFormat = 2

// migrated is the place of the last note whose parts are known to be indexed, or allMigrated.
var migrated = raftstore.NewCounter("note.parts#")

const (
	allMigrated = 1 << 62
	migrateStep = 256 // notes in one transaction
)

// LoopMigrate indexes the parts of the words of earlier notes, once every node reads those. It runs on the leader.
func LoopMigrate(ctx context.Context, store *raftstore.Store) error {
	return wait.Loop(ctx, store, func() (next wait.Next, err error) {
		err = store.Update(ctx, func(tx *raftstore.Tx) error {
			if migrateSome(tx) {
				next = wait.Now
			}
			return nil
		})
		return next, err
	}, raftstore.FormatChanges())
}

func migrateSome(tx *raftstore.Tx) (more bool) {
	from := migrated.Get(tx, "")
	if from == allMigrated || tx.Format() < partsFormat {
		return false
	}
	to, seen := uint64(allMigrated), 0
	for n := range notes.Scan(tx, raftstore.Range{After: raftstore.Num(from)}) {
		counts, length, _ := countTerms(n.Text, true)
		for term, count := range counts {
			if !postings.Has(tx, termKey(n.Space, term).Num(n.Seq)) {
				n.post(tx, term, count, length)
			}
		}
		tx.Spare(len(n.Text) * 8) // about what its index weighs
		seen++
		if seen == migrateStep || tx.Full() {
			to = n.Seq
			break
		}
	}
	migrated.Add(tx, "", int64(to-from))
	return to != allMigrated
}
