// Package pulse is what only a node knows of itself: that it is alive, how quickly
// its door answers, and whom that turns away. It is kept in memory, so no caller
// can make it write, and the leader asks each node for it on the cluster port.
package pulse

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/raftstore"
)

const (
	channel     = "pulse"
	takeEvery   = 5 * time.Second
	patience    = 2 * time.Second
	reportBytes = 64 << 10
)

// A Pulse is one node's counts and, while it leads, the whole cell's.
type Pulse struct {
	store *raftstore.Store
	last  atomic.Pointer[Reading]

	mu  sync.Mutex
	own ring
}

// A Reading is what the voters said when they were last asked.
type Reading struct {
	Counts
	Up, Down []string // their names
}

// New returns the pulse of a node.
func New(store *raftstore.Store) *Pulse { return &Pulse{store: store} }

// Knocked counts a request. It is as in gateway.Kernel.
func (p *Pulse) Knocked(remote string, err error, took time.Duration) {
	code := status.Code(err)
	refused := code == codes.Unauthenticated || code == codes.PermissionDenied
	if !refused && took == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if counts := p.own.at(time.Now()); refused {
		host, _, _ := net.SplitHostPort(remote) // it is the connection's own
		counts.refuse(host)
	} else {
		counts.time(took)
	}
}

func (p *Pulse) counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.own.sum(time.Now())
}

// Report answers the leader until ctx ends.
func (p *Pulse) Report(ctx context.Context) {
	ln := p.store.Listen(channel)
	context.AfterFunc(ctx, func() { _ = ln.Close() })
	for {
		conn, err := ln.Accept()
		if err != nil {
			return
		}
		_ = conn.SetDeadline(time.Now().Add(patience))
		_ = json.NewEncoder(conn).Encode(p.counts()) // the leader asks again
		_ = conn.Close()
	}
}

// Last returns the latest reading, or nil if this leadership has yet to take one.
func (p *Pulse) Last() *Reading { return p.last.Load() }

// LoopTake asks every voter for its counts, every few seconds. It runs on the leader.
func (p *Pulse) LoopTake(ctx context.Context) error {
	defer p.last.Store(nil)
	for {
		members, err := p.store.Members()
		if err != nil {
			return err
		}
		reading := p.take(ctx, members)
		if ctx.Err() == nil {
			p.last.Store(reading)
		}
		select {
		case <-time.After(takeEvery):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (p *Pulse) take(ctx context.Context, members []raftstore.Member) *Reading {
	counts, failures := make([]Counts, len(members)), make([]error, len(members))
	var asking sync.WaitGroup
	for i, m := range members {
		if m.ID == p.store.ID() {
			counts[i] = p.counts()
		} else if m.Voter {
			asking.Go(func() { failures[i] = p.enquire(ctx, m.ID, &counts[i]) })
		}
	}
	asking.Wait()
	reading := &Reading{}
	for i, m := range members {
		if failures[i] != nil {
			reading.Down = append(reading.Down, m.Name)
		} else if m.Voter {
			reading.Up = append(reading.Up, m.Name)
			reading.add(&counts[i])
		}
	}
	return reading
}

func (p *Pulse) enquire(ctx context.Context, id string, counts *Counts) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := p.store.Dial(ctx, id, channel)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return json.NewDecoder(io.LimitReader(conn, reportBytes)).Decode(counts)
}
