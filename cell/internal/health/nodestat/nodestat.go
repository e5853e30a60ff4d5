// Package nodestat is what only a node knows of itself: that it is alive, how full its disk is, how
// quickly its door answers, and whom that turns away.
// It is kept in memory, so no caller can make it write, and the leader asks each node for it on the cluster port.
package nodestat

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"slices"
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
	disk  atomic.Pointer[Disk] // nil until it has been measured

	mu  sync.Mutex
	own ring
}

// A Reading is what the voters said when they were last asked.
type Reading struct {
	Counts
	Up, Down []string         // their names
	Disks    map[string]*Disk // of those that are up; nil for one that does not say

	leader string
}

// A report is what one node says.
type report struct {
	Counts
	Disk *Disk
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

func (p *Pulse) report() report {
	p.mu.Lock()
	defer p.mu.Unlock()
	return report{Counts: p.own.sum(time.Now()), Disk: p.Disk()}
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
		_ = json.NewEncoder(conn).Encode(p.report()) // the leader asks again
		_ = conn.Close()
	}
}

// Last returns the latest reading, or nil if this leadership has yet to take one.
func (p *Pulse) Last() *Reading { return p.last.Load() }

// IsDown reports whether a voter did not answer at the latest reading.
func (p *Pulse) IsDown(name string) bool {
	reading := p.Last()
	return reading != nil && slices.Contains(reading.Down, name)
}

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
	reports := make([]report, len(members))
	failures := make([]error, len(members))
	reading := &Reading{Disks: make(map[string]*Disk)}
	var asking sync.WaitGroup
	for i, m := range members {
		if m.ID == p.store.ID() {
			reports[i] = p.report()
			reading.leader = m.Name
		} else if m.Voter {
			asking.Go(func() { failures[i] = p.enquire(ctx, m.ID, &reports[i]) })
		}
	}
	asking.Wait()
	for i, m := range members {
		if failures[i] != nil {
			reading.Down = append(reading.Down, m.Name)
		} else if m.Voter {
			reading.Up = append(reading.Up, m.Name)
			reading.add(&reports[i].Counts)
			reading.Disks[m.Name] = reports[i].Disk
		}
	}
	return reading
}

func (p *Pulse) enquire(ctx context.Context, id string, into *report) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := p.store.Dial(ctx, id, channel)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return json.NewDecoder(io.LimitReader(conn, reportBytes)).Decode(into)
}
