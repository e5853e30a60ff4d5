// Package nodestat is what only a node knows of itself: that it is alive, how full its disk is, how
// quickly its door answers, and whom that turns away.
// It is kept in memory, so no caller can make it write, and the leader asks each node for it.
package nodestat

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/raftstore"
)

const (
	takeEvery = 5 * time.Second
	patience  = 2 * time.Second
)

// A Collector is one node's counts and, while it leads, the whole cell's.
type Collector struct {
	UnimplementedStatsServiceServer
	*kernel.Env
	dir   string
	space func(dir string) (used, free uint64, err error)

	last atomic.Pointer[Reading]
	disk atomic.Pointer[Disk] // nil until it has been measured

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

// New returns the collector of the node whose directory is dir. If space is nil, the system measures its disk.
func New(env *kernel.Env, dir string, space func(dir string) (used, free uint64, err error)) *Collector {
	if space == nil {
		space = diskSpace
	}
	return &Collector{Env: env, dir: dir, space: space}
}

// Module returns what a node's own figures add to a cell.
func (c *Collector) Module() kernel.Module {
	return kernel.Module{
		Name:         "nodestat",
		Parts:        kernel.Parts{Disks: c},
		NodeServices: func(r grpc.ServiceRegistrar) { RegisterStatsServiceServer(r, c) },
		LeaderLoops:  kernel.Loops{"readings": c.loopTake},
		NodeLoops:    kernel.Loops{"disk": c.loopDisk},
	}
}

// CountRequest counts a request. It is as in gateway.Kernel.
func (c *Collector) CountRequest(remote string, err error, took time.Duration) {
	code := status.Code(err)
	refused := code == codes.Unauthenticated || code == codes.PermissionDenied
	if !refused && took == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if counts := c.own.at(time.Now()); refused {
		host, _, _ := net.SplitHostPort(remote) // it is the connection's own
		counts.refuse(host)
	} else {
		counts.time(took)
	}
}

func (c *Collector) report() report {
	c.mu.Lock()
	defer c.mu.Unlock()
	return report{Counts: c.own.sum(time.Now()), Disk: c.Disk()}
}

// Last returns the latest reading, or nil if this leadership has yet to take one.
func (c *Collector) Last() *Reading { return c.last.Load() }

// IsDown reports whether a voter did not answer at the latest reading.
func (c *Collector) IsDown(name string) bool {
	reading := c.Last()
	return reading != nil && slices.Contains(reading.Down, name)
}

// loopTake asks every voter for its counts, every few seconds. It runs on the leader.
func (c *Collector) loopTake(ctx context.Context) error {
	defer c.last.Store(nil)
	for {
		members, err := c.Store.Members()
		if err != nil {
			return err
		}
		reading := c.take(ctx, members)
		if ctx.Err() == nil {
			c.last.Store(reading)
		}
		select {
		case <-time.After(takeEvery):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *Collector) take(ctx context.Context, members []raftstore.Member) *Reading {
	reports := make([]report, len(members))
	failures := make([]error, len(members))
	reading := &Reading{Disks: make(map[string]*Disk)}
	var asking sync.WaitGroup
	for i, m := range members {
		if m.ID == c.Store.ID() {
			reports[i] = c.report()
			reading.leader = m.Name
		} else if m.Voter {
			asking.Go(func() { reports[i], failures[i] = c.ask(ctx, m.ID) })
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
