// Package cell opens one node of a cell, from the modules that wire.go lists. Package gateway serves a Node's doors.
package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/health/nodestat"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/cluster"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/node"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/atomicfile"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// A Node is one running member of a cell.
type Node struct {
	log    *slog.Logger
	secret did.Secret // as the node started with it
	store  *raftstore.Store
	host   *seam.Host

	env      *kernel.Env
	kernel   *kernel.Kernel
	internal *grpc.Server    // for the cell's other nodes
	doors    *cluster.Client // for callers' calls, which go to the leader
	seats    *people.SeatChecker

	// The node itself uses these modules.
	manager *node.Manager
	router  *peer.Router
	runner  *run.Runner
	stats   *nodestat.Collector

	leaving atomic.Bool
	stop    context.CancelFunc
	loops   sync.WaitGroup
}

// Open starts a node. It returns before the node has joined its cell, but waits,
// until ctx ends, for a secret that it needs in order to join.
func Open(ctx context.Context, cfg Config) (*Node, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	secret, found, err := findSecret(ctx, cfg)
	if err != nil {
		return nil, err
	}
	n := &Node{log: cfg.Logger, secret: secret}
	if err := n.bind(cfg); err != nil {
		return nil, err
	}
	if err := n.start(cfg, n.modules); err != nil {
		return nil, err
	}
	if found {
		if err = atomicfile.CreatePrivate(cfg.secretPath(), secret.Text()); err != nil {
			err = fmt.Errorf("write the new cell's secret: %w", err)
		} else {
			err = n.store.Found(ctx)
		}
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// bind takes the ports before the directory, so that a port in use leaves nothing behind.
func (n *Node) bind(cfg Config) (err error) {
	// The key is the node's own, since no two running members have one name. It
	// lasts across restarts, which lets the node reset its old connections at once.
	nodeKey := n.secret.Key("node/v1/" + cfg.Cell + "/" + cfg.Node)
	n.host, err = seam.Listen(seam.Config{Listen: cfg.Seam, NodeKey: nodeKey, Logger: cfg.Logger})
	if err != nil {
		return listenError("--seam", cfg.Seam, err)
	}
	port, err := net.Listen("tcp", cfg.Cluster)
	if err != nil {
		return errors.Join(listenError("--cluster", cfg.Cluster, err), n.host.Close())
	}
	cfg.AdvertiseSeam = advertised(cfg.AdvertiseSeam, cfg.Seam, n.host.Addr())
	n.store, err = raftstore.Open(raftstore.Config{
		Dir: cfg.Dir, OwnFiles: cfg.ownFiles(), Cell: cfg.Cell, Node: cfg.Node, Key: n.secret.ClusterKey(),
		Listener: port, Advertise: advertised(cfg.AdvertiseCluster, cfg.Cluster, port.Addr().String()),
		Join: cfg.Join, Labels: cfg.labels(), ElectionTimeout: cfg.ElectionTimeout, SnapshotBytes: cfg.SnapshotBytes,
		Logger: cfg.Logger, At: cfg.At,
	})
	if err != nil {
		return errors.Join(err, n.host.Close())
	}
	return nil
}

func listenError(flag, addr string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use; stop what has it, or choose another with %s", addr, flag)
	}
	return fmt.Errorf("%s: %w", flag, err)
}

// start joins the modules, and runs them. If it fails, the store and the seam are closed.
func (n *Node) start(cfg Config, modules func(Config) []kernel.Module) (err error) {
	loader := identity.NewLoader(n.store, n.secret)
	n.env = &kernel.Env{
		Store: n.store, Identity: loader, Cluster: cluster.New(n.store, loader, cluster.Internal), Log: n.log, At: cfg.at,
		Node: cfg.Node,
	}
	n.kernel, err = kernel.Open(n.env, kernel.Options{MaxLiveAsks: cfg.MaxLiveAsks}, modules(cfg))
	if err != nil {
		return errors.Join(err, n.host.Close(), n.store.Close())
	}
	n.doors = cluster.New(n.store, loader, cluster.Doors)
	n.seats = people.NewSeatChecker(n.store)

	n.internal = grpc.NewServer()
	n.kernel.RegisterNodeServices(n.internal)
	fromNodes := n.env.Cluster.Listen()
	n.loops.Go(func() { _ = n.internal.Serve(fromNodes) })
	n.host.Serve(&peer.Inbound{Router: n.router})

	var ctx context.Context
	ctx, n.stop = context.WithCancel(context.Background())
	n.loops.Go(func() { n.loopLead(ctx) })
	n.loops.Go(func() { n.runAll(ctx, n.kernel.NodeLoops) })
	return nil
}

// Done is closed when the node has failed or is being closed.
func (n *Node) Done() <-chan struct{} { return n.store.Done() }

// Err returns why the node failed, or nil if it has not.
func (n *Node) Err() error { return n.store.Err() }

// drainCalls is how long a leader that is stopping waits for its consequential calls.
const drainCalls = 5 * time.Second

// Leave readies the node to be closed: it stops being ready and, if it leads,
// hands over. Its doors go on working, through the new leader.
func (n *Node) Leave(ctx context.Context) {
	n.leaving.Store(true)
	if leader, _ := n.store.Leader(); !leader.Here {
		return
	}
	draining, cancel := context.WithTimeout(ctx, drainCalls)
	defer cancel()
	if err := n.runner.Drain(draining); errors.Is(err, context.DeadlineExceeded) {
		n.log.Warn("a consequential call is still under way, and its outcome will be unknown")
	}
	successor, err := n.store.Heir(ctx)
	if err != nil {
		return
	}
	if err := n.store.Transfer(ctx, successor.ID); err != nil {
		n.log.Warn("could not hand over the lead", "to", successor.Name, "error", err)
		return
	}
	n.log.Info("handed over the lead", "to", successor.Name)
}

// Close stops the node.
func (n *Node) Close() error {
	n.stop()
	n.internal.Stop()
	n.loops.Wait()
	return errors.Join(n.host.Close(), n.store.Close())
}

// Acts lists the kinds of act that can hold, such as level.open. All tool calls are the kind "tool".
func (n *Node) Acts() []string { return n.env.Holds.Kinds() }
