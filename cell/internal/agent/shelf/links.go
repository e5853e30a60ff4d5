package shelf

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// Links are the leader's sessions with the servers. The fields are set once, at open.
type Links struct {
	Store *raftstore.Store
	Self  *identity.Keeper
	Log   *slog.Logger
	// Changed is told, in the transaction that stores it, that a server or its tools are not what they were.
	Changed func(tx *raftstore.Tx, server string) error

	mu      sync.Mutex
	live    map[string]*Link // by the server's DID, once its tools are in the store
	arrived chan struct{}    // closed when live gains one
}

// A Link is a session with one server.
type Link struct {
	*mcp.Link
	calls atomic.Int32 // in flight
}

// Call is mcplink's.
func (l *Link) Call(ctx context.Context, tool string, arguments []byte) (mcp.Result, error) {
	l.calls.Add(1)
	defer l.calls.Add(-1)
	return l.Link.Call(ctx, tool, arguments)
}

// probe lists the server's tools. A server that does one thing at a time cannot answer
// during a call, and to close its link then would lose that call's outcome. So a
// failure counts only once no call is in flight.
func (l *Link) probe(ctx context.Context) ([]mcp.Tool, error) {
	for {
		busy := l.calls.Load() > 0
		listed, err := l.Tools(ctx)
		if err == nil || l.Err() != nil || !busy && l.calls.Load() == 0 {
			return listed, err
		}
		select {
		case <-time.After(busyPause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// LoopTend keeps a link to each server that is not retired. It runs on the leader.
func (l *Links) LoopTend(ctx context.Context) error {
	changed := l.Store.Watch(servers.All())
	defer changed.Close()
	var tending sync.WaitGroup
	defer tending.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for stops := make(map[string]context.CancelFunc); ; {
		wanted := make(map[string]*Server)
		err := l.Store.Peek(func(tx *raftstore.Tx) error {
			for s := range Servers(tx) {
				if s.Rung != Retired {
					wanted[s.Did] = s
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		for id, stop := range stops {
			if wanted[id] == nil {
				stop()
				delete(stops, id)
			}
		}
		for id, s := range wanted {
			if stops[id] == nil {
				ctx, stop := context.WithCancel(ctx)
				stops[id] = stop
				tending.Go(func() { l.tend(ctx, s) })
			}
		}
		if err := changed.Wait(ctx); err != nil {
			return err
		}
	}
}

// tend keeps a server open until ctx ends. One that fails is opened again as soon as
// that is asked for, which is Resiliency's part, and otherwise after a long pause.
func (l *Links) tend(ctx context.Context, s *Server) {
	for pause, failed := firstRetry, s.Rung == unhealthy; ctx.Err() == nil; failed = true {
		if failed && !l.awaitAsking(ctx, s, pause) {
			pause = min(2*pause, longestRetry)
		}
		began := time.Now()
		failure := l.serve(ctx, s)
		if ctx.Err() != nil {
			return
		}
		if err := l.report(ctx, s, nil, failure); err != nil && ctx.Err() == nil {
			l.Log.Error("could not store a server's health", "server", s.Name, "error", err)
		}
		if time.Since(began) > longestRetry {
			pause = firstRetry
		}
	}
}

// awaitAsking reports whether a server was asked to open again before some time passed.
func (l *Links) awaitAsking(ctx context.Context, s *Server, most time.Duration) (asked bool) {
	changed := l.Store.Watch(servers.Row(raftstore.Text(s.Name)))
	defer changed.Close()
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	for {
		_ = l.Store.Peek(func(tx *raftstore.Tx) error { // a store that cannot be read has stopped the node
			now, err := FindServer(tx, s.Name)
			asked = err == nil && now.Opening()
			return err
		})
		if asked || changed.Wait(ctx) != nil {
			return asked
		}
	}
}

var errStarting = fmt.Errorf("it has not answered in %s, and is still being waited for", slowStart)

// serve holds one session with a server, and returns why it ended.
func (l *Links) serve(ctx context.Context, s *Server) error {
	spec, err := resolve(s.Spec())
	if err != nil {
		return err
	}
	var reporting sync.Mutex // so that word of a slow start cannot land after the tools
	started := false
	slow := time.AfterFunc(slowStart, func() {
		reporting.Lock()
		defer reporting.Unlock()
		if !started {
			_ = l.report(ctx, s, nil, errStarting) // the next report says more
		}
	})
	defer slow.Stop()
	session, err := mcp.Open(ctx, spec)
	if err != nil {
		return err
	}
	link := &Link{Link: session}
	defer link.Close()
	defer l.publish(s.Did, nil)
	for probes := time.Tick(probeEvery); ; {
		listed, err := link.probe(ctx)
		reporting.Lock()
		started = true
		reporting.Unlock()
		if err = cmp.Or(err, l.report(ctx, s, listed, err)); err != nil {
			return err
		}
		l.publish(s.Did, link)
		select {
		case <-probes:
		case <-link.Changed():
		case <-link.Done():
			return link.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// report stores what was found of a server, unless it has since been replaced or retired.
func (l *Links) report(ctx context.Context, of *Server, listed []mcp.Tool, failure error) error {
	kept, setAside := storable(listed)
	return l.Store.Update(ctx, func(tx *raftstore.Tx) error {
		s, err := FindServer(tx, of.Name)
		if err != nil || s.Did != of.Did || s.Rung == Retired {
			return err
		}
		before, was := record.Size(tx), s.Rung
		if err := s.observe(tx, l.Self.Cell(), kept, failure); err != nil || record.Size(tx) == before {
			return err
		}
		if s.Rung != was || len(setAside) > 0 {
			l.Log.Info("a server is "+s.Rung, "server", s.Name, "why", s.Why, "tools_set_aside", setAside)
		}
		return l.Changed(tx, s.Name)
	})
}

func (l *Links) publish(id string, link *Link) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if link == nil {
		delete(l.live, id)
		return
	}
	if l.live == nil {
		l.live = make(map[string]*Link)
	}
	if l.live[id] = link; l.arrived != nil {
		close(l.arrived)
		l.arrived = nil
	}
}

// Await returns the link to a server once there is one that has not ended.
func (l *Links) Await(ctx context.Context, s *Server) (*Link, error) {
	for patience := time.After(linkPatience); ; {
		l.mu.Lock()
		if l.arrived == nil {
			l.arrived = make(chan struct{})
		}
		link, arrived := l.live[s.Did], l.arrived
		l.mu.Unlock()
		if link != nil && link.Err() == nil {
			return link, nil
		}
		select {
		case <-arrived:
		case <-patience:
			return nil, fmt.Errorf("server %s cannot be reached", s.Name)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// AwaitFresh is Await for a call that has a Yes. It lists the tools once more, so
// that the store knows of any change that the server kept quiet about.
func (l *Links) AwaitFresh(ctx context.Context, s *Server) (*Link, error) {
	for tries := 0; ; tries++ {
		link, err := l.Await(ctx, s)
		if err != nil {
			return nil, err
		}
		listed, err := link.probe(ctx)
		switch {
		case err == nil:
			return link, l.report(ctx, s, listed, nil)
		case ctx.Err() != nil || tries > 0:
			return nil, fmt.Errorf("server %s does not answer", s.Name)
		}
		link.Close() // its session may have been lost in a restart, and tend opens another
	}
}
