package p2p

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-libp2p/core/transport"
	"github.com/libp2p/go-libp2p/p2p/muxer/yamux"
	"github.com/libp2p/go-libp2p/p2p/net/upgrader"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
	p2ptls "github.com/libp2p/go-libp2p/p2p/security/tls"
	p2pquic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	ma "github.com/multiformats/go-multiaddr"
	"github.com/quic-go/quic-go"
)

// A Transport is what carries a connection.
type Transport string

// The transports.
const (
	QUIC    Transport = "quic"
	TCP     Transport = "tcp"
	Circuit Transport = "relay"
)

// at returns the address of a port for QUIC or TCP.
func (t Transport) at(port netip.AddrPort) ma.Multiaddr {
	family := "ip6"
	if port.Addr().Is4() {
		family = "ip4"
	}
	format := "/%s/%s/udp/%d/quic-v1"
	if t == TCP {
		format = "/%s/%s/tcp/%d"
	}
	return ma.StringCast(fmt.Sprintf(format, family, port.Addr().WithZone(""), port.Port()))
}

func transportOf(address ma.Multiaddr) Transport {
	switch {
	case has(address, ma.P_CIRCUIT):
		return Circuit
	case has(address, ma.P_TCP):
		return TCP
	}
	return QUIC
}

func (e *Endpoint) addTransports(key crypto.PrivKey) error {
	overQUIC, err := e.newQUIC(key)
	if err != nil {
		return err
	}
	secured, err := e.newUpgrader(key)
	if err != nil {
		return err
	}
	overTCP, err := tcp.NewTCPTransport(secured, e.swarm.ResourceManager(), nil, tcp.DisableReuseport())
	if err != nil {
		return err
	}
	for _, t := range []transport.Transport{overQUIC, overTCP, e.adopter} {
		if err := e.swarm.AddTransport(t); err != nil {
			return err
		}
	}
	return client.AddTransport(e.host, secured)
}

func (e *Endpoint) newQUIC(key crypto.PrivKey) (transport.Transport, error) {
	sockets, err := quicreuse.NewConnManager(e.socket.resetKey, quic.TokenGeneratorKey{})
	if err != nil {
		return nil, err
	}
	e.closers = append(e.closers, sockets)
	tune(sockets.ClientConfig())
	if _, err := sockets.LendTransport("udp4", e.socket, e.socket.asWildcard()); err != nil {
		return nil, err
	}
	return p2pquic.NewTransport(key, sockets, nil, e.gater, e.swarm.ResourceManager())
}

// newUpgrader returns what gives TCP and circuits the security and the streams that QUIC has of itself.
func (e *Endpoint) newUpgrader(key crypto.PrivKey) (transport.Upgrader, error) {
	streams := *yamux.DefaultTransport
	streams.MaxIncomingStreams = 2 * MaxStreams // past that it resets a stream, where QUIC makes it wait
	streams.MaxStreamWindowSize = streamWindow
	muxers := []upgrader.StreamMuxer{{ID: yamux.ID, Muxer: &streams}}
	security, err := p2ptls.New(p2ptls.ID, key, muxers)
	if err != nil {
		return nil, err
	}
	return upgrader.New([]sec.SecureTransport{security}, muxers, nil, e.swarm.ResourceManager(), e.gater)
}

func (e *Endpoint) listen() error {
	local := e.socket.local
	anyIPv4 := netip.AddrPortFrom(netip.IPv4Unspecified(), local.Port())
	for _, address := range []ma.Multiaddr{QUIC.at(anyIPv4), e.adopter.Multiaddr()} {
		if err := e.swarm.AddListenAddr(address); err != nil {
			return err
		}
	}
	e.noTCP = e.swarm.AddListenAddr(TCP.at(local))
	if local.Addr() == netip.IPv6Unspecified() { // one UDP socket has both families, but TCP needs two
		e.noTCP = e.swarm.AddListenAddr(TCP.at(anyIPv4))
	}
	return nil
}

func tcpIsFree(local netip.AddrPort) bool {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(local))
	return err == nil && listener.Close() == nil
}
