package p2p

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/sec"
	ma "github.com/multiformats/go-multiaddr"
)

// A cell's peers are configured by address, and libp2p dials only a node whose ID it knows. So a dial begins with
// a probe: a handshake that expects nobody, and fails with the ID of whoever answered. Probes overlap, so a path
// that comes back is found at once, however long a slow one is waited for. The first gives the round trip too.

const nobody = peer.ID("nobody")

// Patience is how long a dial waits.
type Patience struct {
	Find time.Duration // for any answer
	Base time.Duration // for the handshake after that, beside some round trips
}

// A path is an address at which a node has answered.
type path struct {
	address ma.Multiaddr
	node    peer.ID
	trip    time.Duration
}

// Dial makes a new connection to whichever node is at HOST:PORT, by the first of some transports if that
// gets through. A host name is resolved afresh, and its IP addresses race.
func (e *Endpoint) Dial(ctx context.Context, address string, wait Patience, over ...Transport) (*Conn, error) {
	p, err := e.find(ctx, address, wait.Find, over)
	if err != nil {
		return nil, err
	}
	for tries := 1; ; tries++ {
		c, err := e.dialPath(ctx, p, wait.Base)
		other, isOther := errors.AsType[sec.ErrPeerIDMismatch](err)
		if !isOther || tries == nodeTries {
			return c, err
		}
		p.node = other.Actual // a load balancer has several behind it
	}
}

func (e *Endpoint) dialPath(ctx context.Context, p path, base time.Duration) (*Conn, error) {
	t := e.swarm.TransportForDialing(p.address)
	if t == nil {
		return nil, net.ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, base+slowTrips*p.trip)
	defer cancel()
	dialled, err := t.Dial(ctx, p.address, p.node)
	if err != nil {
		return nil, err
	}
	c, err := e.adopter.adopt(dialled)
	if err == nil {
		c.Measured(p.trip)
	}
	return c, err
}

func (e *Endpoint) find(ctx context.Context, address string, most time.Duration, over []Transport) (path, error) {
	var probes sync.WaitGroup
	defer probes.Wait()
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	remotes, err := resolve(ctx, address)
	if err != nil {
		return path{}, err
	}
	found := make(chan path)
	probe := func(t Transport) {
		if !slices.Contains(over, t) {
			return
		}
		for _, remote := range remotes {
			probes.Go(func() { e.probe(ctx, t.at(remote), found) })
		}
	}

	var overTCP path
	var lastChance <-chan time.Time
	ticks := time.Tick(probePace)
	probe(over[0])
	for tick := 0; ; {
		select {
		case <-ticks:
			tick++
			if tick%2 == 0 {
				probe(QUIC)
			} else if tick%4 == 1 {
				probe(TCP)
			}
		case p := <-found:
			if transportOf(p.address) == over[0] {
				return p, nil
			}
			if lastChance == nil { // the path may have only just come back for both
				overTCP = p
				lastChance = time.After(p.trip + probePace)
				probe(QUIC)
			}
		case <-lastChance:
			return overTCP, nil
		case <-ctx.Done():
			if lastChance != nil {
				return overTCP, nil
			}
			return path{}, ctx.Err()
		}
	}
}

// probe tells found if a node answers at an address.
func (e *Endpoint) probe(ctx context.Context, address ma.Multiaddr, found chan<- path) {
	t := e.swarm.TransportForDialing(address)
	if t == nil {
		return
	}
	began := time.Now()
	_, err := t.Dial(ctx, address, nobody)
	other, answered := errors.AsType[sec.ErrPeerIDMismatch](err)
	if !answered {
		return
	}
	p := path{address: address, node: other.Actual, trip: time.Since(began)}
	if transportOf(address) == TCP {
		p.trip /= tcpTrips
	}
	select {
	case found <- p:
	case <-ctx.Done():
	}
}

// resolve returns those of an address's ports to which this machine has a route.
func resolve(ctx context.Context, address string) (remotes []netip.AddrPort, err error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	err = &net.DNSError{Err: "no addresses", Name: host}
	for _, ip := range ips[:min(len(ips), maxIPs)] {
		remote := netip.AddrPortFrom(ip.Unmap(), uint16(port))
		if _, err = sourceFor(remote); err == nil {
			remotes = append(remotes, remote)
		}
	}
	if remotes == nil {
		return nil, err
	}
	return remotes, nil
}
