package cell

import (
	"context"
	"sync"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel"
)

// restartAfter is how long a loop that failed waits to start again.
const restartAfter = time.Second

// loopLead runs the leader's work during each of this node's leaderships.
func (n *Node) loopLead(ctx context.Context) {
	for ctx.Err() == nil {
		_, term := n.store.Leader()
		if led, cancel, err := n.store.Lead(ctx); err == nil {
			n.lead(led)
			cancel()
		}
		select {
		case <-term.Done():
		case <-ctx.Done():
		}
	}
}

func (n *Node) lead(ctx context.Context) {
	if !n.persist(ctx, "boot", n.manager.Boot) {
		return
	}
	n.runAll(ctx, n.kernel.LeaderLoops)
}

// runAll runs some loops side by side, until ctx ends.
func (n *Node) runAll(ctx context.Context, all kernel.Loops) {
	var loops sync.WaitGroup
	for name, loop := range all {
		loops.Go(func() { n.persist(ctx, name, loop) })
	}
	loops.Wait()
}

// persist runs work until it succeeds or ctx ends, and reports whether it succeeded.
func (n *Node) persist(ctx context.Context, name string, work func(context.Context) error) bool {
	for {
		err := work(ctx)
		if err == nil {
			return true
		}
		// A failure that came of losing the lead is no news, and ctx ends just after it.
		select {
		case <-time.After(restartAfter):
			n.log.Error("the node's work failed, and starts again", "work", name, "error", err)
		case <-ctx.Done():
			return false
		}
	}
}
