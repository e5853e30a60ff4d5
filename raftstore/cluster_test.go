package raftstore

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const testTimeout = 30 * time.Second

// rows holds "key=value" strings, and is indexed by value.
var (
	rows    = NewTable("row", func(m *wrapperspb.StringValue) Key { return Text(keyOf(m)) })
	byValue = rows.Index("row.value", func(m *wrapperspb.StringValue) Key { return Text(valueOf(m)).Text(keyOf(m)) })
	tally   = NewCounter("tally")
	chores  = NewQueue[*wrapperspb.StringValue]("chore")
)

func row(key, value string) *wrapperspb.StringValue { return wrapperspb.String(key + "=" + value) }
func keyOf(m *wrapperspb.StringValue) string {
	key, _, _ := strings.Cut(m.GetValue(), "=")
	return key
}

func valueOf(m *wrapperspb.StringValue) string {
	_, value, _ := strings.Cut(m.GetValue(), "=")
	return value
}

func testKey(n byte) ed25519.PrivateKey { return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, 32)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one that says %q", err, words)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// A cluster is real stores on loopback, with a network that can be cut and
// states that lose their unsynced writes in a crash.
type cluster struct {
	t     testing.TB
	tune  func(*Config)
	nodes []*node

	mu    sync.Mutex
	cut   map[string]bool        // addresses that are isolated
	conns map[net.Conn][2]string // each connection's two ends
}

type node struct {
	*cluster
	name, dir, addr string
	fs              vfs.FS

	mu    sync.Mutex
	store *Store // nil while it is down
	at    func(point string)
}

func newCluster(t testing.TB, size int, tune func(*Config)) *cluster {
	c := &cluster{t: t, tune: tune, cut: map[string]bool{}, conns: map[net.Conn][2]string{}}
	for range size {
		c.add()
	}
	for _, n := range c.nodes {
		n.start()
	}
	if size > 0 {
		check(t, c.nodes[0].open().Found(t.Context()))
		c.awaitReady()
	}
	for _, n := range c.nodes {
		eventually(t, n.name+" knows every voter", func() bool { return len(n.open().voters()) == size })
	}
	return c
}

func onDisk(cfg *Config) { cfg.fs = vfs.Default }

func (c *cluster) add() *node {
	n := &node{cluster: c, name: fmt.Sprintf("n%d", len(c.nodes)+1), addr: freeAddr(c.t)}
	n.wipe()
	c.nodes = append(c.nodes, n)
	return n
}

var ports struct {
	sync.Mutex
	next int
}

// freeAddr returns a port below the range that the kernel gives to outgoing
// connections, so that it is still free when a node restarts.
func freeAddr(t testing.TB) string {
	ports.Lock()
	defer ports.Unlock()
	for range 2000 {
		ports.next++
		addr := fmt.Sprintf("127.0.0.1:%d", 10000+(os.Getpid()*200+ports.next)%4000)
		if ln, err := net.Listen("tcp", addr); err == nil {
			check(t, ln.Close())
			return addr
		}
	}
	t.Fatal("no free port")
	return ""
}

func (n *node) wipe() {
	n.dir = n.t.TempDir()
	n.t.Cleanup(n.stop)
	mem := vfs.NewCrashableMem()
	check(n.t, mem.MkdirAll(n.dir, 0o700))
	n.fs = mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: newRand(0)})
	for dir := n.dir; dir != "/"; {
		dir = mem.PathDir(dir)
		f := must(n.fs.OpenDir(dir))
		check(n.t, errors.Join(f.Sync(), f.Close()))
	}
}

func (n *node) config() Config {
	cfg := Config{
		Dir: n.dir, Cell: "test", Node: n.name, Key: testKey(1),
		Listener: must(net.Listen("tcp", n.addr)), ElectionTimeout: 200 * time.Millisecond,
		Logger: slog.New(slog.NewTextHandler(n.t.Output(), nil)).With("node", n.name),
		fs:     n.fs, dial: n.dialler(n.addr),
		At: func(point string) {
			n.mu.Lock()
			at := n.at
			n.mu.Unlock()
			if at != nil {
				at(point)
			}
		},
	}
	for _, other := range n.nodes {
		cfg.Join = append(cfg.Join, other.addr)
	}
	if n.tune != nil {
		n.tune(&cfg)
	}
	return cfg
}

func (n *node) start() *Store {
	n.t.Helper()
	s, err := Open(n.config())
	check(n.t, err)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.store = s
	return s
}

func (n *node) open() *Store {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.store
}

func (n *node) hook(at func(point string)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.at = at
}

func (n *node) take() *Store {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.store
	n.store, n.at = nil, nil
	return s
}

func (n *node) stop() {
	if s := n.take(); s != nil {
		check(n.t, s.Close())
	}
}

// crash stops the node and loses all of its state that was not synced. A store that has
// failed begins no commit to its log, so that file is left as its last commit left it.
func (n *node) crash() {
	s := n.take()
	s.fail(errors.New("crashed"))
	s.loops.Wait()
	n.fs = n.fs.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{})
	check(n.t, s.Close())
}

func (c *cluster) dialler(from string) dialFunc {
	return func(ctx context.Context, to string) (net.Conn, error) {
		conn, err := dialTCP(ctx, to)
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.cut[from] != c.cut[to] {
			_ = conn.Close()
			return nil, &net.OpError{Op: "dial", Err: errors.New("partitioned")}
		}
		c.conns[conn] = [2]string{from, to}
		return conn, nil
	}
}

// isolate parts the given nodes from the rest. With none, it heals the network.
func (c *cluster) isolate(nodes ...*node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.cut)
	for _, n := range nodes {
		c.cut[n.addr] = true
	}
	for conn, ends := range c.conns {
		if c.cut[ends[0]] != c.cut[ends[1]] {
			_ = conn.Close()
			delete(c.conns, conn)
		}
	}
}

func (c *cluster) awaitReady() {
	c.t.Helper()
	for _, n := range c.nodes {
		if s := n.open(); s != nil {
			eventually(c.t, n.name+" is ready", func() bool { check(c.t, s.Err()); return s.Ready() })
		}
	}
}

// leader waits for a node to lead, other than the given ones.
func (c *cluster) leader(except ...*node) (leader *node) {
	c.t.Helper()
	eventually(c.t, "a node leads", func() bool {
		for _, n := range c.others(except...) {
			if s := n.open(); s != nil {
				if l, _ := s.Leader(); l.Here {
					leader = n
				}
			}
		}
		return leader != nil
	})
	return leader
}

func (c *cluster) others(except ...*node) (others []*node) {
next:
	for _, n := range c.nodes {
		for _, e := range except {
			if e == n {
				continue next
			}
		}
		others = append(others, n)
	}
	return others
}

// atLeader runs an idempotent call on the leader, through any election.
func (c *cluster) atLeader(call func(*Store) error, except ...*node) (err error) {
	c.t.Helper()
	eventually(c.t, "a leader answers", func() bool {
		err = call(c.leader(except...).open())
		return !errors.Is(err, ErrNotLeader) && !errors.Is(err, ErrLeadershipLost)
	})
	return err
}

func (c *cluster) put(key, value string, except ...*node) {
	c.t.Helper()
	check(c.t, c.atLeader(func(s *Store) error { return s.Update(c.t.Context(), putting(key, value)) }, except...))
}

func putting(key, value string) func(*Tx) error {
	return func(tx *Tx) error {
		rows.Put(tx, row(key, value))
		return nil
	}
}

func peek(s *Store, key string) (value string) {
	_ = s.Peek(func(tx *Tx) error {
		m, err := rows.Get(tx, Text(key))
		value = valueOf(m)
		return err
	})
	return value
}

func dumpOf(t testing.TB, s *Store) []byte {
	var b bytes.Buffer
	check(t, s.Peek(func(tx *Tx) error { return writeDump(&b, tx.base, nil) }))
	return b.Bytes()
}

// awaitSameBytes waits until every running node holds exactly the leader's state.
func (c *cluster) awaitSameBytes() {
	c.t.Helper()
	check(c.t, c.atLeader(func(s *Store) error { return s.View(c.t.Context(), func(*Tx) error { return nil }) }))
	eventually(c.t, "the replicas hold the same bytes", func() bool {
		want := dumpOf(c.t, c.leader().open())
		for _, n := range c.nodes {
			if s := n.open(); s != nil && !bytes.Equal(dumpOf(c.t, s), want) {
				return false
			}
		}
		return true
	})
}

func (c *cluster) awaitVoters(names ...string) {
	c.t.Helper()
	eventually(c.t, fmt.Sprint("the voters are ", names), func() bool {
		var got []string
		for _, m := range must(c.leader().open().Members()) {
			got = append(got, fmt.Sprint(m.Name, map[bool]string{false: "?"}[m.Voter]))
		}
		return fmt.Sprint(got) == fmt.Sprint(names)
	})
}

func awaitFailure(t testing.TB, s *Store, words string) {
	t.Helper()
	eventually(t, "the node stops", func() bool { return s.Err() != nil })
	wantError(t, s.Err(), words)
}
