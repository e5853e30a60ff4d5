package client

import (
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	keyHeader  = "idempotency-key"
	firstPause = 20 * time.Millisecond
	longPause  = 500 * time.Millisecond
)

// WithKey returns a context whose calls carry an idempotency key. The client
// gives each call a key of its own; choose one to make a call safe to repeat
// from another process, or after the client has given up.
func WithKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, keyKey{}, key)
}

type keyKey struct{}

// failover is a connection to whichever node answers. It stays with one until that fails.
type failover struct {
	urls     []string
	conns    []*grpc.ClientConn
	seat     string
	patience time.Duration
	current  atomic.Uint32
}

func (f *failover) outgoing(ctx context.Context) context.Context {
	key, chosen := ctx.Value(keyKey{}).(string)
	if !chosen {
		key = rand.Text()
	}
	if f.seat == "" {
		return metadata.AppendToOutgoingContext(ctx, keyHeader, key)
	}
	return metadata.AppendToOutgoingContext(ctx, keyHeader, key, "authorization", "Bearer "+f.seat)
}

// Invoke implements grpc.ClientConnInterface.
func (f *failover) Invoke(ctx context.Context, method string, req, reply any, opts ...grpc.CallOption) error {
	ctx = f.outgoing(ctx)
	return f.retry(ctx, func(conn *grpc.ClientConn) (trailer metadata.MD, err error) {
		err = conn.Invoke(ctx, method, req, reply, append(opts[:len(opts):len(opts)], grpc.Trailer(&trailer))...)
		return trailer, err
	})
}

// NewStream implements grpc.ClientConnInterface. It fails over only until the stream is open.
func (f *failover) NewStream(
	ctx context.Context, desc *grpc.StreamDesc, method string, opts ...grpc.CallOption,
) (stream grpc.ClientStream, err error) {
	ctx = f.outgoing(ctx)
	err = f.retry(ctx, func(conn *grpc.ClientConn) (_ metadata.MD, err error) {
		stream, err = conn.NewStream(ctx, desc, method, opts...)
		return nil, err
	})
	return stream, err
}

// retry makes a call until a node answers it, or patience runs out.
func (f *failover) retry(ctx context.Context, call func(*grpc.ClientConn) (trailer metadata.MD, err error)) error {
	var deadline time.Time
	var fromCell error // the last refusal in the cell's own words
	for pause, tries := firstPause, 1; ; tries++ {
		node, began := f.current.Load(), time.Now()
		trailer, err := call(f.conns[int(node)%len(f.conns)])
		advised := len(trailer["retry-after"]) > 0
		switch code := status.Code(err); {
		case code == codes.Unavailable:
			f.current.CompareAndSwap(node, node+1)
		case code != codes.ResourceExhausted || !advised:
			return err
		}
		if advised {
			fromCell = err
		}
		// A call that waited long before its node failed starts with fresh patience.
		if deadline.IsZero() || !advised && time.Since(began) > f.patience {
			deadline = time.Now().Add(f.patience)
		}
		lapped := tries%len(f.conns) == 0
		if lapped && (time.Now().After(deadline) || isPermanent(err)) {
			if fromCell != nil {
				return fromCell
			}
			return status.Errorf(codes.Unavailable, "no cell answers at %s: %s", strings.Join(f.urls, ", "), cause(err))
		}
		if !lapped && status.Code(err) == codes.Unavailable {
			continue
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, longPause)
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	}
}

// isPermanent reports whether a connection failed in a way that waiting cannot mend.
func isPermanent(err error) bool {
	words := status.Convert(err).Message()
	return strings.Contains(words, "x509: ") || strings.Contains(words, "does not look like a TLS handshake")
}

var transportNoise = regexp.MustCompile(`^connection error: desc = "(?:transport: )?(?:Error while dialing: )?(.*)"$`)

// cause returns why a connection failed, without gRPC's wrapping.
func cause(err error) string {
	words := transportNoise.ReplaceAllString(status.Convert(err).Message(), "$1")
	if strings.Contains(words, "server preface") {
		return "what is there does not speak this protocol; check the port, and whether the door takes https"
	}
	return words
}
