package gateway

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// gRPC's own server is faster and more complete than gRPC through net/http, so each
// connection goes whole to one or the other. In clear, HTTP/2 is gRPC. Under
// TLS, a client that offers only HTTP/2 is gRPC; browsers and curl offer both.

const http2Preface = "PRI "

func (s *Server) loopAccept(grpcListener, httpListener *splitListener) {
	for {
		raw, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors, most likely
			s.cfg.Logger.Warn("could not accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		conn := s.unseated.enter(raw)
		s.serving.Go(func() {
			keep := context.AfterFunc(s.closing, func() { _ = conn.Close() })
			_ = conn.SetDeadline(time.Now().Add(greetTimeout))
			greeted, isGRPC, err := s.greet(conn)
			_ = conn.SetDeadline(time.Time{})
			switch {
			case !keep() || err != nil:
				_ = conn.Close()
			case isGRPC:
				grpcListener.give(greeted)
			default:
				httpListener.give(greeted)
			}
		})
	}
}

func (s *Server) greet(conn net.Conn) (greeted net.Conn, isGRPC bool, err error) {
	if s.cfg.TLS == nil {
		first := make([]byte, len(http2Preface))
		_, err := io.ReadFull(conn, first)
		return &replayConn{conn, first}, bytes.Equal(first, []byte(http2Preface)), err
	}
	config := s.cfg.TLS.Clone()
	config.NextProtos = []string{"h2", "http/1.1"}
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		isGRPC = slices.Contains(hello.SupportedProtos, "h2") && !slices.Contains(hello.SupportedProtos, "http/1.1")
		return nil, nil
	}
	secured := tls.Server(conn, config)
	err = secured.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		_, _ = io.WriteString(conn, "HTTP/1.0 400 Bad Request\r\nContent-Type: application/json\r\n\r\n"+
			`{"error": "this door speaks TLS; use https://"}`+"\n")
	}
	return secured, isGRPC, err
}

// replayConn gives back the bytes that were read to tell the protocol.
type replayConn struct {
	net.Conn
	unread []byte
}

func (c *replayConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// A splitListener is one server's share of the port.
type splitListener struct {
	addr   net.Addr
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newSplitListener(of net.Listener) *splitListener {
	return &splitListener{addr: of.Addr(), conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (s *splitListener) give(conn net.Conn) {
	select {
	case s.conns <- conn:
	case <-s.closed:
		_ = conn.Close()
	}
}

func (s *splitListener) Accept() (net.Conn, error) {
	select {
	case conn := <-s.conns:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *splitListener) Close() error {
	s.once.Do(func() { close(s.closed) })
	return nil
}

func (s *splitListener) Addr() net.Addr { return s.addr }
