package raftstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// keepAlive finds a dead machine within seconds, where the default takes minutes.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 3}

type dialFunc func(ctx context.Context, addr string) (net.Conn, error)

func dialTCP(ctx context.Context, addr string) (net.Conn, error) {
	d := net.Dialer{Timeout: dialTimeout, KeepAliveConfig: keepAlive}
	return d.DialContext(ctx, "tcp", addr)
}

// A port is a node's end of the cluster network. Each connection is mutual TLS,
// then a hello that names a channel, then that channel's own protocol.
type port struct {
	listener net.Listener // nil for a port that only dials
	tls      *tls.Config
	dialTCP  dialFunc
	self     func() nodeInfo
	conns    connSet

	mu       sync.Mutex
	channels map[string]func(net.Conn, nodeInfo)
	heard    map[string]string // node ID to the address that it last gave or answered at
}

func newPort(ln net.Listener, config *tls.Config, dial dialFunc, self func() nodeInfo) *port {
	return &port{
		listener: ln, tls: config, dialTCP: dial, self: self,
		channels: make(map[string]func(net.Conn, nodeInfo)),
		heard:    make(map[string]string),
	}
}

// handle gives a channel's connections to serve, which must close them.
func (p *port) handle(channel string, serve func(net.Conn, nodeInfo)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.channels[channel] = serve
}

// close shuts the port and every connection, without waiting for anything.
func (p *port) close() {
	_ = p.listener.Close()
	p.conns.closeAll()
}

func (p *port) loopAccept() {
	for {
		raw, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors, most likely
			time.Sleep(redialInterval)
			continue
		}
		if tcp, ok := raw.(*net.TCPConn); ok {
			_ = tcp.SetKeepAliveConfig(keepAlive)
		}
		go p.greet(p.conns.track(raw))
	}
}

func (p *port) greet(raw net.Conn) {
	conn := abruptTLS{tls.Server(raw, p.tls)}
	_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))
	var h hello
	if err := p.receive(conn, &h); err != nil {
		_ = conn.Close()
		return
	}
	self := p.self()
	w := helloReply{From: self, Refusal: checkHello(self, h)}
	p.mu.Lock()
	serve := p.channels[h.Channel]
	p.mu.Unlock()
	if w.Refusal == "" && serve == nil && h.Channel != channelProbe {
		w.Refusal = refusef("the node at %s does not serve %q yet", self.Addr, h.Channel)
	}
	if err := writeFrame(conn, w); err != nil || w.Refusal != "" || serve == nil {
		_ = conn.Close()
		return
	}
	p.hear(self, h.From, h.From.Addr)
	_ = conn.SetDeadline(time.Time{})
	serve(conn, h.From)
}

// receive reads a connection's first frame. It checks the other end's key again once that is noted, so that a key
// which is dropped during the handshake is either refused here or found by SetKeys.
func (p *port) receive(conn abruptTLS, v any) error {
	if err := readFrame(conn, v); err != nil {
		return err
	}
	p.conns.noteKey(conn)
	return p.tls.VerifyConnection(conn.ConnectionState())
}

// dial opens a channel to the node at addr, which must have the ID to if that is
// given. It returns the node's info if it got that far, even with an error.
func (p *port) dial(ctx context.Context, addr, channel, to string) (net.Conn, nodeInfo, error) {
	raw, err := p.dialTCP(ctx, addr)
	if err != nil {
		return nil, nodeInfo{}, err
	}
	conn := abruptTLS{tls.Client(p.conns.track(raw), p.tls)}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))

	self := p.self()
	var w helloReply
	if err = writeFrame(conn, hello{Channel: channel, From: self, To: to}); err == nil {
		err = p.receive(conn, &w)
	}
	var notTLS tls.RecordHeaderError
	switch {
	case errors.Is(err, ErrWrongKey):
		err = fmt.Errorf("%w: the node at %s has another; every node of a cell needs the same --secret-file",
			ErrWrongKey, addr)
	case errors.As(err, &notTLS):
		err = fmt.Errorf("%s is not a node's cluster port; use the address that it was given as --cluster", addr)
	case err != nil:
		err = fmt.Errorf("greet %s: %w", addr, err)
	case w.Refusal != "":
		err = w.Refusal
	}
	if err != nil {
		_ = conn.Close()
		return nil, w.From, err
	}
	p.hear(self, w.From, addr)
	_ = conn.SetDeadline(time.Time{})
	return conn, w.From, nil
}

// dialMember dials a member at its recorded address and, failing that, where it
// was last heard from. So a cell finds itself again when several nodes have
// moved and there is no leader to record it.
func (p *port) dialMember(ctx context.Context, id, addr, channel string) (net.Conn, error) {
	conn, _, err := p.dial(ctx, addr, channel, id)
	if err == nil {
		return conn, nil
	}
	p.mu.Lock()
	moved := p.heard[id]
	p.mu.Unlock()
	if moved == "" || moved == addr {
		return nil, err
	}
	conn, _, err = p.dial(ctx, moved, channel, id)
	return conn, err
}

func (p *port) hear(self, other nodeInfo, addr string) {
	if other.Cluster != "" && other.Cluster == self.Cluster && other.Epoch == self.Epoch {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.heard[other.ID] = addr
	}
}

// probe returns the info of the node at addr.
func (p *port) probe(ctx context.Context, addr string) (nodeInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, other, err := p.dial(ctx, addr, channelProbe, "")
	if err == nil {
		_ = conn.Close()
	}
	return other, err
}

// call sends one request on a channel and reads one response.
func (p *port) call(ctx context.Context, addr, channel string, request, response any) (nodeInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	conn, other, err := p.dial(ctx, addr, channel, "")
	if err != nil {
		return other, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err = writeFrame(conn, request); err == nil {
		err = readFrame(conn, response)
	}
	return other, err
}

// answering adapts a function to the other end of call.
func answering[Request, Response any](answer func(nodeInfo, Request) Response) func(net.Conn, nodeInfo) {
	return func(conn net.Conn, from nodeInfo) {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(joinTimeout))
		var request Request
		if readFrame(conn, &request) == nil {
			_ = writeFrame(conn, answer(from, request))
		}
	}
}
