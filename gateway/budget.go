package gateway

import (
	"context"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// shares are how much of a budget one caller, one group and all callers may hold.
type shares struct{ caller, group, all int }

// A budget is something that requests hold while they are in flight at this node.
type budget struct {
	of     string // what it counts, for refusals
	shares shares

	mu    sync.Mutex
	held  map[string]int // by callers and groups
	total int
	freed chan struct{} // closed at the next release; nil unless someone waits
}

func newBudget(of string, s shares) *budget {
	return &budget{of: of, shares: s, held: make(map[string]int)}
}

// take holds n for a caller, or returns a 429. release may be called more than once.
func (b *budget) take(c caller, n int) (release func(), err error) {
	return b.takeWithin(c, n, 1)
}

// takeWithin is take with every share multiplied.
func (b *budget) takeWithin(c caller, n, times int) (release func(), err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.check(c, n, times); err != nil {
		return nil, err
	}
	return b.hold(c, n), nil
}

// force holds n that has been spent already, whatever the shares.
func (b *budget) force(c caller, n int) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.hold(c, n)
}

// await is take, but waits for room until ctx ends.
func (b *budget) await(ctx context.Context, c caller, n int) (release func(), err error) {
	for {
		b.mu.Lock()
		err := b.check(c, n, 1)
		if err == nil {
			release = b.hold(c, n)
			b.mu.Unlock()
			return release, nil
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()

		select {
		case <-freed:
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (b *budget) check(c caller, n, times int) error {
	var who string
	switch {
	case b.held[c.name]+n > times*b.shares.caller:
		who = "this caller has"
	case c.group != "" && b.held[c.group]+n > times*b.shares.group:
		who = "the " + c.group + " have"
	case b.total+n > times*b.shares.all:
		who = "its callers have"
	default:
		return nil
	}
	return status.Errorf(codes.ResourceExhausted,
		"%s too many %s in flight at this node; try again when some have finished", who, b.of)
}

func (b *budget) hold(c caller, n int) (release func()) {
	b.add(c, n)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.add(c, -n)
		n = 0
		if b.freed != nil {
			close(b.freed)
			b.freed = nil
		}
	}
}

func (b *budget) add(c caller, n int) {
	b.total += n
	for _, name := range [...]string{c.name, c.group} {
		b.held[name] += n
		if b.held[name] == 0 {
			delete(b.held, name)
		}
	}
}
