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
func holdFailover(ctx context.Context, s *stage, c *cell, dice *rand.Rand) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	asking, stopAsking := context.WithCancel(ctx)
	var running sync.WaitGroup
	var petitions []*petition
	own := fork(dice)
	running.Go(func() {
		for sleep(asking, time.Second/holdRate) == nil {
			p := &petition{Hold: Hold{Floor: fmt.Sprint("f:h", len(petitions)+1)}, nodes: c.nodes, now: s.now, calm: asking.Done()}
			p.late = len(petitions)%3 == 0
			petitions = append(petitions, p)
			its := fork(own)
			running.Go(func() { p.run(ctx, its) })
		}
	})
	s.say("asking to open %d floors a second, and deciding their holds", holdRate)

	rest := func(ctx context.Context, _ *stage, dice *rand.Rand) error {
		return sleep(ctx, between(dice, 500*time.Millisecond, time.Second))
	}
	err := inTurn(rest, loseLeader(killed).in(c), rest, cellFault(cutPower).in(c), rest)(ctx, s, dice)
	calm := s.now()
	stopAsking()
	if err != nil {
		s.mend()
	}
	defer time.AfterFunc(s.patience, giveUp).Stop()
	running.Wait()

	for _, p := range petitions {
		s.holds = append(s.holds, p.Hold)
	}
	if err != nil {
		return err
	}
	outlived, repeated := 0, 0
	for _, h := range s.holds {
		outlived += one(h.YesTaken > 0 && h.Acknowledged < s.marks[0].At && h.Decided >= calm)
		repeated += one(h.YesRetried)
	}
	s.say("%d holds were confirmed after they had waited through both faults, and the Yes of %d met a fault", outlived, repeated)
	if outlived == 0 || repeated == 0 {
		return errors.New("the faults did not bite: a hold must wait through them, and a Yes must meet one")
	}
	return nil
}

// A petition is one person seeing one hold through.
type petition struct {
	nodes []*node
	now   func() time.Duration
	calm  <-chan struct{} // closed when the faults are over
	late  bool            // it is not decided until then

	mu sync.Mutex
	Hold
}

// run opens the hold and decides it: soon, unless it is late.
// One in ten is left open, one cancelled before its Yes, and one during it.
func (p *petition) run(ctx context.Context, dice *rand.Rand) {
	fate, pause, doors := dice.IntN(10), between(dice, 0, 800*time.Millisecond), dice.Perm(len(p.nodes))
	h, _ := p.call(ctx, "open", doors[0], func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.OpenLevel(ctx, &pb.OpenLevelRequest{Scope: p.Floor})
	})
	if h == nil {
		return
	}
	p.Acknowledged, p.ID, p.AskID, p.Digest = p.now(), h.Id, h.AskId, h.Digest
	if fate == 0 {
		return
	}
	if p.late {
		<-p.calm
	}
	if sleep(ctx, pause) != nil {
		return
	}
	p.Decided = p.now()
	var calls sync.WaitGroup
	p.CancelSent = fate <= 2
	if p.CancelSent {
		calls.Go(func() { p.cancel(ctx, doors[2]) })
	}
	if fate == 1 {
		calls.Wait()
	}
	// Each has a key of its own, so only the hold can keep its act from running twice.
	p.YesSent = true
	for i, door := range slices.Repeat(doors[:2], 2) {
		calls.Go(func() { p.yes(ctx, fmt.Sprint("yes ", i), door) })
	}
	calls.Wait()
}

func (p *petition) cancel(ctx context.Context, first int) {
	h, _ := p.call(ctx, "cancel", first, func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.CancelHold(ctx, &pb.CancelHoldRequest{Id: p.ID})
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.CancelTaken = h != nil
}

func (p *petition) yes(ctx context.Context, key string, first int) {
	h, tries := p.call(ctx, key, first, func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.ConfirmHold(ctx, &pb.ConfirmHoldRequest{Id: p.ID})
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.YesTaken += one(h != nil)
	p.YesRetried = p.YesRetried || tries > 1
}

// call tries one door after another, under one key, until the outcome is known.
// It returns no hold if the call was refused or given up.
func (p *petition) call(ctx context.Context, key string, first int, do func(context.Context, *node) (*pb.Hold, error)) (_ *pb.Hold, tries int) {
	ctx = client.WithKey(ctx, key+" "+p.Floor)
	for tries = 1; ; tries++ {
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		h, err := do(attempt, p.nodes[(first+tries-1)%len(p.nodes)])
		cancel()
		switch {
		case err == nil:
			return h, tries
		case excused(err) && sleep(ctx, retryPause*time.Duration(min(tries, 8))) == nil:
			continue
		case ctx.Err() == nil && (status.Code(err) != codes.FailedPrecondition || !p.CancelSent): // else the other decision came first
			p.mu.Lock()
			p.Error = err.Error()
			p.mu.Unlock()
		}
		return nil, tries
	}
}
