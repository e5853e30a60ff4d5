package relay

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

const (
	maxDatagram  = 64 << 10
	socketBuffer = 4 << 20
	// clientIdle is how long a client's socket is kept after it last sent anything.
	clientIdle = time.Minute
)

// A UDP relays datagrams between its clients and one target. Each client has a
// socket of its own towards the target, as it would behind a NAT.
type UDP struct {
	front  *net.UDPConn
	target *net.UDPAddr
	loops  sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	rng     *rand.Rand
	faults  path
	clients map[netip.AddrPort]*net.UDPConn
	counts  Counts
	freeAt  [2]time.Time // when each direction will have passed what it has queued
}

// Counts are what a relay has done to datagrams.
type Counts struct{ Lost, Doubled, Delayed int }

// NewUDP starts a relay to target on a free loopback port.
func NewUDP(target string) (*UDP, error) {
	to, err := net.ResolveUDPAddr("udp", target)
	if err != nil {
		return nil, fmt.Errorf("relay to %s: %w", target, err)
	}
	front, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(anyPort)))
	if err != nil {
		return nil, fmt.Errorf("relay to %s: %w", target, err)
	}
	_ = front.SetReadBuffer(socketBuffer)
	r := &UDP{front: front, target: to, rng: newRand(1), clients: make(map[netip.AddrPort]*net.UDPConn)}
	r.loops.Go(r.loopFront)
	return r, nil
}

// Addr returns the address to use in place of the target's.
func (r *UDP) Addr() string { return r.front.LocalAddr().String() }

// Seed sets the source of the relay's chances.
func (r *UDP) Seed(seed uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rng = newRand(seed)
}

// Set says what happens to every client's datagrams from now on.
func (r *UDP) Set(toTarget, fromTarget Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = path{toTarget, fromTarget}
}

// Counts returns what the relay has done so far.
func (r *UDP) Counts() Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

// Close stops the relay. Datagrams that it still holds are lost.
func (r *UDP) Close() error {
	r.mu.Lock()
	r.closed = true
	for _, back := range r.clients {
		_ = back.Close()
	}
	r.mu.Unlock()
	err := r.front.Close()
	r.loops.Wait()
	return err
}

func (r *UDP) loopFront() {
	buf := make([]byte, maxDatagram)
	for {
		n, client, err := r.front.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			continue
		}
		if back := r.back(client); back != nil {
			r.carry(inward, buf[:n], func(p []byte) { _, _ = back.Write(p) })
		}
	}
}

// back returns a client's socket towards the target, or nil if it can have none.
func (r *UDP) back(client netip.AddrPort) *net.UDPConn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	back := r.clients[client]
	if back == nil {
		var err error
		if back, err = net.DialUDP("udp", nil, r.target); err != nil {
			return nil
		}
		_ = back.SetReadBuffer(socketBuffer)
		r.clients[client] = back
		r.loops.Go(func() { r.loopBack(client, back) })
	}
	_ = back.SetReadDeadline(time.Now().Add(clientIdle))
	return back
}

func (r *UDP) loopBack(client netip.AddrPort, back *net.UDPConn) {
	buf := make([]byte, maxDatagram)
	for {
		n, err := back.Read(buf)
		if err == nil {
			r.carry(outward, buf[:n], func(p []byte) { _, _ = r.front.WriteToUDPAddrPort(p, client) })
		} else if !errors.Is(err, syscall.ECONNREFUSED) { // which says only that the target is down
			break
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.clients, client)
	_ = back.Close()
}

// carry sends a datagram on as its direction's fault allows.
func (r *UDP) carry(d direction, datagram []byte, send func([]byte)) {
	r.mu.Lock()
	lags := r.queue(d, len(datagram), r.faults[d].fate(r.rng))
	r.counts.add(lags)
	r.mu.Unlock()
	for _, lag := range lags {
		if lag <= 0 {
			send(datagram)
			continue
		}
		held := bytes.Clone(datagram)
		time.AfterFunc(lag, func() { send(held) })
	}
}

// queue adds to a datagram's lags its wait for a direction that has a rate. r.mu must be held.
func (r *UDP) queue(d direction, size int, lags []time.Duration) []time.Duration {
	rate, now := r.faults[d].Rate, time.Now()
	wait := max(r.freeAt[d].Sub(now), 0)
	switch {
	case rate == 0:
		return lags
	case wait > longestQueue:
		return nil
	}
	wait += time.Duration(size) * time.Second / time.Duration(rate)
	r.freeAt[d] = now.Add(wait)
	for i := range lags {
		lags[i] += wait
	}
	return lags
}

func (c *Counts) add(lags []time.Duration) {
	switch {
	case len(lags) == 0:
		c.Lost++
	case len(lags) > 1:
		c.Doubled++
	case lags[0] > 0:
		c.Delayed++
	}
}
