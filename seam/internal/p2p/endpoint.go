// Package p2p is the part of libp2p that the seam needs: QUIC connections whose
// TLS certificates prove peer IDs, and streams that name their protocol with
// multistream-select. Any libp2p host can talk to it.
//
// It does without libp2p's swarm, which keeps connections by peer ID and would
// answer a dial with one that the other side had opened. The seam must know
// that a connection is one it dialled, and to which address. With no swarm there
// is also no identify, address book, dial backoff or resource manager.
package p2p

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	p2ptls "github.com/libp2p/go-libp2p/p2p/security/tls"
	"github.com/quic-go/quic-go"
	"golang.org/x/time/rate"
)

const (
	// MaxStreams is how many streams a dialler may have open on a connection.
	MaxStreams = 64

	// Handshakes a second: past the first figure a dialler must prove its
	// address, and past the second it is turned away.
	unprovenHandshakeRate = 100
	handshakeRate         = 1000
)

// An Endpoint is one node's identity and listening socket.
type Endpoint struct {
	id        peer.ID
	identity  *p2ptls.Identity
	transport *quic.Transport
	listener  *quic.Listener
}

// Listen binds a UDP HOST:PORT under the identity of an Ed25519 seed.
func Listen(address string, seed []byte) (*Endpoint, error) {
	silenceBufferWarning()
	e, err := newEndpoint(seed)
	if err != nil {
		return nil, err
	}
	socket, err := bind(address)
	if err != nil {
		return nil, err
	}
	// With a key that survives a restart, the node resets its old connections
	// at their next packet, and peers need not wait for silence.
	resetKey := quic.StatelessResetKey(sha256.Sum256(append([]byte("cellward/quic-reset/v1\n"), seed...)))
	unproven := rate.NewLimiter(unprovenHandshakeRate, unprovenHandshakeRate)
	handshakes := rate.NewLimiter(handshakeRate, handshakeRate)
	e.transport = &quic.Transport{
		Conn:                socket,
		StatelessResetKey:   &resetKey,
		VerifySourceAddress: func(net.Addr) bool { return !unproven.Allow() },
		ConnContext: func(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
			if !handshakes.Allow() {
				return nil, errors.New("too many handshakes")
			}
			return ctx, nil
		},
	}
	e.listener, err = e.transport.Listen(&tls.Config{
		SessionTicketsDisabled: true,
		GetConfigForClient:     func(*tls.ClientHelloInfo) (*tls.Config, error) { return e.tlsConfig(), nil },
	}, quicConfig(MaxStreams))
	if err != nil {
		return nil, errors.Join(err, closeTransport(e.transport))
	}
	return e, nil
}

func newEndpoint(seed []byte) (*Endpoint, error) {
	key, err := crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(seed))
	if err != nil {
		return nil, err
	}
	id, err := peer.IDFromPrivateKey(key)
	if err != nil {
		return nil, err
	}
	identity, err := p2ptls.NewIdentity(key)
	if err != nil {
		return nil, err
	}
	return &Endpoint{id: id, identity: identity}, nil
}

func bind(address string) (*net.UDPConn, error) {
	if address == "" {
		return nil, errors.New("no address: write HOST:PORT")
	}
	local, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	if local.IP.To4() != nil {
		return net.ListenUDP("udp4", local) // or 0.0.0.0 would take IPv6 too
	}
	return net.ListenUDP("udp", local)
}

// tlsConfig is good for one handshake, with whichever peer proves its ID.
func (e *Endpoint) tlsConfig() *tls.Config {
	config, _ := e.identity.ConfigForPeer("")
	return config
}

func quicConfig(incomingStreams int64) *quic.Config {
	return &quic.Config{
		Versions:              []quic.Version{quic.Version1},
		HandshakeIdleTimeout:  2 * time.Second,
		MaxIncomingStreams:    incomingStreams,
		MaxIncomingUniStreams: -1,
		InitialPacketSize:     1200, // the default does not fit a tunnel whose MTU is 1280
		// Windows grow only as we read, so these bound what a stranger can park here.
		InitialStreamReceiveWindow:     128 << 10,
		InitialConnectionReceiveWindow: 256 << 10,
	}
}

// Addr returns the HOST:PORT that the endpoint is bound to.
func (e *Endpoint) Addr() string { return e.transport.Conn.LocalAddr().String() }

// Accept returns the next connection whose handshake is done.
func (e *Endpoint) Accept(ctx context.Context) (*Conn, error) {
	for {
		qc, err := e.listener.Accept(ctx)
		if err != nil {
			return nil, fmt.Errorf("accept: %w", err)
		}
		if conn, err := e.newConn(qc, nil); err == nil {
			return conn, nil
		}
	}
}

// Close frees the socket. Close accepted connections first, or their peers are
// not told.
func (e *Endpoint) Close() error {
	return errors.Join(e.listener.Close(), closeTransport(e.transport))
}

func closeTransport(t *quic.Transport) error {
	return errors.Join(t.Close(), t.Conn.Close())
}
