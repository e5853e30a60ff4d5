package raftstore

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// A Raft address is "ID@HOST:PORT". It tells the dialler whom to expect, and it
// lets a wiped node catch up at the address that its former self still holds.
func joinAddress(id, addr string) raft.ServerAddress { return raft.ServerAddress(id + "@" + addr) }

func splitAddress(a raft.ServerAddress) (id, addr string) {
	id, addr, _ = strings.Cut(string(a), "@")
	return id, addr
}

// streams is the Raft channel of a port, for the life of one Raft.
type streams struct {
	*channelListener
	port   *port
	ctx    context.Context
	cancel context.CancelFunc
	conns  connSet

	withdrawn *atomic.Bool
}

func (s *streams) Accept() (net.Conn, error) {
	conn, err := s.channelListener.Accept()
	if err != nil {
		return nil, err
	}
	return withdrawableConn{s.conns.track(conn), s.withdrawn}, nil
}

func (s *streams) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	if s.withdrawn.Load() {
		return nil, errWithdrawn
	}
	id, addr := splitAddress(address)
	conn, err := s.port.dialMember(s.ctx, id, addr, channelRaft)
	if err != nil {
		return nil, err
	}
	return stallConn{withdrawableConn{s.conns.track(conn), s.withdrawn}}, nil
}

func (s *streams) Close() error {
	s.cancel()
	s.conns.closeAll()
	return s.channelListener.Close()
}

// A stallConn fails a write that makes no progress. Raft's own deadline for a
// snapshot grows with its size, to hours.
type stallConn struct{ net.Conn }

func (c stallConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(rpcTimeout))
	return c.Conn.Write(p)
}

// pooledConns is how many idle connections are kept to each node: one for
// entries and one for heartbeats.
const pooledConns = 2

// transport is Raft's network transport, made to recover from a cut at once.
type transport struct {
	*raft.NetworkTransport
	ctx context.Context

	// replicating reports whether this node still leads in a term, with the
	// given address among its followers.
	replicating func(term uint64, follower raft.ServerAddress) bool
	// lagging is told each time that a follower takes a full batch, and so has more to come.
	lagging func()
	// synced returns the last entry that is on this node's own disk.
	synced func() uint64
	// committed returns the last entry that Raft takes to be on a majority of disks.
	committed func() uint64
	moves     *moves
	// askAgain is how long after a refusal a pre-vote is repeated.
	askAgain time.Duration

	heartbeats sync.RWMutex // held for reading while one is handled
}

func newTransport(p *port, self raft.ServerAddress, withdrawn *atomic.Bool, logger hclog.Logger) *transport {
	s := &streams{channelListener: p.listen(channelRaft, textAddr(self)), port: p, withdrawn: withdrawn}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return &transport{ctx: s.ctx, NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream:  s,
		Logger:  logger,
		MaxPool: pooledConns,
		Timeout: rpcTimeout,
		// No pipelining. Entries are packed already, a follower takes all that
		// is waiting in one fsync, and Raft's pipeline can block for good when
		// a follower rejects an entry while two more are being sent.
		MaxRPCsInFlight:         1,
		MsgpackUseNewTimeFormat: true,
	})}
}

// AppendEntries waits for a follower to come back rather than fail. After each
// failure Raft backs off for longer, up to ten seconds, and the follower would
// stay behind for that long after a cut had healed. Heartbeats fail as usual.
func (t *transport) AppendEntries(
	id raft.ServerID, to raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse,
) error {
	heartbeat := req.PrevLogEntry == 0 && len(req.Entries) == 0
	req.LeaderCommitIndex = min(req.LeaderCommitIndex, t.synced())
	for {
		var err error
		if !heartbeat {
			err = t.moves.check(to)
		}
		if err == nil {
			err = redialling(func() error { return t.NetworkTransport.AppendEntries(id, to, req, resp) })
		}
		if err == nil && len(req.Entries) == batchEntries {
			t.lagging()
		}
		if err == nil && resp.Success {
			t.restIfSpare(req.Entries)
		}
		if err == nil || heartbeat {
			return err
		}
		select {
		case <-time.After(redialInterval):
		case <-t.ctx.Done():
			return err
		}
		if !t.replicating(req.Term, to) {
			return err
		}
	}
}

// restIfSpare holds back a follower that has just taken entries which a majority had already. It then takes several
// in one sync, and leaves the cores and the disk to those that commits wait for. Should one of them fail, a commit
// waits out one rest at most: the answer that makes a majority is never held back.
func (t *transport) restIfSpare(taken []*raft.Log) {
	n := len(taken)
	if n > 0 && n < batchEntries && taken[n-1].Index <= t.committed() {
		time.Sleep(spareRest)
	}
}

func (t *transport) RequestVote(
	id raft.ServerID, to raft.ServerAddress, req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse,
) error {
	return redialling(func() error { return t.NetworkTransport.RequestVote(id, to, req, resp) })
}

// redialling repeats a call that may have failed on a pooled connection to a
// node that has restarted since. An election would otherwise be lost to it.
func redialling(call func() error) (err error) {
	for range pooledConns + 1 {
		var op *net.OpError
		var refusal Refusal
		err = call()
		if err == nil || errors.Is(err, os.ErrDeadlineExceeded) || errors.As(err, &refusal) ||
			errors.As(err, &op) && op.Op == "dial" {
			break
		}
	}
	return err
}

// SetHeartbeatHandler lets Close wait for heartbeats, which Raft handles on the
// transport's goroutines and which may write to the log's store.
func (t *transport) SetHeartbeatHandler(handle func(raft.RPC)) {
	t.NetworkTransport.SetHeartbeatHandler(func(rpc raft.RPC) {
		t.heartbeats.RLock()
		defer t.heartbeats.RUnlock()
		handle(rpc)
	})
}

func (t *transport) Close() error {
	err := t.NetworkTransport.Close()
	t.heartbeats.Lock()
	defer t.heartbeats.Unlock()
	return err
}
