package p2p

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"sync"

	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/quic-go/quic-go"
	"golang.org/x/time/rate"
)

// A socket is the node's UDP port. It is lent to libp2p, whose own would have QUIC settings that cannot be changed.
type socket struct {
	*quic.Transport
	local    netip.AddrPort
	resetKey quic.StatelessResetKey

	mu    sync.Mutex
	spare *quic.Transport // for what the port's own address cannot reach; nil until it is needed
}

func bind(address string, seed []byte) (*socket, error) {
	silenceBufferWarning()
	conn, err := bindUDP(address)
	if err != nil {
		return nil, err
	}
	s := &socket{local: addrPort(conn.LocalAddr())}
	// With a key that survives a restart, the node resets its old connections
	// at their next packet, and peers need not wait for silence.
	s.resetKey = sha256.Sum256(append([]byte("cellward/quic-reset/v1\n"), seed...))
	unproven := rate.NewLimiter(unprovenHandshakeRate, unprovenHandshakeRate)
	handshakes := rate.NewLimiter(handshakeRate, handshakeRate)
	s.Transport = &quic.Transport{
		Conn:                conn,
		StatelessResetKey:   &s.resetKey,
		VerifySourceAddress: func(net.Addr) bool { return !unproven.Allow() },
		ConnContext: func(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
			if !handshakes.Allow() {
				return nil, errors.New("too many handshakes")
			}
			return ctx, nil
		},
	}
	return s, nil
}

// bindUDP takes port 0 for any whose number is free for TCP too.
func bindUDP(address string) (*net.UDPConn, error) {
	if address == "" {
		return nil, errors.New("no address: write HOST:PORT")
	}
	local, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	network := "udp"
	if local.IP.To4() != nil {
		network = "udp4" // or 0.0.0.0 would take IPv6 too
	}
	for tries := 1; ; tries++ {
		conn, err := net.ListenUDP(network, local)
		if err != nil || local.Port != 0 || tries == portTries || tcpIsFree(addrPort(conn.LocalAddr())) {
			return conn, err
		}
		_ = conn.Close() // it was never used
	}
}

func addrPort(udp net.Addr) netip.AddrPort {
	port := udp.(*net.UDPAddr).AddrPort()
	return netip.AddrPortFrom(port.Addr().Unmap(), port.Port())
}

func tune(c *quic.Config) {
	c.MaxIncomingStreams = MaxStreams
	c.MaxIncomingUniStreams = -1
	c.EnableDatagrams = false
	c.InitialPacketSize = 1200 // the default does not fit a tunnel whose MTU is 1280
	// Windows grow only as we read, so these bound what a stranger can park here.
	c.InitialStreamReceiveWindow = 128 << 10
	c.InitialConnectionReceiveWindow = 256 << 10
}

// Listen implements quicreuse.QUICTransport.
func (s *socket) Listen(security *tls.Config, c *quic.Config) (quicreuse.QUICListener, error) {
	c = c.Clone()
	tune(c)
	return s.Transport.Listen(security, c)
}

// Dial implements quicreuse.QUICTransport. It dials from the listening port where it can, which hole punching needs.
func (s *socket) Dial(ctx context.Context, to net.Addr, security *tls.Config, c *quic.Config) (*quic.Conn, error) {
	source, err := sourceFor(addrPort(to))
	if err != nil {
		return nil, err
	}
	from := s.Transport
	if bound := s.local.Addr(); !bound.IsUnspecified() && bound != source {
		if from, err = s.openSpare(); err != nil {
			return nil, err
		}
	}
	return from.Dial(ctx, to, security, c)
}

// sourceFor returns the address of the interface that routes to another.
func sourceFor(remote netip.AddrPort) (netip.Addr, error) {
	route, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(remote)) // sends nothing
	if err != nil {
		return netip.Addr{}, err
	}
	defer route.Close()
	return addrPort(route.LocalAddr()).Addr(), nil
}

func (s *socket) openSpare() (*quic.Transport, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare == nil {
		conn, err := net.ListenUDP("udp4", nil)
		if err != nil {
			return nil, err
		}
		s.spare = &quic.Transport{Conn: conn}
	}
	return s.spare, nil
}

// Close frees the port. Close its connections first, or their peers are not told.
func (s *socket) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(closeTransport(s.Transport), closeTransport(s.spare))
}

func closeTransport(t *quic.Transport) error {
	if t == nil {
		return nil
	}
	return errors.Join(t.Close(), t.Conn.Close())
}

// asWildcard returns the port as if it were on every interface, since libp2p borrows no other.
func (s *socket) asWildcard() net.PacketConn { return wildcard{s.Conn, int(s.local.Port())} }

type wildcard struct {
	net.PacketConn
	port int
}

func (w wildcard) LocalAddr() net.Addr { return &net.UDPAddr{IP: net.IPv4zero, Port: w.port} }
