// Package mcp is the client of one MCP server, over stdio or streamable
// HTTP. It sends a call at most once, with exactly the bytes that it was given,
// and says when it cannot know whether the tool ran.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Spec says how to reach a server: by Command or by URL.
type Spec struct {
	Command []string
	Env     map[string]string // values, which are treated as secrets
	URL     string
	Headers map[string]string // likewise
	Secrets []string          // parts of the URL
}

// A Link is a session with one server. Its methods may be called concurrently.
// It does not reconnect: once Done, open another.
type Link struct {
	wire    wire
	session *sdk.ClientSession
	secrets secrets
	changed chan struct{}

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
}

var errClosed = errors.New("the link to the server was closed")

// Open starts or dials a server and greets it. The context bounds only that.
func Open(ctx context.Context, spec Spec) (*Link, error) {
	l := &Link{secrets: secretsOf(spec), changed: make(chan struct{}, 1), done: make(chan struct{})}
	var err error
	switch {
	case (len(spec.Command) == 0) == (spec.URL == ""):
		err = errors.New("an MCP server needs either a command or a URL")
	case spec.URL != "":
		l.wire, err = newHTTPWire(spec)
	default:
		l.wire, err = newStdio(spec, l.secrets)
	}
	if err != nil {
		return nil, errors.New(l.secrets.redact(err.Error()))
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "cellward", Version: "1"}, &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{},                  // no roots, sampling or elicitation
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true}, // It would send a call again.
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case l.changed <- struct{}{}:
			default:
			}
		},
	})
	client.AddSendingMiddleware(unmarkCursor)

	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, l.wire.hangUp) // Parts of the greeting do not heed ctx.
	l.session, err = client.Connect(ctx, l.wire, nil)
	if !keep() {
		if err == nil {
			_ = l.session.Close() // The wire is gone already.
		}
		err = ctx.Err()
	}
	if err != nil {
		l.wire.hangUp()
		return nil, fmt.Errorf("the server did not start a session: %w", l.explain(err))
	}
	go func() { l.end(cmp.Or(l.session.Wait(), io.EOF)) }() // The SDK takes an end of input for a clean close.
	return l, nil
}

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
// causes, only a context's can still be found with errors.Is.
func (l *Link) explain(err error) error {
	e := &explained{words: l.secrets.clean(l.wire.explain(err), 2*maxWords)}
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, cause) {
			e.cause = cause
		}
	}
	return e
}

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
