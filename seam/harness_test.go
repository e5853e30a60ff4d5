package seam

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/seam/internal/p2p"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience bounds every wait. It is not a measure of speed.
const patience = 20 * time.Second

// brisk retries and beats often, and takes a slow machine for neither silence
// nor a failed dial.
var brisk = timing{
	find:         patience,
	dial:         patience,
	relayPoll:    patience,
	retryMin:     10 * time.Millisecond,
	retryMax:     50 * time.Millisecond,
	firstVerdict: patience,
	met:          patience,
	beat:         20 * time.Millisecond,
	silentBeats:  1000,
	stall:        patience,
	idle:         2 * patience,
}

// A memCell is a cell in memory, which any number of nodes may serve.
type memCell struct {
	mu       sync.Mutex
	self     Self
	unready  bool
	leader   *Host
	peers    map[string]*Peer
	metErr   error
	hook     func(ctx context.Context, messages [][]byte) error // runs before a commit
	received []delivery
	refusals []Refusal
}

type delivery struct {
	from    Verified
	via     *Host
	message string
}

func newCell(name string) *memCell {
	return &memCell{self: Self{Name: name, Key: did.NewKey(), Epoch: 5}, peers: map[string]*Peer{}}
}

// with runs f under the cell's lock.
func (c *memCell) with(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// is returns a condition that is checked under the cell's lock.
func (c *memCell) is(f func() bool) func() bool {
	return func() (ok bool) {
		c.with(func() { ok = f() })
		return ok
	}
}

func (c *memCell) configure(name string, addresses ...string) {
	c.with(func() { c.peers[name] = &Peer{Name: name, Addresses: addresses} })
}

func (c *memCell) pin(other *memCell, addresses ...string) {
	s := other.self
	c.with(func() { c.peers[s.Name] = &Peer{Name: s.Name, DID: s.Key.DID(), Epoch: s.Epoch, Addresses: addresses} })
}

func (c *memCell) Peer(name string) (Peer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.peers[name]; p != nil {
		return *p, true
	}
	return Peer{}, false
}

func (c *memCell) Met(_ context.Context, s Sighting) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.peers[s.Name]; p != nil && c.metErr == nil {
		p.DID, p.Epoch, p.Advertised = s.DID, s.Epoch, s.Advertised // trusting the seam entirely
	}
	return c.metErr
}

func (c *memCell) Refused(r Refusal) {
	c.with(func() { c.refusals = append(c.refusals, r) })
}

func (c *memCell) deliveries() (all []delivery) {
	c.with(func() { all = slices.Clone(c.received) })
	return all
}

func (c *memCell) awaitRefusal(t *testing.T, cause Cause) (found Refusal) {
	t.Helper()
	eventually(t, "a refusal for "+string(cause), c.is(func() bool {
		return slices.ContainsFunc(c.refusals, func(r Refusal) bool { found = r; return r.Cause == cause })
	}))
	return found
}

// A node is a memCell as one Host sees it. It answers a batch with its messages joined.
type node struct {
	*memCell
	host *Host
}

func (n node) Self() (Self, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	self := n.self
	self.Leads = n.leader == n.host
	return self, !n.unready
}

func (n node) Receive(ctx context.Context, from Verified, messages [][]byte) ([]byte, error) {
	var hook func(context.Context, [][]byte) error
	n.with(func() { hook = n.hook })
	if hook != nil {
		if err := hook(ctx, messages); err != nil {
			return nil, err
		}
	}
	n.with(func() {
		for _, m := range messages {
			n.received = append(n.received, delivery{from, n.host, string(m)})
		}
	})
	return bytes.Join(messages, nil), nil
}

// start runs a node of the cell. The first one leads.
func (c *memCell) start(t testing.TB, timing timing) *Host {
	return c.startAt(t, timing, "127.0.0.1:0")
}

func (c *memCell) startAt(t testing.TB, timing timing, address string) *Host {
	t.Helper()
	h, err := listen(Config{Listen: address, NodeKey: did.NewKey()}, timing)
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	c.with(func() {
		if c.leader == nil {
			c.leader = h
		}
	})
	h.Serve(node{c, h})
	return h
}

// A pair is two cells of one node each, which have pinned each other.
type pair struct {
	one, two         *memCell
	hostOne, hostTwo *Host
	over             p2p.Transport // of what a test dials for itself
}

func newPair(t testing.TB, timing timing) pair {
	p := pair{one: newCell("one"), two: newCell("two"), over: p2p.QUIC}
	p.hostOne, p.hostTwo = p.one.start(t, timing), p.two.start(t, timing)
	p.one.pin(p.two, p.hostTwo.Addr())
	p.two.pin(p.one, p.hostOne.Addr())
	return p
}

// link returns one's link to two, once it is Up.
func (p pair) link(t testing.TB) *Link {
	t.Helper()
	l := p.hostOne.Keep(t.Context(), "two")
	await(t, l, Up, "")
	return l
}

// await waits for a state whose reason has these words.
func await(t testing.TB, l *Link, state State, words string) {
	t.Helper()
	deadline := time.After(patience)
	for {
		status, changed := l.Status()
		if status.State == state && strings.Contains(status.Why, words) {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			t.Fatalf("the link is %v, want %v with %q", status, state, words)
		}
	}
}

// staysUp returns a check that the link's status has not changed since this call.
func staysUp(t *testing.T, l *Link) func() {
	_, changed := l.Status()
	return func() {
		t.Helper()
		select {
		case <-changed:
			t.Error("the link did not stay up")
		default:
		}
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func batch(messages ...string) (b [][]byte) {
	for _, m := range messages {
		b = append(b, []byte(m))
	}
	return b
}

// send sends one message and checks its answer. Any goroutine may call it.
func send(t testing.TB, l *Link, message string) {
	t.Helper()
	if answer, err := l.Send(t.Context(), batch(message)); err != nil || string(answer) != message {
		t.Errorf("sent %.40q and got %.40q, %v", message, answer, err)
	}
}

// stall makes the cell hold each message "slow" until release is called.
func (c *memCell) stall() (entered <-chan context.Context, release func()) {
	held, gate := make(chan context.Context, 1), make(chan struct{})
	c.with(func() {
		c.hook = func(ctx context.Context, messages [][]byte) error {
			if string(messages[0]) != "slow" {
				return nil
			}
			held <- ctx
			select {
			case <-gate:
			case <-ctx.Done():
			}
			return ctx.Err()
		}
	})
	return held, func() { close(gate) }
}

// sendSlow sends "slow" in the background.
func sendSlow(ctx context.Context, l *Link) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := l.Send(ctx, batch("slow"))
		result <- err
	}()
	return result
}
