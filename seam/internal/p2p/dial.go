package p2p

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"

	"github.com/quic-go/quic-go"
)

// maxIPs is how many of a host name's IP addresses one dial tries.
const maxIPs = 8

// Dial connects to whichever libp2p peer is at HOST:PORT, and learns its ID from
// the handshake. A host name is resolved afresh, and its IP addresses race.
func (e *Endpoint) Dial(ctx context.Context, address string) (*Conn, error) {
	remotes, err := resolve(ctx, address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		conn *Conn
		err  error
	}
	results := make(chan result)
	for _, remote := range remotes {
		go func() {
			conn, err := e.dialIP(ctx, remote)
			results <- result{conn, err}
		}()
	}
	var winner *Conn
	for range remotes {
		switch r := <-results; {
		case r.err != nil:
			err = r.err // the last to fail got furthest
		case winner == nil:
			winner = r.conn
			cancel()
		default:
			r.conn.Close()
		}
	}
	if winner == nil {
		return nil, err
	}
	return winner, nil
}

func resolve(ctx context.Context, address string) ([]*net.UDPAddr, error) {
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
	if len(ips) == 0 {
		return nil, &net.DNSError{Err: "no addresses", Name: host}
	}
	var remotes []*net.UDPAddr
	for _, ip := range ips[:min(len(ips), maxIPs)] {
		remotes = append(remotes, net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip.Unmap(), uint16(port))))
	}
	return remotes, nil
}

// dialIP gives each connection a socket of its own, because the listening one
// may be on an interface or in a family that cannot reach the peer.
func (e *Endpoint) dialIP(ctx context.Context, remote *net.UDPAddr) (*Conn, error) {
	socket, err := bindToward(remote)
	if err != nil {
		return nil, err
	}
	transport := &quic.Transport{Conn: socket}
	qc, err := transport.Dial(ctx, remote, e.tlsConfig(), quicConfig(-1))
	if err != nil {
		return nil, errors.Join(err, closeTransport(transport))
	}
	return e.newConn(qc, transport)
}

// bindToward binds a free port on only the interface that routes to remote.
func bindToward(remote *net.UDPAddr) (*net.UDPConn, error) {
	route, err := net.DialUDP("udp", nil, remote) // sends nothing
	if err != nil {
		return nil, err
	}
	defer route.Close()
	local := route.LocalAddr().(*net.UDPAddr)
	return net.ListenUDP("udp", &net.UDPAddr{IP: local.IP, Zone: local.Zone})
}
