package raftstore

import (
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// moves stops replication to a follower while its address is changed. After each
// append that succeeds, hashicorp/raft reads the follower's record without the
// lock under which a change of address writes it.
type moves struct {
	from sync.Map // an old address, to the channel that is told when its replication has stopped
}

var errMoving = errors.New("the node is moving to another address")

// begin returns once no append to the old address can succeed, until end is called.
func (m *moves) begin(old raft.ServerAddress) (end func()) {
	stopped := make(chan struct{}, 1)
	m.from.Store(old, stopped)
	select {
	case <-stopped:
	case <-time.After(rpcTimeout): // it is being sent a snapshot, and will stop after that
	}
	return func() { m.from.Delete(old) }
}

// check is called before each append.
func (m *moves) check(to raft.ServerAddress) error {
	stopped, moving := m.from.Load(to)
	if !moving {
		return nil
	}
	notify(stopped.(chan struct{}))
	return errMoving
}
