package shelf

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// Links are the leader's sessions with the servers.
type Links struct {
	*kernel.Env
	hidden  []string // paths that no command may reach
	signIns sync.Map // *signIn by the server's DID

	mu      sync.Mutex
	live    map[string]*Link // by the server's DID, once its tools are in the store
	arrived chan struct{}    // closed when live gains one, or a server has first been tried
}

// A Link is a session with one server.
type Link struct {
	*mcp.Link
	calls atomic.Int32 // in flight
}

// Call is that of mcp.Link.
func (l *Link) Call(ctx context.Context, tool string, arguments []byte, meta map[string]any) (mcp.Result, error) {
	l.calls.Add(1)
	defer l.calls.Add(-1)
	return l.Link.Call(ctx, tool, arguments, meta)
}

// CallWhole counts the call as Call does.
func (l *Link) CallWhole(ctx context.Context, tool string, arguments []byte, meta map[string]any) (mcp.Result, error) {
	l.calls.Add(1)
	defer l.calls.Add(-1)
	return l.Link.CallWhole(ctx, tool, arguments, meta)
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

// loopLinks keeps a link to each server that is not retired. It runs on the leader.
func (l *Links) loopLinks(ctx context.Context) error {
	var keeping sync.WaitGroup
	defer keeping.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stops := make(map[string]context.CancelFunc)
	return wait.Each(ctx, l.Store, func() error {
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
				keeping.Go(func() { l.keepOpen(ctx, s) })
			}
		}
		return nil
	}, servers.All())
}

// keepOpen keeps a server open until ctx ends. One that fails is opened again as soon as
// that is asked for, which is Resiliency's part, and otherwise after a long pause.
func (l *Links) keepOpen(ctx context.Context, s *Server) {
	for pause, failed := firstRetry, s.Rung == unhealthy; ctx.Err() == nil; failed = true {
		if failed && !l.awaitReopen(ctx, s, pause) {
			pause = min(2*pause, longestRetry)
		}
		began := time.Now()
		failure := l.serveSessions(ctx, s, !failed && s.Rung == healthy)
		if ctx.Err() != nil {
			return
		}
		if err := l.report(ctx, s, nil, withAdvice(s.Name, failure)); err != nil && ctx.Err() == nil {
			l.Log.Error("could not store a server's health", "server", s.Name, "error", err)
		}
		if time.Since(began) > longestRetry {
			pause = firstRetry
		}
	}
}

// serveSessions holds one session after another with a server that restarts, or is busy for a
// while, and returns the failure that makes it unhealthy.
func (l *Links) serveSessions(ctx context.Context, s *Server, onOffer bool) error {
	var busy patience
	reopens := rate.NewLimiter(rate.Every(time.Minute/reopensAtOnce), reopensAtOnce)
	for {
		served, err := l.serve(ctx, s, &busy)
		onOffer = onOffer || served
		switch {
		case ctx.Err() != nil, len(s.Spec().Command) > 0:
			return err
		case onOffer && busy.outlasts(ctx, err):
		case !served || errors.As(err, new(*mcp.BusyError)) || !reopens.Allow():
			return err
		}
	}
}

// awaitReopen reports whether a server was asked to open again before some time passed.
func (l *Links) awaitReopen(ctx context.Context, s *Server, most time.Duration) (asked bool) {
	// A store that cannot be read has stopped the node.
	_ = wait.UntilOr(ctx, l.Store, time.Now().Add(most), func(tx *raftstore.Tx) (bool, error) {
		now, err := FindServer(tx, s.Name)
		asked = err == nil && now.Opening()
		return asked, nil
	}, servers.Row(raftstore.Text(s.Name)))
	return asked
}

var errStarting = fmt.Errorf("it has not answered in %s, and is still being waited for", slowStart)

// serve holds one session with a server, and returns why it ended, and whether it had listed its tools.
func (l *Links) serve(ctx context.Context, s *Server, busy *patience) (served bool, err error) {
	spec, err := l.wayTo(ctx, s)
	if err != nil {
		return false, err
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
		return false, err
	}
	link := &Link{Link: session}
	defer link.Close()
	defer l.publish(s.Did, nil)
	for probes := time.Tick(probeEvery); ; served = true {
		listed, err := link.probe(ctx)
		for served && busy.outlasts(ctx, err) {
			listed, err = link.probe(ctx)
		}
		reporting.Lock()
		started = true
		reporting.Unlock()
		if err == nil {
			err = l.report(ctx, s, listed, nil)
		}
		if err != nil {
			return served, err
		}
		*busy = patience{}
		l.publish(s.Did, link)
		select {
		case <-probes:
		case <-link.Changed():
		case <-link.Done():
			return true, link.Err()
		case <-ctx.Done():
			return true, context.Cause(ctx)
		}
	}
}

// report stores what was found of a server, unless it has since been replaced or retired.
func (l *Links) report(ctx context.Context, of *Server, listed []mcp.Tool, failure error) error {
	l.noteTried(of)
	found := sortOut(listed)
	return l.Store.Update(ctx, func(tx *raftstore.Tx) error {
		s, err := FindServer(tx, of.Name)
		if err != nil || s.Did != of.Did || s.Rung == Retired {
			return err
		}
		before, was := record.Size(tx), s.Rung
		if err := s.observe(tx, l.Cell(), found, failure); err != nil || record.Size(tx) == before {
			return err
		}
		if s.Rung != was || len(found.setAside) > 0 {
			l.Log.Info("a server is "+s.Rung, "server", s.Name, "why", s.Why, "tools_set_aside", found.setAside)
		}
		return VoidHolds(tx, l.Holds, s.Name)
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
	l.live[id] = link
	l.announce()
}

// announce wakes whoever awaits a server. The caller holds mu.
func (l *Links) announce() {
	if l.arrived != nil {
		close(l.arrived)
		l.arrived = nil
	}
}

// Live returns the link to a server, or nil unless there is one that has not ended. It does not wait.
func (l *Links) Live(s *Server) *Link {
	l.mu.Lock()
	defer l.mu.Unlock()
	if link := l.live[s.Did]; link != nil && link.Err() == nil {
		return link
	}
	return nil
}

// Await returns the link to a server once there is one that has not ended.
func (l *Links) Await(ctx context.Context, s *Server) (*Link, error) {
	return await(ctx, l, s, l.Live)
}

// await returns what find gives for a server, once that is not nil.
func await[T any](ctx context.Context, l *Links, s *Server, find func(*Server) *T) (*T, error) {
	for late := time.After(linkPatience); ; {
		l.mu.Lock()
		if l.arrived == nil {
			l.arrived = make(chan struct{})
		}
		arrived := l.arrived
		l.mu.Unlock()
		if found := find(s); found != nil {
			return found, nil
		}
		select {
		case <-arrived:
		case <-late:
			return nil, fmt.Errorf("server %s cannot be reached", s.Name)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// AwaitFresh is Await for a call that has a Yes. It lists the tools once more, so
// that the store knows of any change that the server kept quiet about.
func (l *Links) AwaitFresh(ctx context.Context, s *Server) (*Link, error) {
	var busy patience
	for reopened := false; ; {
		link, err := l.Await(ctx, s)
		if err != nil {
			return nil, err
		}
		listed, err := link.probe(ctx)
		switch {
		case err == nil:
			return link, l.report(ctx, s, listed, nil)
		case busy.outlasts(ctx, err):
		case ctx.Err() != nil || reopened:
			return nil, fmt.Errorf("server %s does not answer", s.Name)
		default:
			link.Close() // its session may have been lost in a restart, and keepOpen opens another
			reopened = true
		}
	}
}
