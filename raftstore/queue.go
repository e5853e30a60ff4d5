package raftstore

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"time"

	"google.golang.org/protobuf/proto"
)

// A Queue holds durable work in lanes, each first in, first out. Items are
// numbered from one, in the order of their commits, and no number is reused. So
// a consumer remembers the last number that it saw and never reads over the
// items that it has removed.
type Queue[M proto.Message] struct {
	prefix string
	pushed *Counter
}

// NewQueue declares a queue. The name follows the rule of [NewTable].
func NewQueue[M proto.Message](name string) *Queue[M] {
	return &Queue[M]{prefix: declare(name), pushed: NewCounter(name + "#")}
}

// Push adds an item to the end of a lane and returns its number.
func (q *Queue[M]) Push(tx *Tx, lane Key, item M) uint64 {
	n := q.pushed.Add(tx, "", 1)
	putRow(tx, q.key(lane, n), item)
	return n
}

// Remove takes item n out of a lane, if it is there.
func (q *Queue[M]) Remove(tx *Tx, lane Key, n uint64) { tx.delete(q.key(lane, n)) }

// Drained reports whether a queue of one lane, whose items are taken in order, is empty.
func (q *Queue[M]) Drained(tx *Tx, lane Key) bool {
	return tx.read(q.key(lane, q.pushed.Get(tx, "")), func([]byte) error { return nil }) != nil
}

// Scan yields a lane's items that come after number after.
func (q *Queue[M]) Scan(tx *Tx, lane Key, after uint64) iter.Seq2[uint64, M] {
	return func(yield func(uint64, M) bool) {
		stored := tx.scan(q.prefix, Range{Prefix: lane, After: lane.Num(after)})
		for key, item := range decodeRows[M](tx, stored) {
			if !yield(itemNumber(key), item) {
				return
			}
		}
	}
}

func itemNumber(key string) uint64 { return binary.BigEndian.Uint64([]byte(key[len(key)-8:])) }

// All is the topic of every lane of the queue.
func (q *Queue[M]) All() Topic { return Topic(q.prefix) }

func (q *Queue[M]) key(lane Key, n uint64) string { return q.prefix + string(lane.Num(n)) }

// Work passes each committed item of a lane to handle, in order, in an update
// that also removes the item. So each item takes effect exactly once, whatever
// fails. Work does not wait for one update to commit before it runs the next.
//
// If handle fails, its writes are dropped and giveUp has the item instead, so
// that one bad item does not block the lane. Work returns when ctx or the present
// leadership ends, or when giveUp fails too, which leaves the item where it is.
func (q *Queue[M]) Work(
	ctx context.Context, s *Store, lane Key, handle func(*Tx, M) error, giveUp func(*Tx, M, error) error,
) error {
	ctx, cancel, err := s.Lead(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	term, err := s.termOf(ctx)
	if err != nil {
		return err
	}
	pushes := s.Watch(q.All())
	defer pushes.Close()

	for last := uint64(0); ; {
		numbers, err := q.numbers(s, lane, last)
		if err != nil {
			return err
		}
		for rest := numbers; len(rest) > 0; {
			last = rest[len(rest)-1]
			if rest, err = q.turn(ctx, term, lane, rest, handle, giveUp); err != nil {
				return err
			}
		}
		if len(numbers) == workBatch {
			continue
		}
		if err := pushes.Wait(ctx); err != nil {
			return err
		}
	}
}

const workBatch = 256

// turn takes as many of the items as it has time for, and returns the rest.
func (q *Queue[M]) turn(
	ctx context.Context, t *term, lane Key, numbers []uint64, handle func(*Tx, M) error, giveUp func(*Tx, M, error) error,
) ([]uint64, error) {
	if err := t.lockWithRoom(ctx, t.mu.Lock); err != nil {
		return nil, err
	}
	defer t.mu.Unlock()
	for began := time.Now(); ; {
		ran, err := t.run(q.take(lane, numbers[0], handle))
		if cause := err; ran != nil && cause != nil {
			_, err = t.run(q.take(lane, numbers[0], func(tx *Tx, item M) error { return giveUp(tx, item, cause) }))
		}
		numbers = numbers[1:]
		if err != nil || len(numbers) == 0 || ran.size >= entryBytes || time.Since(began) > workTurn {
			return numbers, err
		}
	}
}

func (q *Queue[M]) numbers(s *Store, lane Key, after uint64) (numbers []uint64, err error) {
	err = s.Peek(func(tx *Tx) error {
		for key := range tx.scan(q.prefix, Range{Prefix: lane, After: lane.Num(after)}) {
			numbers = append(numbers, itemNumber(key))
			if len(numbers) == workBatch {
				break
			}
		}
		return nil
	})
	return numbers, err
}

// take returns the update that handles and removes item n, unless a write in
// flight has removed it already.
func (q *Queue[M]) take(lane Key, n uint64, handle func(*Tx, M) error) func(*Tx) error {
	return func(tx *Tx) error {
		var item M
		err := tx.read(q.key(lane, n), func(b []byte) (err error) {
			item, err = decodeRow[M](b)
			return err
		})
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		q.Remove(tx, lane, n)
		return handle(tx, item)
	}
}
