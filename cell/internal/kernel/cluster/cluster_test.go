package cluster

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startNodes returns the clients of a booted cell. Each node serves the health of its own ID.
func startNodes(t *testing.T, size int) (clients []*Client) {
	secret, join := did.NewSecret(), []string(nil)
	for i := range size {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		join = append(join, listener.Addr().String())
		store, err := raftstore.Open(raftstore.Config{
			Dir: t.TempDir(), Cell: "one", Node: fmt.Sprint("n", i), Listener: listener, Join: join[:1],
			Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), Logger: slog.New(slog.DiscardHandler),
		})
		check(t, err)
		t.Cleanup(func() { _ = store.Close() })
		c := New(store, identity.NewLoader(store, secret), Internal)
		if i == 0 {
			boot(t, store, secret)
		}
		serveHealth(t, c)
		clients = append(clients, c)
	}
	for _, c := range clients {
		await(t, c.store, c.store.Ready)
	}
	return clients
}

func await(t *testing.T, store *raftstore.Store, holds func() bool) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(t, wait.Loop(ctx, store, func() (wait.Next, error) {
		if holds() {
			return wait.Done, nil
		}
		return wait.Within(retryInterval), nil
	}))
}

func boot(t *testing.T, store *raftstore.Store, secret did.Secret) {
	check(t, store.Found(t.Context()))
	await(t, store, store.Ready)
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		sealed := identity.NewSealed("one", secret)
		sealed.Epoch = store.Epoch()
		identity.Table.Put(tx, sealed)
		return nil
	})
}

func serveHealth(t *testing.T, c *Client) {
	states, server := health.NewServer(), grpc.NewServer()
	states.SetServingStatus(c.store.ID(), healthv1.HealthCheckResponse_SERVING)
	healthv1.RegisterHealthServer(server, states)
	listener := c.Listen()
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
}

// whoAnswers returns the ID of the node at the other end.
func whoAnswers(ctx context.Context, conn grpc.ClientConnInterface) (id string, err error) {
	list, err := healthv1.NewHealthClient(conn).List(ctx, &healthv1.HealthListRequest{})
	for name := range list.GetStatuses() {
		id += name
	}
	return id, err
}

func whoLeads(ctx context.Context, c *Client) (id string, err error) {
	here := func(context.Context) error {
		id = c.store.ID()
		return nil
	}
	there := func(ctx context.Context, conn grpc.ClientConnInterface) (err error) {
		id, err = whoAnswers(ctx, conn)
		return err
	}
	err = c.AtLeader(ctx, here, there)
	return id, err
}

func TestACallReachesItsNodeOrWhicheverLeads(t *testing.T) {
	t.Parallel()
	nodes, ctx := startNodes(t, 3), t.Context()
	for _, to := range nodes {
		if id, err := AtNode(ctx, nodes[1], to.store.ID(), time.Minute, whoAnswers); id != to.store.ID() {
			t.Errorf("a call to %s reached %q, %v", to.store.ID(), id, err)
		}
	}

	first, err := whoLeads(ctx, nodes[0])
	check(t, err)
	var others []*Client
	for _, c := range nodes {
		if c.store.ID() == first {
			check(t, c.store.Close())
		} else {
			others = append(others, c)
		}
	}
	for _, c := range others {
		if id, err := whoLeads(ctx, c); err != nil || id == "" || id == first {
			t.Errorf("after %s was lost, a call reached %q, %v", first, id, err)
		}
	}

	check(t, others[0].store.Close())
	await(t, others[1].store, func() bool {
		leader, _ := others[1].store.Leader()
		return leader.ID == ""
	})
	if _, err := whoLeads(ctx, others[1]); !errors.Is(err, errNoLeader) {
		t.Errorf("with no majority, got %v", err)
	}
}

func TestNothingRunsHereBeforeTheCellHasBooted(t *testing.T) {
	store := storetest.Open(t)
	c := New(store, identity.NewLoader(store, did.NewSecret()), Internal)
	err := c.Here(t.Context(), func(context.Context) error { return errors.New("it ran") })
	if !errors.Is(err, errNoLeader) {
		t.Error(err)
	}
}
