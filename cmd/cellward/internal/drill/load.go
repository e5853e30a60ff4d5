package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// A load is the clients. They begin asks without waiting for earlier ones, so
// there are always fresh asks to meet a fault and to time it.
type load struct {
	cells []*cell
	rate  float64       // of asks, in a second
	slack time.Duration // lengthens each call, where elections are slow
	now   func() time.Duration

	stopAsking, giveUp context.CancelFunc
	running            sync.WaitGroup

	mu    sync.Mutex
	asks  []Ask
	large int // how many of the next asks to other cells are to be large
	mixed []mixedWork
}

// A mixedWork is something other than an ask of echo, which a client begins once for every so many asks.
type mixedWork struct {
	every int
	run   func(ctx context.Context, n int, rng *rand.Rand) // n counts up, and is never the same
}

func (l *load) start(ctx context.Context, rng *rand.Rand) {
	ctx, l.giveUp = context.WithCancel(ctx)
	var asking context.Context
	asking, l.stopAsking = context.WithCancel(ctx)
	for _, from := range l.cells {
		for _, to := range l.cells {
			own := fork(rng)
			l.running.Go(func() { l.keepAsking(ctx, asking, from, to, own) })
		}
	}
}

// keepAsking begins one route's share of the asks until asking ends. Each route slows
// down by itself, so a fault in one cell or on the seam leaves the rest under load.
func (l *load) keepAsking(ctx, asking context.Context, from, to *cell, rng *rand.Rand) {
	routes := float64(len(l.cells) * len(l.cells))
	burst := 1
	if l.rate > askRate {
		burst = int(l.rate / routes / burstRate)
	}
	gap := float64(burst) * routes / l.rate * float64(time.Second)
	var open atomic.Int64
	for due := l.now() + time.Duration(rng.Float64()*gap); sleep(asking, due-l.now()) == nil; {
		behind := float64(open.Load()) * routes / backlog
		due = max(due, l.now()-catchUp) + time.Duration((1+behind*behind)*gap)
		for range burst {
			cl := l.newAskClient(from, to, fork(rng))
			l.beginMixed(ctx, cl.place+1, fork(rng))
			open.Add(1)
			l.running.Go(func() {
				defer open.Add(-1)
				cl.run(ctx)
			})
		}
	}
}

// mixIn has the clients begin other work too, once for every so many asks.
func (l *load) mixIn(every int, run func(ctx context.Context, n int, rng *rand.Rand)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mixed = append(l.mixed, mixedWork{every, run})
}

func (l *load) beginMixed(ctx context.Context, asks int, rng *rand.Rand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, work := range l.mixed {
		if asks%work.every == 0 {
			own := fork(rng)
			l.running.Go(func() { work.run(ctx, asks/work.every, own) })
		}
	}
}

// finish begins no more asks, and gives those that are open some time to end.
func (l *load) finish(ctx context.Context, stepTimeout time.Duration) {
	l.stopAsking()
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	context.AfterFunc(ctx, l.giveUp)
	l.running.Wait()
}

// begun returns how many asks have begun.
func (l *load) begun() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.asks)
}

// seen reports whether an ask begun after an instant satisfies a test.
func (l *load) seen(after time.Duration, test func(*Ask) bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := len(l.asks) - 1; i >= 0 && l.asks[i].Began > after; i-- {
		if test(&l.asks[i]) {
			return true
		}
	}
	return false
}

// enlarge makes large ones of the next asks that cross the seam.
func (l *load) enlarge(count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.large = count
}

// count returns how many of the asks begun after an instant satisfy a test.
func (l *load) count(after time.Duration, test func(*Ask) bool) (count int) {
	l.seen(after, func(a *Ask) bool {
		if test(a) {
			count++
		}
		return false
	})
	return count
}

// An askClient is one client seeing one ask through.
type askClient struct {
	Ask
	load   *load
	place  int // in load.asks
	origin *cell
	rng    *rand.Rand
}

func (l *load) newAskClient(from, to *cell, rng *rand.Rand) *askClient {
	l.mu.Lock()
	defer l.mu.Unlock()
	cl := &askClient{load: l, place: len(l.asks), origin: from, rng: rng}
	cl.Ask = Ask{Words: cl.name(), From: from.Name, To: to.Name, Began: l.now()}
	if l.large > 0 && cl.From != cl.To {
		l.large--
		cl.Words += " " + strings.Repeat("x", largeAskBytes)
	}
	l.asks = append(l.asks, cl.Ask)
	return cl
}

func (cl *askClient) name() string { return fmt.Sprintf("ask %d", cl.place+1) }

func (cl *askClient) run(ctx context.Context) {
	if err := cl.complete(ctx); err != nil && ctx.Err() == nil {
		cl.Error = err.Error()
	}
	cl.publish()
}

// complete files the ask, perhaps stops it, and waits for its end. Half of the
// clients wait in the call that files it, and one in twenty stops it. One in four
// reads it again once it has ended.
func (cl *askClient) complete(ctx context.Context) error {
	request := &pb.CreateAskRequest{Text: cl.text()}
	stops := cl.rng.IntN(20) == 0
	if !stops && cl.rng.IntN(2) == 0 {
		request.Wait = durationpb.New(askWait + cl.load.slack)
	}
	err := cl.call(client.WithKey(ctx, cl.name()), func(ctx context.Context, door *node) (*pb.Ask, error) {
		cl.Tries++
		cl.publish()
		a, err := door.CreateAsk(ctx, request)
		if err == nil {
			cl.Acknowledged, cl.Door, cl.ID = cl.load.now(), door.Name, a.Id
			cl.StopSent = stops // with the id, so that no drill takes it for an ask that will be answered
		}
		return a, err
	})
	if err == nil && stops {
		err = cl.stop(ctx)
	}
	for err == nil && cl.Ended == 0 {
		err = cl.call(ctx, func(ctx context.Context, door *node) (*pb.Ask, error) {
			return cl.read(ctx, door, askWait+cl.load.slack+cl.age()/2)
		})
	}
	if err == nil && cl.rng.IntN(4) == 0 {
		err = cl.call(ctx, func(ctx context.Context, door *node) (*pb.Ask, error) { return cl.read(ctx, door, 0) })
	}
	return err
}

// read gets the ask from a door, which must know at least what any door has said of it.
func (cl *askClient) read(ctx context.Context, door *node, wait time.Duration) (*pb.Ask, error) {
	a, err := door.GetAsk(ctx, &pb.GetAskRequest{Id: cl.ID, Wait: durationpb.New(wait)})
	if behind := cl.behind(a, err); behind != "" {
		cl.Stale = fmt.Sprintf("node %s %s", door.Name, behind)
	}
	return a, err
}

// behind says how the answer to a read falls short of what the client already knew, or is "".
func (a *Ask) behind(read *pb.Ask, err error) string {
	switch {
	case status.Code(err) == codes.NotFound:
		return "did not have it, after it was acknowledged"
	case err == nil && a.Ended != 0 && !client.Ended(read):
		return fmt.Sprintf("had it as %s, after it was seen to be %s", read.Status, a.Status)
	}
	return ""
}

func (cl *askClient) stop(ctx context.Context) error {
	err := cl.call(client.WithKey(ctx, "stop "+cl.name()), func(ctx context.Context, door *node) (*pb.Ask, error) {
		return door.StopAsk(ctx, &pb.StopAskRequest{Id: cl.ID})
	})
	cl.StopTaken = err == nil
	if status.Code(err) == codes.FailedPrecondition {
		return nil // the reply came first
	}
	return err
}

// call tries one door after another until the call's outcome is known, and notes
// what it learns. It starts at any door, so that calls do meet the nodes in trouble.
func (cl *askClient) call(ctx context.Context, do func(context.Context, *node) (*pb.Ask, error)) error {
	nodes := cl.origin.nodes
	for i := cl.rng.IntN(len(nodes)); ; i++ {
		attempt, cancel := context.WithTimeout(ctx, callTimeout+cl.load.slack*3/2+cl.age())
		a, err := do(attempt, nodes[i%len(nodes)])
		cancel()
		if err == nil {
			cl.note(a)
			return nil
		} else if !retryable(err) {
			return err
		}
		if err := sleep(ctx, max(retryPause, cl.age()/10)); err != nil {
			return err
		}
	}
}

// age is how long the ask has been open, up to oldAge. Older asks call less
// often, or a cell that has been down would be met by a flood.
func (cl *askClient) age() time.Duration { return min(cl.load.now()-cl.Began, oldAge) }

// retryable reports whether an error is one that a fault may cause.
func retryable(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.DeadlineExceeded
}

func (cl *askClient) note(a *pb.Ask) {
	if cl.Ended != 0 {
		return
	}
	cl.Status, cl.Parked = a.Status, cl.Parked || a.Status == parked
	if client.Ended(a) {
		cl.Ended, cl.Reply = cl.load.now(), a.Reply
	}
	cl.publish()
}

func (cl *askClient) publish() {
	cl.load.mu.Lock()
	defer cl.load.mu.Unlock()
	cl.load.asks[cl.place] = cl.Ask
}
