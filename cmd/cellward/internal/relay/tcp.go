package relay

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"
)

const (
	chunkBytes = 32 << 10
	// retransmit is how long a stream stalls for a lost segment: TCP's least timeout on Linux.
	retransmit = 200 * time.Millisecond
	// acceptAgain is the pause after a failure to accept, such as having no descriptors left.
	acceptAgain = 10 * time.Millisecond
)

// A TCP relays connections to one node's cluster port, and tells them apart by
// the node that dialled. It treats a stream as a network under TCP would: a cut
// is silence, not a reset, and what was sent meanwhile arrives when it heals.
// Loss is a stall, and nothing is doubled or reordered.
type TCP struct {
	front  net.Listener
	target string
	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	loops  sync.WaitGroup

	mu      sync.Mutex
	rng     *rand.Rand
	faults  map[string]path // by dialling node
	changed chan struct{}   // closed and replaced when faults changes
}

// NewTCP starts a relay to target on a free loopback port.
func NewTCP(target string) (*TCP, error) {
	front, err := net.Listen("tcp", anyPort)
	if err != nil {
		return nil, fmt.Errorf("relay to %s: %w", target, err)
	}
	r := &TCP{front: front, target: target, rng: newRand(1), faults: make(map[string]path), changed: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.loops.Go(r.loopAccept)
	return r, nil
}

// Addr returns the address to use in place of the target's.
func (r *TCP) Addr() string { return r.front.Addr().String() }

// Seed sets the source of the relay's chances.
func (r *TCP) Seed(seed uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rng = newRand(seed)
}

// Set says what happens from now on to the connections that one node has
// dialled, or will. A dialler that does not name itself is the node "".
func (r *TCP) Set(node string, toTarget, fromTarget Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults[node] = path{toTarget, fromTarget}
	close(r.changed)
	r.changed = make(chan struct{})
}

// Close stops the relay and ends its connections.
func (r *TCP) Close() error {
	r.cancel()
	err := r.front.Close()
	r.loops.Wait()
	return err
}

func (r *TCP) loopAccept() {
	for {
		client, err := r.front.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(acceptAgain)
			continue
		}
		r.loops.Go(func() { r.serve(client) })
	}
}

func (r *TCP) serve(client net.Conn) {
	defer r.own(client)()
	node, hello := sniff(client)
	if !r.hold(node, inward) {
		return
	}
	target, err := new(net.Dialer).DialContext(r.ctx, "tcp", r.target)
	if err != nil {
		r.hold(node, outward) // a refusal does not cross a cut either
		return
	}
	defer r.own(target)()
	var pumps sync.WaitGroup
	pumps.Go(func() { r.pump(node, inward, target, io.MultiReader(hello, client)) })
	r.pump(node, outward, client, target)
	pumps.Wait()
}

// own closes conn when the relay closes, or when release is called.
func (r *TCP) own(conn net.Conn) (release func()) {
	stop := context.AfterFunc(r.ctx, func() { _ = conn.Close() })
	return func() {
		stop()
		_ = conn.Close()
	}
}

// pump copies one direction of a connection, its end included.
func (r *TCP) pump(node string, d direction, to net.Conn, from io.Reader) {
	chunk := make([]byte, chunkBytes)
	for {
		n, ended := from.Read(chunk)
		if !r.hold(node, d) {
			return
		}
		if _, err := to.Write(chunk[:n]); err != nil || ended != nil {
			_ = to.(*net.TCPConn).CloseWrite()
			return
		}
	}
}

// hold waits until traffic may pass, and reports false if the relay closed first.
func (r *TCP) hold(node string, d direction) bool {
	for {
		r.mu.Lock()
		fault, changed := r.faults[node][d], r.changed
		lag := fault.lag(r.rng)
		if r.rng.Float64() < fault.Loss {
			lag += retransmit
		}
		r.mu.Unlock()

		var due <-chan time.Time
		switch {
		case fault.Loss >= 1:
		case lag <= 0:
			return true
		default:
			due, changed = time.After(lag), nil
		}
		select {
		case <-due:
			return true
		case <-changed:
		case <-r.ctx.Done():
			return false
		}
	}
}

// sniff reads the TLS ClientHello that opens a connection, in which a node names
// itself in clear as the protocol "from/NODE". It also returns all that it read.
func sniff(conn net.Conn) (node string, read io.Reader) {
	tap := &tap{Conn: conn}
	_ = tls.Server(tap, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		for _, protocol := range hello.SupportedProtos {
			if name, ok := strings.CutPrefix(protocol, "from/"); ok {
				node = name
			}
		}
		return nil, errors.ErrUnsupported // the handshake is the target's to finish
	}}).Handshake()
	return node, &tap.read
}

// A tap is a connection that keeps what is read from it, and never writes.
type tap struct {
	net.Conn
	read bytes.Buffer
}

func (t *tap) Read(p []byte) (int, error) { return io.TeeReader(t.Conn, &t.read).Read(p) }

func (*tap) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }
