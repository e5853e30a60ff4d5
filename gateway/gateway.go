// Package gateway serves a cell's doors: gRPC, the same methods as REST, and the
// feed, on one port. Every request takes one path, whichever way it came: origin,
// seat, rate limit, grant, and then the leader, which checks the seat again.
package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/did/token"
)

// A Kernel is the node behind a gateway. Its errors reach callers only if they
// have a gRPC status.
type Kernel interface {
	// Register gives the gateway the services that it is to serve.
	Register(grpc.ServiceRegistrar)
	// Ready returns why the node should be sent no requests, or nil.
	Ready() error
	// Seat returns the seat that a token stands for, as far as this node knows.
	Seat(token string) (*token.Seat, error)
	// InPerson reports whether a seat is a person's own, and not a token or a lease.
	InPerson(*token.Seat) bool
	// ServesToolset reports whether this node is ready, and knows of a toolset that the seat may use.
	ServesToolset(seat *token.Seat, name string) bool
	// CountRequest is told how each request from an address came out, and how long that
	// took. The time is 0 if it was turned away at once, or asked to wait.
	CountRequest(remote string, err error, took time.Duration)

	// WithCall returns the context in which a service answers a call. At an open door, from
	// names the caller's address. For a POST, key is its idempotency key and digest a hash of its
	// method and request. trace is the caller's traceparent, or "".
	WithCall(
		ctx context.Context, seat *token.Seat, from, key, trace string, digest []byte, began time.Time,
	) context.Context
	// WithStream does the same for a stream, which is served where it arrives.
	// facts is the size of the leader's record when it confirmed the seat.
	WithStream(ctx context.Context, seat *token.Seat, facts uint64) context.Context

	// AtLeader calls here if this node leads, or else there with a connection to
	// the leader's Forwarded listener, and again if the leader changes.
	AtLeader(
		ctx context.Context, here func(context.Context) error, there func(context.Context, grpc.ClientConnInterface) error,
	) error
	// IfLeader runs call if this node leads, and is otherwise unavailable.
	IfLeader(ctx context.Context, call func(context.Context) error) error
	// Forwarded returns a listener that only the cell's own nodes can reach.
	Forwarded() net.Listener
}

// Config describes a door.
type Config struct {
	// TLS, if set, is required of every connection. See [LoadTLS].
	TLS *tls.Config
	// Hosts are the names under which the door is reached, besides localhost,
	// IP addresses and the names in its certificate.
	Hosts []string
	// PublicURL is the door's address behind a proxy, if it has one.
	PublicURL string
	// KnockRate is how many requests a second each caller may make; 0 is no rate limit.
	KnockRate int
	// StallTimeout is how long a request's body may take to arrive, and a reply may go
	// unread. It is 30 seconds by default.
	StallTimeout time.Duration
	// Observe, if set, is told of each call that reaches a method.
	Observe func(method string, err error, took time.Duration)

	Logger *slog.Logger
}

// Check says what is wrong with a Config.
func (cfg Config) Check() error {
	_, err := newOrigins(cfg)
	return err
}

// A Server serves the doors of one node.
type Server struct {
	events  eventCache
	cfg     Config
	kernel  Kernel
	methods methodTable
	origins origins

	callerRate, groupRate *rateLimiter
	calls, bytes, pages   *budget
	promptTurns           chan struct{} // has a value for each gRPC request that is being read, and not yet counted
	unseated              unseatedConns

	listener        net.Listener
	grpc, forwarded *grpc.Server
	http            *http.Server
	serving         sync.WaitGroup

	closing context.Context // ends the streams, which would never end by themselves
	close   context.CancelFunc
}

// Serve starts serving a kernel's doors on ln, which it takes over unless it fails.
func Serve(ln net.Listener, kernel Kernel, cfg Config) (*Server, error) {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.StallTimeout = cmp.Or(cfg.StallTimeout, stallTimeout)
	s := &Server{
		cfg: cfg, kernel: kernel, listener: ln,
		callerRate:  newRateLimiter(cfg.KnockRate),
		groupRate:   newRateLimiter(groupRates * cfg.KnockRate),
		calls:       newBudget("calls", callShares),
		bytes:       newBudget("bytes of requests and replies", byteShares),
		pages:       newBudget("lists", pageShares),
		promptTurns: make(chan struct{}, promptReads),
		unseated:    unseatedConns{size: maxUnseated},
	}
	var err error
	if s.origins, err = newOrigins(cfg); err != nil {
		return nil, err
	}
	if s.methods, err = registerMethods(kernel); err != nil {
		return nil, err
	}
	handler, err := s.newHandler()
	if err != nil {
		return nil, err
	}
	s.closing, s.close = context.WithCancel(context.Background())
	s.grpc, s.forwarded = s.newGRPCServer(), s.newForwardedServer()
	s.http = &http.Server{
		Handler: handler, ReadHeaderTimeout: greetTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: headerBytes,
		HTTP2:    &http.HTTP2Config{WriteByteTimeout: cfg.StallTimeout},
		ErrorLog: slog.NewLogLogger(cfg.Logger.Handler(), slog.LevelDebug),
	}

	// Each of these returns only when it is shut down.
	grpcListener, httpListener, forwarded := newSplitListener(ln), newSplitListener(ln), kernel.Forwarded()
	s.serving.Go(func() { s.loopAccept(grpcListener, httpListener) })
	s.serving.Go(func() { _ = s.grpc.Serve(grpcListener) })
	s.serving.Go(func() { _ = s.http.Serve(httpListener) })
	s.serving.Go(func() { _ = s.forwarded.Serve(forwarded) })
	return s, nil
}

// Shutdown takes no new requests, ends the streams, and lets running calls
// finish until ctx ends. Then it cuts the rest.
func (s *Server) Shutdown(ctx context.Context) {
	_ = s.listener.Close()
	s.close()
	cut := func() {
		_ = s.http.Close()
		s.grpc.Stop()
		s.forwarded.Stop()
	}
	defer context.AfterFunc(ctx, cut)()
	s.serving.Go(s.grpc.GracefulStop)
	s.serving.Go(s.forwarded.GracefulStop)
	_ = s.http.Shutdown(ctx)
	s.serving.Wait()
	cut()
}
