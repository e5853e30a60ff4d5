package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A server is first greeted as the newest protocol says. This file is the ways of older ones.

// olderGreeting is the last protocol that begins with initialize.
const olderGreeting = "2025-11-25"

// Open starts or dials a server and greets it. The context bounds only that.
func Open(ctx context.Context, spec Spec) (*Link, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	switch {
	case (len(spec.Command) == 0) == (spec.URL == ""):
		return nil, errors.New("an MCP server needs either a command or a URL")
	case spec.URL != "":
		return dial(ctx, spec)
	}
	return start(ctx, spec)
}

// dial falls back on the transport of 2024, in which all answers come on one stream of events.
func dial(ctx context.Context, spec Spec) (*Link, error) {
	streamable, err := newHTTPWire(spec, false)
	if err != nil {
		return nil, err
	}
	l, err := greet(ctx, streamable, secretsOf(spec), "")
	wrongKind := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	if err == nil || !slices.Contains(wrongKind, streamable.lastStatus()) {
		return l, err
	}
	legacy, _ := newHTTPWire(spec, true) // The URL has been read once already.
	l, legacyErr := greet(ctx, legacy, secretsOf(spec), olderGreeting)
	if legacyErr == nil || legacy.noToken.Load() != nil {
		return l, legacyErr
	}
	return nil, err
}

// start runs a command again, with the older greeting, if it read the newer one and then fell silent or died.
func start(ctx context.Context, spec Spec) (*Link, error) {
	try := func(version string, patient bool) (*Link, *stdio, error) {
		s, err := newStdio(spec, secretsOf(spec))
		if err != nil {
			return nil, nil, errors.New(secretsOf(spec).redact(err.Error()))
		}
		if !patient {
			go s.hangUpIfSilent()
		}
		l, err := greet(ctx, s, secretsOf(spec), version)
		return l, s, err
	}
	l, first, err := try("", false)
	if err == nil || first == nil || ctx.Err() != nil || !first.tookInput.Load() {
		return l, err
	}
	l, second, err := try(olderGreeting, true)
	if err != nil && first.silent.Load() && second != nil && second.heard.Load() { // It was only slow, and is not old.
		l, _, err = try("", true)
	}
	return l, err
}

func greet(ctx context.Context, w wire, hidden secrets, version string) (_ *Link, err error) {
	l := &Link{wire: w, secrets: hidden, changed: make(chan struct{}, 1), done: make(chan struct{})}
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

	keep := context.AfterFunc(ctx, w.hangUp) // Parts of the greeting do not heed ctx.
	l.session, err = client.Connect(ctx, w, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if !keep() {
		if err == nil {
			_ = l.session.Close() // The wire is gone already.
		}
		err = ctx.Err()
	}
	if err != nil {
		w.hangUp()
		return nil, fmt.Errorf("the server did not start a session: %w", l.explain(w.failure(err)))
	}
	w.greeted()
	go func() { l.end(cmp.Or(l.session.Wait(), io.EOF)) }() // The SDK takes an end of input for a clean close.
	return l, nil
}
