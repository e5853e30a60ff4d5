package conformance

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/gateway"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const patience = 30 * time.Second

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func wantWords(t testing.TB, got any, words string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), words) {
		t.Fatalf("got %v, want it to say %q", got, words)
	}
}

var portsGiven atomic.Int64

// freeAddr returns a port below those of outgoing connections, so that it is
// still free when a node restarts.
func freeAddr(t testing.TB) string {
	for range 1000 {
		addr := fmt.Sprintf("127.0.0.1:%d", 6000+(int64(os.Getpid())*500+portsGiven.Add(1))%4000)
		ln, errTCP := net.Listen("tcp", addr)
		if errTCP == nil {
			check(t, ln.Close())
		}
		conn, errUDP := net.ListenPacket("udp", addr)
		if errUDP == nil {
			check(t, conn.Close())
		}
		if errTCP == nil && errUDP == nil {
			return addr
		}
	}
	t.Fatal("no free port")
	return ""
}

// A testCell is real nodes in this process, each behind a real door.
type testCell struct {
	*client.Client // the owner's, through any node

	t          testing.TB
	name       string
	secret     did.Secret
	secretFile string
	seat       string
	nodes      []*testNode
	masters    []*caller // besides the owner
}

type testNode struct {
	cell *testCell
	cfg  cell.Config
	door gateway.Config
	http string

	node   *cell.Node
	server *gateway.Server

	mu   sync.Mutex
	gate chan struct{} // if set, the node applies nothing until it is closed
}

// layCell plans a cell, so that a test may change its nodes before they start.
func layCell(t testing.TB, name string, size int) *testCell {
	c := &testCell{t: t, name: name, secret: did.NewSecret(), secretFile: filepath.Join(t.TempDir(), "secret")}
	check(t, os.WriteFile(c.secretFile, c.secret.Text(), 0o600))
	var join []string
	for i := range size {
		n := &testNode{cell: c, http: freeAddr(t)}
		n.cfg = cell.Config{
			SecretFile: c.secretFile, Cell: name, Node: fmt.Sprint("n", i), AdvertiseHTTP: n.http,
			Cluster: freeAddr(t), Seam: freeAddr(t), At: n.at,
		}
		if _, benchmark := t.(*testing.B); !benchmark {
			n.cfg.Logger = slog.New(slog.NewTextHandler(t.Output(), nil)).With("node", name+"/"+n.cfg.Node)
			n.door.Logger = n.cfg.Logger
		}
		n.wipe()
		c.nodes, join = append(c.nodes, n), append(join, n.cfg.Cluster)
	}
	for _, n := range c.nodes {
		n.cfg.Join = join
	}
	return c
}

func newCell(t testing.TB, size int) *testCell { return layCell(t, "one", size).found() }

// newPair returns cells one and two, each the other's peer.
func newPair(t testing.TB, size int) (one, two *testCell) {
	one, two = layCell(t, "one", size), layCell(t, "two", size)
	one.knows(two)
	two.knows(one)
	one.found()
	two.found()
	one.awaitPeer("two", "up")
	two.awaitPeer("one", "up")
	return one, two
}

func (c *testCell) knows(other *testCell) {
	p := cell.Peer{Name: other.name}
	for _, n := range other.nodes {
		p.Addresses = append(p.Addresses, n.cfg.Seam)
	}
	for _, n := range c.nodes {
		n.cfg.Peers = append(n.cfg.Peers, p)
	}
}

func (c *testCell) found() *testCell {
	for _, n := range c.nodes {
		n.open()
	}
	_, _, err := cell.Init(c.t.Context(), c.nodes[0].cfg.Cluster, c.secretFile)
	check(c.t, err)
	c.takeSeat()
	return c
}

// takeSeat waits for the running nodes, and takes the seat that the first one wrote.
func (c *testCell) takeSeat() {
	c.awaitReady()
	c.seat = strings.TrimSpace(string(must(os.ReadFile(filepath.Join(c.nodes[0].cfg.Dir, cell.SeatFile)))))
	c.Client = c.client(c.seat, c.nodes...)
}

func (c *testCell) awaitReady() {
	for _, n := range c.nodes {
		if n.node != nil {
			eventually(c.t, n.cfg.Node+" is ready", func() bool { check(c.t, n.node.Err()); return n.node.Ready() == nil })
		}
	}
}

func (c *testCell) client(seat string, nodes ...*testNode) *client.Client {
	cfg := client.Config{Seat: seat, Patience: patience}
	for _, n := range nodes {
		cfg.URLs = append(cfg.URLs, n.http)
	}
	cl := must(client.New(cfg))
	c.t.Cleanup(func() { _ = cl.Close() })
	return cl
}

func (c *testCell) stop() {
	for _, n := range c.nodes {
		n.close()
	}
}

func (c *testCell) start() {
	for _, n := range c.nodes {
		n.open()
	}
	c.awaitReady()
}

func (n *testNode) wipe() {
	n.cfg.Dir = n.cell.t.TempDir()
	n.cell.t.Cleanup(n.close)
}

func (n *testNode) open() {
	t := n.cell.t
	var err error
	n.node, err = cell.Open(t.Context(), n.cfg)
	check(t, err)
	n.server, err = gateway.Serve(must(net.Listen("tcp", n.http)), n.node, n.door)
	check(t, err)
}

// close stops a node at once, with no handover and no wait for its calls.
func (n *testNode) close() {
	if n.node == nil {
		return
	}
	n.release()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	n.server.Shutdown(ended)
	check(n.cell.t, n.node.Close())
	n.node = nil
}

func (n *testNode) at(point string) {
	n.mu.Lock()
	gate := n.gate
	n.mu.Unlock()
	if gate != nil && point == "apply-due" {
		<-gate
	}
}

// stall keeps the node from applying entries, until release.
func (n *testNode) stall() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.gate = make(chan struct{})
}

func (n *testNode) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.gate != nil {
		close(n.gate)
		n.gate = nil
	}
}

func (c *testCell) status() *cellwardv1.Cell {
	c.t.Helper()
	status, err := c.GetCell(c.t.Context(), &cellwardv1.GetCellRequest{})
	check(c.t, err)
	return status
}

// roles returns the leader and the other nodes.
func (c *testCell) roles() (leader *testNode, followers []*testNode) {
	name := c.status().Leader
	for _, n := range c.nodes {
		if n.cfg.Node == name {
			leader = n
		} else {
			followers = append(followers, n)
		}
	}
	return leader, followers
}

func (c *testCell) peer(name string) *cellwardv1.Peer {
	for _, p := range c.status().Peers {
		if p.Name == name {
			return p
		}
	}
	return nil
}

func (c *testCell) awaitPeer(name, state string) {
	c.t.Helper()
	eventually(c.t, c.name+" has "+name+" "+state, func() bool { return c.peer(name).GetState() == state })
}

func (c *testCell) cut(name string) {
	c.t.Helper()
	_, err := c.CutPeer(c.t.Context(), &cellwardv1.CutPeerRequest{Name: name})
	check(c.t, err)
}

func (c *testCell) heal(name string) {
	c.t.Helper()
	_, err := c.HealPeer(c.t.Context(), &cellwardv1.HealPeerRequest{Name: name})
	check(c.t, err)
}

// file returns an ask once it is durable.
func (c *testCell) file(text string) *cellwardv1.Ask {
	c.t.Helper()
	a, err := c.CreateAsk(c.t.Context(), &cellwardv1.CreateAskRequest{Text: text})
	check(c.t, err)
	return a
}

// ended returns an ask once it has ended.
func (c *testCell) ended(a *cellwardv1.Ask) *cellwardv1.Ask {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	a, err := c.Follow(ctx, c.get(a), nil)
	check(c.t, err)
	return a
}

func (c *testCell) ask(text string) *cellwardv1.Ask {
	c.t.Helper()
	return c.ended(c.file(text))
}

func (c *testCell) get(a *cellwardv1.Ask) *cellwardv1.Ask {
	c.t.Helper()
	a, err := c.GetAsk(c.t.Context(), &cellwardv1.GetAskRequest{Id: a.Id})
	check(c.t, err)
	return a
}

func (c *testCell) asks(status string) (all []*cellwardv1.Ask) {
	c.t.Helper()
	for req := (&cellwardv1.ListAsksRequest{Status: status, PageSize: 1000}); ; {
		page, err := c.ListAsks(c.t.Context(), req)
		check(c.t, err)
		if all, req.PageToken = append(all, page.Asks...), page.NextPageToken; req.PageToken == "" {
			return all
		}
	}
}

// facts returns those of a kind, or all.
func (c *testCell) facts(kind string) (all []*cellwardv1.Fact) {
	c.t.Helper()
	for req := (&cellwardv1.ListFactsRequest{PageSize: 1000}); ; {
		page, err := c.ListFacts(c.t.Context(), req)
		check(c.t, err)
		for _, f := range page.Facts {
			if kind == "" || f.Kind == kind {
				all = append(all, f)
			}
		}
		if req.PageToken = page.NextPageToken; req.PageToken == "" {
			return all
		}
	}
}

func journey(a *cellwardv1.Ask) string {
	var steps []string
	for _, step := range a.Journey {
		steps = append(steps, step.Words)
	}
	return strings.Join(steps, "\n")
}

// agree gives the owner's Yes to a hold that a door has just returned.
func (c *testCell) agree(h *cellwardv1.Hold, err error) {
	c.t.Helper()
	check(c.t, err)
	h, err = c.ConfirmHold(c.t.Context(), &cellwardv1.ConfirmHoldRequest{Id: h.Id})
	if check(c.t, err); h.Status != "confirmed" {
		c.t.Fatalf("after a Yes the hold is %s: %s", h.Status, h.Why)
	}
}
