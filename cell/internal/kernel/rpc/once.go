package rpc

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/cellward/cellward/raftstore"
)

// Receipts are filed by day and looked for under today and yesterday. So each
// lasts at least 24 hours, and the old ones need no index to be found.
var receipts = raftstore.NewTable("once", func(r *Receipt) raftstore.Key { return receiptKey(r.Day, r.Key) })

const (
	day        = 24 * time.Hour
	hashBytes  = 16
	sweepBatch = 1000
)

func receiptKey(day uint64, key []byte) raftstore.Key { return raftstore.Num(day) + raftstore.Key(key) }

func dayOf(t time.Time) uint64 { return uint64(t.Unix() / int64(day/time.Second)) }

// Once runs effect unless this call's key has been used before, and keeps its
// result with the key, in the same transaction. A repeat gets that result.
func (c *Call) Once(tx *raftstore.Tx, effect func() (string, error)) (result string, err error) {
	if c.Key == "" || len(c.Digest) < hashBytes {
		return "", errors.New("a call with an effect has no idempotency key")
	}
	sum := sha256.Sum256([]byte(c.Caller() + "\x00" + c.Key))
	key, digest, today := sum[:hashBytes], c.Digest[:hashBytes], dayOf(tx.Now())
	for _, day := range []uint64{today, today - 1} {
		switch earlier, err := receipts.Get(tx, receiptKey(day, key)); {
		case errors.Is(err, raftstore.ErrNotFound):
		case err != nil:
			return "", err
		case !bytes.Equal(earlier.Digest, digest):
			return "", Conflict("this Idempotency-Key was used for another request; use a new key")
		default:
			return earlier.Result, nil
		}
	}
	if result, err = effect(); err != nil {
		return "", err
	}
	receipts.Put(tx, &Receipt{Day: today, Key: key, Digest: digest, Result: result})
	return result, nil
}

// LoopSweep deletes the receipts that can no longer be found. It runs on the leader.
func LoopSweep(ctx context.Context, store *raftstore.Store) error {
	for {
		for from, more := raftstore.Key(""), true; more; {
			err := store.Update(ctx, func(tx *raftstore.Tx) error {
				from, more = sweep(tx, from, dayOf(tx.Now())-1)
				return nil
			})
			if err != nil {
				return err
			}
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
			return nil
		}
	}
}

// sweep deletes some receipts of days before oldest, and says where to go on.
func sweep(tx *raftstore.Tx, from raftstore.Key, oldest uint64) (next raftstore.Key, more bool) {
	deleted := 0
	for r := range receipts.Scan(tx, raftstore.Range{After: from}) {
		if r.Day >= oldest {
			break
		}
		next = receiptKey(r.Day, r.Key)
		receipts.Delete(tx, next)
		deleted++
		if deleted == sweepBatch {
			return next, true
		}
	}
	return "", false
}
