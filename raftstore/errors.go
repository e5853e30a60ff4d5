package raftstore

import "errors"

var (
	// ErrNotLeader means that this node does not lead, or no longer holds the
	// leadership that the context was bound to. Nothing was written.
	ErrNotLeader = errors.New("this node does not lead the cell")

	// ErrLeadershipLost means that leadership ended before the transaction was
	// known to be committed. It may still commit, so a retry must be able to
	// find its earlier effect.
	ErrLeadershipLost = errors.New("the leader changed before the write was confirmed")

	// ErrNotFound means that a table has no such row.
	ErrNotFound = errors.New("not found")

	// ErrWrongKey means that the directory, or another node, has another key.
	ErrWrongKey = errors.New("wrong secret")

	errReadOnly = errors.New("write in a read-only transaction")
	errClosed   = errors.New("the store is closed")
	errDropped  = errors.New("the entry was computed on another history")
)

// ErrTransferTimeout means that a handover of the lead was given up. It may still take place.
const ErrTransferTimeout = Refusal(
	"the lead was not handed over in time; see `cellward node ls`, and each node's /readyz")

// A Refusal is a request that was understood and turned down. Its text says
// why, in words fit for an operator. Asking again will not help.
type Refusal string

func (r Refusal) Error() string { return string(r) }
