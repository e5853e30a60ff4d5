package drill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// holdFailover keeps holds opening and being decided while a cell loses its
// leader, and then every node.
func holdFailover(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	asking, stopAsking := context.WithCancel(ctx)
	var running sync.WaitGroup
	var clients []*holdClient
	own := fork(rng)
	running.Go(func() {
		for sleep(asking, time.Second/holdRate) == nil {
			cl := &holdClient{
				Hold: Hold{Floor: fmt.Sprint("f:h", len(clients)+1)}, nodes: c.nodes, now: s.now, calm: asking.Done(),
			}
			cl.late = len(clients)%3 == 0
			clients = append(clients, cl)
			its := fork(own)
			running.Go(func() { cl.run(ctx, its) })
		}
	})
	s.say("asking to open %d floors a second, and deciding their holds", holdRate)

	rest := func(ctx context.Context, _ *setup, rng *rand.Rand) error {
		return sleep(ctx, between(rng, 500*time.Millisecond, time.Second))
	}
	err := inTurn(rest, loseLeader(killed).in(c), rest, cellFault(cutPower).in(c), rest)(ctx, s, rng)
	calm := s.now()
	stopAsking()
	if err != nil {
		s.healAll()
	}
	defer time.AfterFunc(s.stepTimeout, giveUp).Stop()
	running.Wait()

	for _, cl := range clients {
		s.holds = append(s.holds, cl.Hold)
	}
	if err != nil {
		return err
	}
	outlived, repeated := 0, 0
	for _, h := range s.holds {
		outlived += one(h.YesTaken > 0 && h.Acknowledged < s.marks[0].At && h.Decided >= calm)
		repeated += one(h.YesRetried)
	}
	s.say("%d holds were confirmed after they had waited through both faults, and the Yes of %d met a fault",
		outlived, repeated)
	if outlived == 0 || repeated == 0 {
		return errors.New("the faults did not bite: a hold must wait through them, and a Yes must meet one")
	}
	return nil
}

// A holdClient is one person seeing one hold through.
type holdClient struct {
	nodes []*node
	now   func() time.Duration
	calm  <-chan struct{} // closed when the faults are over
	late  bool            // it is not decided until then

	mu sync.Mutex
	Hold
}

// run opens the hold and decides it: soon, unless it is late.
// One in ten is left open, one cancelled before its Yes, and one during it.
func (cl *holdClient) run(ctx context.Context, rng *rand.Rand) {
	fate, pause, doors := rng.IntN(10), between(rng, 0, 800*time.Millisecond), rng.Perm(len(cl.nodes))
	h, _ := cl.call(ctx, "open", doors[0], func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.OpenLevel(ctx, &pb.OpenLevelRequest{Scope: cl.Floor})
	})
	if h == nil {
		return
	}
	cl.Acknowledged, cl.ID, cl.AskID, cl.Digest = cl.now(), h.Id, h.AskId, h.Digest
	if fate == 0 {
		return
	}
	if cl.late {
		<-cl.calm
	}
	if sleep(ctx, pause) != nil {
		return
	}
	cl.Decided = cl.now()
	var calls sync.WaitGroup
	cl.CancelSent = fate <= 2
	if cl.CancelSent {
		calls.Go(func() { cl.cancel(ctx, doors[2]) })
	}
	if fate == 1 {
		calls.Wait()
	}
	// Each has a key of its own, so only the hold can keep its act from running twice.
	cl.YesSent = true
	for i, door := range slices.Repeat(doors[:2], 2) {
		calls.Go(func() { cl.yes(ctx, fmt.Sprint("yes ", i), door) })
	}
	calls.Wait()
}

func (cl *holdClient) cancel(ctx context.Context, first int) {
	h, _ := cl.call(ctx, "cancel", first, func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.CancelHold(ctx, &pb.CancelHoldRequest{Id: cl.ID})
	})
	cl.mu.Lock()
	defer cl.mu.Unlock()
	cl.CancelTaken = h != nil
}

func (cl *holdClient) yes(ctx context.Context, key string, first int) {
	h, tries := cl.call(ctx, key, first, func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.ConfirmHold(ctx, &pb.ConfirmHoldRequest{Id: cl.ID})
	})
	cl.mu.Lock()
	defer cl.mu.Unlock()
	cl.YesTaken += one(h != nil)
	cl.YesRetried = cl.YesRetried || tries > 1
}

// call tries one door after another, under one key, until the outcome is known.
// It returns no hold if the call was refused or given up.
func (cl *holdClient) call(
	ctx context.Context, key string, first int, do func(context.Context, *node) (*pb.Hold, error),
) (_ *pb.Hold, tries int) {
	ctx = client.WithKey(ctx, key+" "+cl.Floor)
	for tries = 1; ; tries++ {
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		h, err := do(attempt, cl.nodes[(first+tries-1)%len(cl.nodes)])
		cancel()
		switch {
		case err == nil:
			return h, tries
		case retryable(err) && sleep(ctx, retryPause*time.Duration(min(tries, 8))) == nil:
			continue
			// else the other decision came first
		case ctx.Err() == nil && (status.Code(err) != codes.FailedPrecondition || !cl.CancelSent):
			cl.mu.Lock()
			cl.Error = err.Error()
			cl.mu.Unlock()
		}
		return nil, tries
	}
}
