package mind

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/manifest"
)

// A Caller makes a node's model calls. Its zero value is ready to use.
type Caller struct {
	mu    sync.Mutex
	slots map[string]chan struct{} // by mind; each call in flight has a value in it
}

func (c *Caller) slotsOf(spec manifest.Mind) chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	slots, size := c.slots[spec.Name], cmp.Or(spec.Concurrency, defaultConcurrency)
	if cap(slots) != size {
		slots = make(chan struct{}, size)
		if c.slots == nil {
			c.slots = make(map[string]chan struct{})
		}
		c.slots[spec.Name] = slots
	}
	return slots
}

// HasRoom reports whether a mind could take another call just now.
func (c *Caller) HasRoom(spec manifest.Mind) bool {
	slots := c.slotsOf(spec)
	return len(slots) < cap(slots)
}

// TryReserve is Reserve without the wait. It returns nil if there is no room.
func (c *Caller) TryReserve(spec manifest.Mind) (release func()) {
	slots := c.slotsOf(spec)
	select {
	case slots <- struct{}{}:
		return func() { <-slots }
	default:
		return nil
	}
}

// Reserve waits until a mind has room for another call.
func (c *Caller) Reserve(ctx context.Context, spec manifest.Mind) (release func(), err error) {
	slots := c.slotsOf(spec)
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Complete asks a mind for its next turn. Its error is fit to show the asker, and
// comes with an estimate of the tokens that were used.
func Complete(ctx context.Context, spec manifest.Mind, req llm.Request) (llm.Answer, error) {
	at, err := endpoint(spec)
	if err != nil {
		return llm.Answer{}, keyless{err}
	}
	req.MaxTokens = spec.MaxTokens
	answer, err := llm.Complete(ctx, at, req)
	if err != nil {
		return answer, fmt.Errorf("mind %s: %w", spec.Name, err)
	}
	return answer, nil
}

// keyless is the error of a mind whose key or URL this node lacks.
type keyless struct{ error }

func endpoint(spec manifest.Mind) (at llm.Endpoint, err error) {
	at = llm.Endpoint{
		API: spec.API, Model: spec.Model, Headers: make(map[string]string),
		ContextTokens: spec.ContextTokens, Silence: time.Duration(spec.Timeout),
	}
	if spec.ExtraBody != "" {
		at.ExtraBody = []byte(spec.ExtraBody)
	}
	at.URL, at.Secrets, err = spec.Address().Resolve()
	if err != nil {
		return at, fmt.Errorf("the URL of mind %s: %w", spec.Name, err)
	}
	if spec.KeyEnv != "" {
		at.Key, err = secrets.Secret(spec.KeyEnv)
		if err != nil {
			return at, fmt.Errorf("the key of mind %s: %w", spec.Name, err)
		}
	}
	for _, header := range slices.Sorted(maps.Keys(spec.Headers)) {
		at.Headers[header], err = secrets.Secret(spec.Headers[header])
		if err != nil {
			return at, fmt.Errorf("the header %s of mind %s: %w", header, spec.Name, err)
		}
	}
	return at, nil
}
