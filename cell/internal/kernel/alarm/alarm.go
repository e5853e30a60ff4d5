// Package alarm wakes the leader when a row of the store falls due. It sleeps
// until the earliest, so rows that are not due cost nothing.
package alarm

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

const (
	batch = 128 // rows fired in one transaction

	// settle lets one look at the index serve a burst of changes.
	settle = 20 * time.Millisecond
	// longestSleep bounds how late an alarm is after the clock is set forward.
	longestSleep = time.Minute
)

type row interface {
	proto.Message
	comparable
}

// A Clock orders the rows of a table by when they are due.
type Clock[M row] struct {
	changes raftstore.Topic
	index   *raftstore.Index[M]
	due     func(M) (at int64, place uint64)
}

// New declares a clock, as an index of the given name. due gives a row's time in
// Unix nanoseconds, or 0 for never, and a number that no other row has.
//
// A row must be written with a time no earlier than its transaction's: the loop
// never looks behind the last row that it fired.
func New[M row](table *raftstore.Table[M], name string, due func(M) (at int64, place uint64)) *Clock[M] {
	return &Clock[M]{changes: table.All(), due: due, index: table.Index(name, func(row M) raftstore.Key {
		at, place := due(row)
		if at == 0 {
			return ""
		}
		return raftstore.Num(uint64(at)).Num(place)
	})}
}

// Await returns the earliest rows once they are due. It reads no row earlier than from.
func (c *Clock[M]) Await(ctx context.Context, store *raftstore.Store, from int64) (rows []M, err error) {
	err = wait.Loop(ctx, store, func() (wait.Next, error) {
		sleep := longestSleep
		err := store.Peek(func(tx *raftstore.Tx) error {
			var next int64
			rows, next = c.scan(tx, from, batch)
			if next != 0 {
				sleep = min(sleep, time.Duration(next-tx.Now().UnixNano()))
			}
			return nil
		})
		if len(rows) > 0 {
			return wait.Done, err
		}
		return wait.Next{At: time.Now().Add(sleep), Settle: min(sleep, settle)}, err
	}, c.changes)
	return rows, err
}

// scan returns at most so many rows that are due, or else when the next will be.
func (c *Clock[M]) scan(tx *raftstore.Tx, from int64, most int) (rows []M, next int64) {
	for row := range c.index.Scan(tx, raftstore.Range{After: raftstore.Num(uint64(from))}) {
		if at, _ := c.due(row); at > tx.Now().UnixNano() {
			return rows, at
		}
		rows = append(rows, row)
		if len(rows) == most {
			break
		}
	}
	return rows, 0
}

// Loop passes each row to fire when it is due, in an update in which fire must
// give it a later time or none. So each fires exactly once, whatever fails.
//
// If fire fails, its writes are dropped and giveUp has the row instead, so that
// one bad row does not stop the clock. Loop runs on the leader.
func (c *Clock[M]) Loop(
	ctx context.Context, store *raftstore.Store, fire func(*raftstore.Tx, M) error,
	giveUp func(*raftstore.Tx, M, error) error,
) error {
	var from int64
	take := func(most int, handle func(*raftstore.Tx, M) error) (failed M, err error) {
		reached := from
		err = store.Update(ctx, func(tx *raftstore.Tx) error {
			// Each is read afresh, since firing one may change another.
			for range most {
				rows, _ := c.scan(tx, reached, 1)
				if len(rows) == 0 || tx.Full() {
					break
				}
				reached, _ = c.due(rows[0])
				if err := handle(tx, rows[0]); err != nil {
					failed = rows[0]
					return err
				}
			}
			return nil
		})
		if err == nil {
			from = reached
		}
		return failed, err
	}
	for {
		due, err := c.Await(ctx, store, from)
		if err != nil {
			return err
		}
		if _, err := take(len(due), fire); err == nil {
			continue
		}
		for range due {
			var none M
			failed, err := take(1, fire)
			if cause := err; failed != none {
				_, place := c.due(failed)
				_, err = take(1, func(tx *raftstore.Tx, row M) error {
					if _, first := c.due(row); first != place {
						return nil // it was dealt with meanwhile
					}
					return giveUp(tx, row, cause)
				})
			}
			if err != nil {
				return err
			}
		}
	}
}
