package drill

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// What a person may say of a hold.
const (
	sayYes    = "yes"
	sayCancel = "cancel"
	sayRan    = "ran"
	sayNotRun = "not-run"
	sayRetry  = "retry"
)

// scenarios has each point with each fault, and one Cancel.
var scenarios = []Scenario{
	{Point: mindAnswered, Decision: sayYes},
	{Point: mindAnswered, Pause: true, Decision: sayYes},
	{Point: mindKept, Decision: sayYes},
	{Point: mindKept, Pause: true, Decision: sayYes},
	{Point: toolHeld, Decision: sayYes},
	{Point: toolHeld, Pause: true, Decision: sayYes},
	{Point: toolHeld, Decision: sayCancel},
	{Point: toolConfirmed, Decision: sayYes},
	{Point: toolConfirmed, Pause: true, Decision: sayYes},
	{Point: toolBegun, Decision: sayYes, Resolution: sayNotRun},
	{Point: toolBegun, Pause: true, Decision: sayYes, Resolution: sayRetry},
	{Point: toolReturned, Decision: sayYes, Resolution: sayRan},
	{Point: toolReturned, Pause: true, Decision: sayYes, Resolution: sayRan},
	{Point: toolKept, Decision: sayYes},
	{Point: toolKept, Pause: true, Decision: sayYes},
}

// heldCall has a body make one held tool call for each scenario, and takes the leader
// away at that scenario's point.
func heldCall(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	for n, i := range rng.Perm(len(scenarios)) {
		cl := s.newCallClient(c, n+1, scenarios[i])
		cl.mended = make(chan struct{})
		caught := s.recorder.gate.shut(cl.Point)
		both, ctx := errgroup.WithContext(ctx)
		both.Go(func() error { return cl.interrupt(ctx, caught) })
		both.Go(func() error { return cl.complete(ctx) })
		if err := both.Wait(); err != nil {
			return fmt.Errorf("%s: %w", cl.Scenario, err)
		}
	}
	return nil
}

// makeCall sees one held call through in any cell, whatever faults come. One in ten is cancelled.
func (s *setup) makeCall(ctx context.Context, n int, rng *rand.Rand) {
	scenario := Scenario{Decision: sayYes, Resolution: pick(rng, []string{sayRetry, sayNotRun})}
	if rng.IntN(10) == 0 {
		scenario.Decision = sayCancel
	}
	cl := s.newCallClient(pick(rng, s.cells), n, scenario)
	if err := cl.complete(ctx); err != nil {
		cl.note(func(c *Call) { c.Error = err.Error() })
	}
}

// A callClient is one person seeing one scenario through.
type callClient struct {
	*setup
	Scenario
	cell   *cell
	words  string
	mended chan struct{} // closed when the node that was interrupted is back; nil if the scenario interrupts none
}

func (s *setup) newCallClient(c *cell, n int, scenario Scenario) *callClient {
	cl := &callClient{setup: s, Scenario: scenario, cell: c, words: fmt.Sprint("invoice ", n)}
	cl.note(func(call *Call) { call.Cell, call.Scenario = c.Name, scenario })
	return cl
}

func (cl *callClient) note(change func(*Call)) { cl.recorder.note(cl.words, change) }

// interrupt kills or pauses the node that comes to the gate, and brings it back once another leads.
func (cl *callClient) interrupt(ctx context.Context, caught <-chan catch) error {
	at, err := cl.awaitCatch(ctx, caught)
	if err != nil {
		return err
	}
	defer at.Close()
	n, out := cl.cell.nodes[slices.IndexFunc(cl.cell.nodes, func(n *node) bool { return n.Name == at.node })], killed
	if cl.Pause {
		out = paused
	}
	cl.say("%s: %s is at %s", cl.words, n, cl.Point)
	cl.note(func(c *Call) { c.AnswersAtFault = len(c.Answers[0]) })
	end, err := out(cl.setup, cl.cell, n)
	if err != nil {
		return err
	}
	if err := cl.awaitFailover(ctx, cl.mark(LeaderLost, cl.cell), cl.cell.others(n)); err != nil {
		return err
	}
	// A paused node finds the gate open as it wakes, and goes on as if it still led.
	_ = at.Close()
	if err := cl.rejoin(ctx, n, end); err != nil {
		return err
	}
	close(cl.mended)
	return nil
}

func (cl *callClient) awaitCatch(ctx context.Context, caught <-chan catch) (catch, error) {
	select {
	case at := <-caught:
		return at, nil
	case <-time.After(cl.stepTimeout):
		return catch{}, fmt.Errorf("waited %v for a node to come there", cl.stepTimeout)
	case <-ctx.Done():
		return catch{}, context.Cause(ctx)
	}
}

// complete asks, decides each hold that the ask meets, and reads the hops that were kept.
func (cl *callClient) complete(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*cl.stepTimeout,
		fmt.Errorf("its ask had not ended after %v", 2*cl.stepTimeout))
	defer cancel()
	a, err := cl.file(ctx)
	if err != nil {
		return err
	}
	return cl.finish(ctx, a)
}

func (cl *callClient) file(ctx context.Context) (*pb.Ask, error) {
	a, err := retry(client.WithKey(ctx, cl.words), cl.cell, func(ctx context.Context, door *node) (*pb.Ask, error) {
		return door.CreateAsk(ctx, &pb.CreateAskRequest{Text: "clerk, " + cl.words})
	})
	cl.note(func(c *Call) { c.AskID = a.GetId() })
	return a, err
}

// finish is complete for an ask that has been filed.
func (cl *callClient) finish(ctx context.Context, a *pb.Ask) (err error) {
	for !client.Ended(a) {
		if a.Status == onHold {
			if err := cl.decide(ctx, a.HoldId); err != nil {
				return err
			}
		}
		if a, err = cl.reread(ctx, a); err != nil {
			return err
		}
	}
	return cl.readHops(ctx, a.Id)
}

// reread gets the ask after a pause, and gives it a while to take another step.
func (cl *callClient) reread(ctx context.Context, a *pb.Ask) (*pb.Ask, error) {
	if err := sleep(ctx, recheck); err != nil {
		return nil, err
	}
	return retry(ctx, cl.cell, func(ctx context.Context, door *node) (*pb.Ask, error) {
		return door.GetAsk(ctx, &pb.GetAskRequest{Id: a.Id, Wait: durationpb.New(askWait), SeenSteps: int32(len(a.Journey))})
	})
}

func (cl *callClient) readHold(ctx context.Context, id string) (*pb.Hold, error) {
	return retry(ctx, cl.cell, func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.GetHold(ctx, &pb.GetHoldRequest{Id: id})
	})
}

func (cl *callClient) readHops(ctx context.Context, id string) error {
	page, err := retry(ctx, cl.cell, func(ctx context.Context, door *node) (*pb.ListHopsResponse, error) {
		return door.ListHops(ctx, &pb.ListHopsRequest{AskId: id})
	})
	var kept []string
	for _, hop := range page.GetHops() {
		if hop.Kind == "answer" {
			kept = append(kept, hop.Text)
		}
	}
	cl.note(func(c *Call) { c.Kept = kept })
	return err
}

// decide says what the scenario has for a hold. It lets the fault pass first, unless the fault needs the Yes.
func (cl *callClient) decide(ctx context.Context, id string) error {
	h, err := cl.readHold(ctx, id)
	if err != nil || h.Status != open && h.Status != unknown {
		return err
	}
	if cl.mended != nil && (h.Status == unknown || cl.beforeYes()) {
		select {
		case <-cl.mended:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	word := cl.Decision
	if h.Status == unknown {
		word = cl.resolution()
		cl.say("%s: the outcome is unknown, and is resolved as %s", cl.words, word)
	}
	cl.note(func(c *Call) {
		c.Holds = append(c.Holds, ListedHold{h.Id, h.Status, h.Digest})
		c.LastWord = word
		c.Yeses += one(word == sayYes || word == sayRetry)
	})
	h, err = retry(client.WithKey(ctx, word+" "+id), cl.cell, func(ctx context.Context, door *node) (*pb.Hold, error) {
		switch word {
		case sayYes:
			return door.ConfirmHold(ctx, &pb.ConfirmHoldRequest{Id: id})
		case sayCancel:
			return door.CancelHold(ctx, &pb.CancelHoldRequest{Id: id})
		}
		return door.ResolveHold(ctx, &pb.ResolveHoldRequest{Id: id, Outcome: word})
	})
	if id := h.GetRetryId(); id != "" {
		cl.note(func(c *Call) { c.RetryIDs = append(c.RetryIDs, id) })
	}
	return err
}

// resolution returns what to say of an unknown outcome. Where no point was chosen, the person asks the tool if it ran.
func (cl *callClient) resolution() string {
	ran := false
	cl.note(func(c *Call) { ran = c.ranOnLastYes() })
	if cl.Point == "" && ran {
		return sayRan
	}
	return cmp.Or(cl.Resolution, sayNotRun) // with none, the checker will object that it was unknown at all
}

// retry tries one door of a cell after another, for longer each time, until the outcome is known.
func retry[T any](ctx context.Context, c *cell, do func(context.Context, *node) (T, error)) (T, error) {
	first := int(c.turn.Add(1))
	for try := 0; ; try++ {
		pause := min(time.Duration(try+1)*retryPause, askWait)
		attempt, cancel := context.WithTimeout(ctx, callTimeout+4*pause)
		answer, err := do(attempt, c.nodes[(first+try)%len(c.nodes)])
		cancel()
		if !retryable(err) {
			return answer, err
		}
		if err := sleep(ctx, pause); err != nil {
			return answer, err
		}
	}
}
