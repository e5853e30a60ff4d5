package drill

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/relay"
	"github.com/cellward/cellward/conformance/scripted"
)

// A setup is the cells of one drill, the relays between them and their clients.
type setup struct {
	drill       Drill
	plan        Plan
	dir         string
	began       time.Time
	stepTimeout time.Duration

	deployment *local.Deployment
	cells      []*cell
	load       *load
	holds      []Hold // set by the script that makes them
	timers     []Timer
	rollback   *Rollback // set by the script that restores a cell
	recorder   *recorder // nil in most drills
	till       till
	closers    []io.Closer

	mu    sync.Mutex
	story io.Writer
	marks []Mark
}

func newSetup(d Drill, plan Plan, dir string, story io.Writer) *setup {
	s := &setup{drill: d, plan: plan, dir: dir, began: time.Now(), stepTimeout: stepTimeout, story: story}
	s.load = &load{rate: askRate, now: s.now}
	if d.Name == Storm {
		s.stepTimeout = stormStepTimeout + time.Duration(plan.Asks)*stepTimeoutPerAsk
		s.load.rate = plan.stormRate()
		s.load.slack = 2 * plan.ElectionTimeout
		s.drill.snapshotBytes *= max(1, plan.Rate/askRate) // so that snapshots come no more often
	}
	return s
}

func (s *setup) now() time.Duration { return time.Since(s.began) }

func (s *setup) say(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(s.story, "%7.2fs  %s\n", s.now().Seconds(), fmt.Sprintf(format, args...))
}

func (s *setup) mark(kind string, c *cell) Mark {
	m := Mark{kind, c.Name, s.now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.marks = append(s.marks, m)
	return m
}

// lastMark returns the latest of a cell's marks, of which it must have one.
func (s *setup) lastMark(c *cell) (last Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.marks {
		if m.Cell == c.Name {
			last = m
		}
	}
	return last
}

// open starts the cells behind their relays, and then the clients.
func (s *setup) open(ctx context.Context) (err error) {
	plan := local.Plan{
		Dir: s.dir, Cells: []string{"one", "two", "three"}[:s.drill.cells], Nodes: nodesPerCell, Metrics: true,
		Exe:  s.plan.From,
		Args: []string{"--knock-rate", "0", "--pprof", "--snapshot-bytes", strconv.Itoa(s.drill.snapshotBytes)},
	}
	if s.drill.Name == Storm && s.plan.ElectionTimeout != 0 {
		plan.Args = append(plan.Args, "--election-timeout", s.plan.ElectionTimeout.String())
	}
	if s.drill.tools {
		if err := s.startRecorder(&plan); err != nil {
			return err
		}
	}
	if s.drill.till != "" {
		tool := scripted.Tool{Name: "spend", Run: s.till.spend}
		if err := s.serveTools(&plan, s.drill.till, s.till.answer, tool); err != nil {
			return err
		}
	}
	if s.drill.stalls {
		plan.Args = append(plan.Args, "--drill-stall", s.stallDir())
	}
	if s.deployment, err = local.Lay(plan); err != nil {
		return err
	}
	rng := newRand(s.plan.Seed, "relays")
	for _, laid := range s.deployment.Cells {
		c := &cell{Cell: laid}
		for _, process := range laid.Nodes {
			n := &node{Node: process}
			if err := s.interpose(n, rng.Uint64()); err != nil {
				return err
			}
			c.nodes = append(c.nodes, n)
		}
		s.cells = append(s.cells, c)
	}
	if err := s.deployment.Start(ctx); err != nil {
		return err
	}
	for _, c := range s.cells {
		if s.drill.mastered {
			if err := c.seatMaster(ctx); err != nil {
				return err
			}
			s.closers = append(s.closers, c.masters[0], c.masters[1])
		}
		if err := s.connect(ctx, c); err != nil {
			return err
		}
	}
	s.load.cells = s.cells
	s.load.start(ctx, newRand(s.plan.Seed, "asks"))
	return nil
}

// interpose puts relays in front of a node that has yet to start.
func (s *setup) interpose(n *node, seed uint64) (err error) {
	if n.cluster, err = relay.NewTCP(n.Cluster); err != nil {
		return err
	}
	s.closers = append(s.closers, n.cluster)
	if n.seam, err = relay.NewUDP(n.Seam); err != nil {
		return err
	}
	s.closers = append(s.closers, n.seam)
	n.cluster.Seed(seed)
	n.seam.Seed(seed)
	n.AdvertiseCluster, n.AdvertiseSeam = n.cluster.Addr(), n.seam.Addr()
	return nil
}

// connect makes a client for each of a cell's doors, and one that follows its feed.
func (s *setup) connect(ctx context.Context, c *cell) (err error) {
	for _, n := range c.nodes {
		if n.Client, err = newDoor(n.URL(), c.Seat); err != nil {
			return err
		}
		s.closers = append(s.closers, n.Client)
	}
	if c.follower, err = follow(ctx, c.URLs(), c.Seat); err != nil {
		return err
	}
	s.closers = append(s.closers, c.follower)
	return nil
}

// healAll undoes whatever faults a script left behind when it failed, so that the
// asks can still be checked.
func (s *setup) healAll() {
	_ = os.RemoveAll(s.stallDir()) // if one stays, its node's feed is missed
	for _, c := range s.cells {
		c.setSeam(good, good)
		c.setCluster(good)
		for _, n := range c.nodes {
			n.Signal(syscall.SIGCONT)
			if !n.Running() {
				_ = n.Start() // if it stays down, its feed is missed
			}
		}
	}
}

func (s *setup) close() {
	if s.deployment != nil {
		for _, n := range s.deployment.Nodes() {
			n.Kill()
		}
		s.deployment.Stop()
	}
	for _, closer := range s.closers {
		_ = closer.Close()
	}
}

// await fails the drill unless something comes true within the step timeout.
func (s *setup) await(ctx context.Context, what string, done func() bool) error {
	for deadline := time.Now().Add(s.stepTimeout); !done(); {
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s", s.stepTimeout, what)
		}
		if err := sleep(ctx, recheck); err != nil {
			return err
		}
	}
	return nil
}

// awaitAsk waits until an ask begun after an instant satisfies a test.
func (s *setup) awaitAsk(ctx context.Context, what string, after time.Duration, test func(*Ask) bool) error {
	return s.await(ctx, what, func() bool { return s.load.seen(after, test) })
}

// awaitReady waits for nodes to be ready, and fails if one has ended.
func (s *setup) awaitReady(ctx context.Context, nodes ...*node) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.stepTimeout, fmt.Errorf("waited %v", s.stepTimeout))
	defer cancel()
	for _, n := range nodes {
		if err := n.AwaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitHealth waits until every node is ready, and a new ask has been answered
// within each cell and from each to each other.
func (s *setup) awaitHealth(ctx context.Context) error {
	since := s.now()
	for _, from := range s.cells {
		if err := s.awaitReady(ctx, from.nodes...); err != nil {
			return err
		}
		for _, to := range s.cells {
			answered := func(a *Ask) bool { return a.From == from.Name && a.To == to.Name && a.Status == replied }
			what := fmt.Sprintf("cell %s to get an answer from echo@%s", from.Name, to.Name)
			if err := s.awaitAsk(ctx, what, since, answered); err != nil {
				return err
			}
		}
	}
	return nil
}
