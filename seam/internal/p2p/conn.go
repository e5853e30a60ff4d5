package p2p

import (
	"context"
	"io"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	p2ptls "github.com/libp2p/go-libp2p/p2p/security/tls"
	"github.com/multiformats/go-multistream"
	"github.com/quic-go/quic-go"
)

// A Conn is a connection to a peer that has proved its ID. Only the side that
// dialled opens streams.
type Conn struct {
	LocalID, RemoteID string // libp2p peer IDs, in base58

	quic      *quic.Conn
	transport *quic.Transport // a dialled connection's own; nil if accepted
}

// newConn takes over qc and transport, and closes them if it fails.
func (e *Endpoint) newConn(qc *quic.Conn, transport *quic.Transport) (*Conn, error) {
	c := &Conn{LocalID: e.id.String(), quic: qc, transport: transport}
	key, err := p2ptls.PubKeyFromCertChain(qc.ConnectionState().TLS.PeerCertificates)
	var remote peer.ID
	if err == nil {
		remote, err = peer.IDFromPublicKey(key)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.RemoteID = remote.String()
	return c, nil
}

// RemoteAddr returns the peer's IP address and port.
func (c *Conn) RemoteAddr() string { return c.quic.RemoteAddr().String() }

// RoundTrip returns the time that a packet and its acknowledgement have lately taken.
func (c *Conn) RoundTrip() time.Duration { return c.quic.ConnectionStats().SmoothedRTT }

// Close ends the connection and its streams. It may be called more than once.
func (c *Conn) Close() {
	_ = c.quic.CloseWithError(0, "") // always nil
	if c.transport != nil {
		_ = closeTransport(c.transport) // fails only when closed already
	}
}

// Open opens a stream for a protocol. The proposal travels with the first write,
// so a peer that lacks the protocol fails the first read.
func (c *Conn) Open(ctx context.Context, protocol string) (*Stream, error) {
	qs, err := c.quic.OpenStreamSync(ctx)
	if err != nil {
		return nil, err
	}
	return &Stream{ReadWriter: multistream.NewMSSelect(qs, protocol), quic: qs}, nil
}

// Accept returns the next stream that the peer opens. Call Negotiate on it first.
func (c *Conn) Accept(ctx context.Context) (*Stream, error) {
	qs, err := c.quic.AcceptStream(ctx)
	if err != nil {
		return nil, err
	}
	return &Stream{ReadWriter: qs, quic: qs}, nil
}

// A Stream is one ordered exchange of bytes. A stalled one delays no other.
type Stream struct {
	io.ReadWriter
	quic *quic.Stream
}

// Negotiate declines the peer's proposals until it proposes this protocol.
func (s *Stream) Negotiate(protocol string) error {
	mux := multistream.NewMultistreamMuxer[string]()
	mux.AddHandler(protocol, nil)
	_, _, err := mux.Negotiate(s.quic)
	return err
}

// Context ends when nothing more can be written to the peer.
func (s *Stream) Context() context.Context { return s.quic.Context() }

// SetDeadline fails the reads and writes that have not ended by a time.
func (s *Stream) SetDeadline(t time.Time) { _ = s.quic.SetDeadline(t) } // always nil

// Close stops reading, and still delivers what was written.
func (s *Stream) Close() {
	s.quic.CancelRead(0)
	_ = s.quic.Close() // fails only after a reset
}

// Reset abandons the stream, failing any read or write in progress.
func (s *Stream) Reset() {
	s.quic.CancelRead(0)
	s.quic.CancelWrite(0)
}
