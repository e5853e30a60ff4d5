package rpc

import (
	"context"

	"github.com/cellward/cellward/raftstore"
)

// This file is the whole of a door that changes something: one update, which takes effect
// once for the key of the call in ctx.

// A Change is a door's work. Its result, such as an id, is kept with the call's key.
type Change func(*raftstore.Tx) (result string, err error)

// DoAndShow makes a change, unless an earlier call has, and shows what came of it in the same transaction.
func DoAndShow[R any](ctx context.Context, store *raftstore.Store, change Change,
	show func(tx *raftstore.Tx, result string) (R, error),
) (R, error) {
	var shown, none R
	err := store.Update(ctx, func(tx *raftstore.Tx) error {
		result, err := From(ctx).Once(tx, func() (string, error) { return change(tx) })
		if err != nil {
			return err
		}
		shown, err = show(tx, result)
		return err
	})
	if err != nil {
		return none, err
	}
	return shown, nil
}

// Do makes a change, unless an earlier call has, and returns its result.
func Do(ctx context.Context, store *raftstore.Store, change Change) (string, error) {
	return DoAndShow(ctx, store, change, func(_ *raftstore.Tx, result string) (string, error) { return result, nil })
}

// DoSecret is for a change whose reply has a secret, and so is not kept. A repeat gets the error repeated.
func DoSecret[R any](ctx context.Context, store *raftstore.Store, repeated error,
	change func(*raftstore.Tx) (*R, error),
) (*R, error) {
	var reply *R
	keep := func(tx *raftstore.Tx) (_ string, err error) {
		reply, err = change(tx)
		return "", err
	}
	return DoAndShow(ctx, store, keep, func(*raftstore.Tx, string) (*R, error) {
		if reply == nil {
			return nil, repeated
		}
		return reply, nil
	})
}
