// Package mcp is the client of one MCP server, over stdio, streamable HTTP or
// the older SSE. It sends a call at most once, with exactly the bytes that it was given,
// and says when it cannot know whether the tool ran.
package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cellward/cellward/cell/internal/client/sandbox"
)

// A Spec says how to reach a server: by Command or by URL.
type Spec struct {
	Command []string
	Env     map[string]string // values, which are treated as secrets
	Plain   []string          // NAME=VALUE, which are not
	Sandbox *sandbox.Policy   // nil for none

	URL     string
	Headers map[string]string // values, which are treated as secrets
	Secrets []string          // parts of the URL
	Tokens  Tokens            // may be nil
}

// Tokens gives the bearer token of each request to a URL.
type Tokens interface {
	// Token returns "" if there is none yet.
	Token(context.Context) (string, error)
	// Refused is told of a 401 or a 403, and reports whether there is a better token than the one sent.
	Refused(ctx context.Context, sent string, resp *http.Response) (bool, error)
}

// A BusyError is a status by which a server says that the same request may do better later.
type BusyError struct {
	Status     int
	RetryAfter time.Duration // 0 if it did not say
}

func (e *BusyError) Error() string {
	return fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status))
}

// A Link is a session with one server. Its methods may be called concurrently.
// It does not reconnect: once Done, open another.
type Link struct {
	wire    wire
	session *sdk.ClientSession
	secrets secrets
	changed chan struct{}

	checking sync.Mutex
	checked  map[[sha256.Size]byte]string // by a tool's digest, why it is unusable, or ""

	ending sync.Once
	err    error // set before done is closed
	done   chan struct{}
}

// A wire carries a session, and fills in the exchange of each request that has one.
type wire interface {
	sdk.Transport
	// hangUp releases everything and fails what is in flight. It may be called again.
	hangUp()
	// explain adds what the wire knows to an error from the SDK.
	explain(err error) string
	// failure returns what the wire itself saw go wrong with a greeting, or else err.
	failure(err error) error
	// greeted is called once the session has begun.
	greeted()
	// redact takes out the secrets that only the wire knows.
	redact(text string) string
}

var errClosed = errors.New("the link to the server was closed")

// Changed receives when the server says that its tools have changed. Notices
// that are not taken merge into one.
func (l *Link) Changed() <-chan struct{} { return l.changed }

// Done is closed once the link has ended, and its processes with it. An HTTP
// server can go away without ending the link; Tools finds that out.
func (l *Link) Done() <-chan struct{} { return l.done }

// Err says why the link ended, and is nil until then.
func (l *Link) Err() error {
	select {
	case <-l.done:
		return l.err
	default:
		return nil
	}
}

// Close ends the link and the server's process group. Calls in flight fail.
func (l *Link) Close() { l.end(errClosed) }

func (l *Link) end(cause error) {
	l.ending.Do(func() {
		// The SDK takes its leave of the server, but first waits for calls in flight.
		impatient := time.AfterFunc(grace, l.wire.hangUp)
		defer impatient.Stop()
		_ = l.session.Close() // Nothing is left to do about a failed goodbye.
		l.wire.hangUp()
		l.err = errClosed
		if !errors.Is(cause, errClosed) {
			l.err = l.explain(cause)
		}
		close(l.done)
	})
}

// explain turns an error from the SDK into words without secrets. Of its
// causes, only a context's, a BusyError and one of Tokens can still be found.
func (l *Link) explain(err error) error {
	e := &explained{words: l.secrets.clean(l.wire.explain(err), 2*maxWords)}
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, cause) {
			e.cause = cause
		}
	}
	if busy, ok := errors.AsType[*BusyError](err); ok {
		e.cause = busy
	}
	if lack, ok := errors.AsType[tokenError](err); ok {
		e.cause = lack.error
	}
	return e
}

// A tokenError is one that Tokens gave.
type tokenError struct{ error }

type explained struct {
	words string
	cause error
}

func (e *explained) Error() string { return e.words }
func (e *explained) Unwrap() error { return e.cause }

func plainly(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	return err.Error()
}
