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

// trials has each point with each fault, and one Cancel.
var trials = []Trial{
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

// heldCall has a body make one held tool call for each trial, and takes the leader
// away at that trial's point.
func heldCall(ctx context.Context, s *stage, c *cell, dice *rand.Rand) error {
	for n, i := range dice.Perm(len(trials)) {
		p := s.newPayer(c, n+1, trials[i])
		p.mended = make(chan struct{})
		caught := s.witness.gate.shut(p.Point)
		both, ctx := errgroup.WithContext(ctx)
		both.Go(func() error { return p.strike(ctx, caught) })
		both.Go(func() error { return p.seeThrough(ctx) })
		if err := both.Wait(); err != nil {
			return fmt.Errorf("%s: %w", p.Trial, err)
		}
	}
	return nil
}

// makeCall sees one held call through in any cell, whatever faults come. One in ten is cancelled.
func (s *stage) makeCall(ctx context.Context, n int, dice *rand.Rand) {
	trial := Trial{Decision: sayYes, Resolution: pick(dice, []string{sayRetry, sayNotRun})}
	if dice.IntN(10) == 0 {
		trial.Decision = sayCancel
	}
	p := s.newPayer(pick(dice, s.cells), n, trial)
	if err := p.seeThrough(ctx); err != nil {
		p.note(func(c *Call) { c.Error = err.Error() })
	}
}

// A payer is one person seeing one trial through.
type payer struct {
	*stage
	Trial
	cell   *cell
	words  string
	mended chan struct{} // closed when the node that was struck is back; nil if the trial strikes none
}

func (s *stage) newPayer(c *cell, n int, trial Trial) *payer {
	p := &payer{stage: s, Trial: trial, cell: c, words: fmt.Sprint("invoice ", n)}
	p.note(func(call *Call) { call.Cell, call.Trial = c.Name, trial })
	return p
}

func (p *payer) note(change func(*Call)) { p.witness.note(p.words, change) }

// strike kills or pauses the node that comes to the gate, and brings it back once another leads.
func (p *payer) strike(ctx context.Context, caught <-chan catch) error {
	var at catch
	select {
	case at = <-caught:
		defer at.Close()
	case <-time.After(p.patience):
		return fmt.Errorf("waited %v for a node to come there", p.patience)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	n, out := p.cell.nodes[slices.IndexFunc(p.cell.nodes, func(n *node) bool { return n.Name == at.node })], killed
	if p.Pause {
		out = paused
	}
	p.say("%s: %s is at %s", p.words, n, p.Point)
	p.note(func(c *Call) { c.AnswersAtFault = len(c.Answers[0]) })
	end, err := out(p.stage, p.cell, n)
	if err != nil {
		return err
	}
	if err := p.awaitFailover(ctx, p.mark(LeaderLost, p.cell), p.cell.others(n)); err != nil {
		return err
	}
	// A paused node finds the gate open as it wakes, and goes on as if it still led.
	_ = at.Close()
	if err := p.rejoin(ctx, n, end); err != nil {
		return err
	}
	close(p.mended)
	return nil
}

// seeThrough asks, decides each hold that the ask meets, and reads the hops that were kept.
func (p *payer) seeThrough(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*p.patience, fmt.Errorf("its ask had not ended after %v", 2*p.patience))
	defer cancel()
	a, err := p.file(ctx)
	if err != nil {
		return err
	}
	return p.finish(ctx, a)
}

func (p *payer) file(ctx context.Context) (*pb.Ask, error) {
	a, err := persist(client.WithKey(ctx, p.words), p.cell, func(ctx context.Context, door *node) (*pb.Ask, error) {
		return door.CreateAsk(ctx, &pb.CreateAskRequest{Text: "clerk, " + p.words})
	})
	p.note(func(c *Call) { c.AskID = a.GetId() })
	return a, err
}

// finish is seeThrough for an ask that has been filed.
func (p *payer) finish(ctx context.Context, a *pb.Ask) (err error) {
	for !client.Ended(a) {
		if a.Status == onHold {
			if err := p.decide(ctx, a.HoldId); err != nil {
				return err
			}
		}
		if a, err = p.reread(ctx, a.Id); err != nil {
			return err
		}
	}
	return p.readHops(ctx, a.Id)
}

// reread gets the ask after a pause, and gives it a while to end or to hold.
func (p *payer) reread(ctx context.Context, id string) (*pb.Ask, error) {
	if err := sleep(ctx, recheck); err != nil {
		return nil, err
	}
	return persist(ctx, p.cell, func(ctx context.Context, door *node) (*pb.Ask, error) {
		return door.GetAsk(ctx, &pb.GetAskRequest{Id: id, Wait: durationpb.New(askWait)})
	})
}

func (p *payer) readHold(ctx context.Context, id string) (*pb.Hold, error) {
	return persist(ctx, p.cell, func(ctx context.Context, door *node) (*pb.Hold, error) {
		return door.GetHold(ctx, &pb.GetHoldRequest{Id: id})
	})
}

func (p *payer) readHops(ctx context.Context, id string) error {
	page, err := persist(ctx, p.cell, func(ctx context.Context, door *node) (*pb.ListHopsResponse, error) {
		return door.ListHops(ctx, &pb.ListHopsRequest{AskId: id})
	})
	var kept []string
	for _, hop := range page.GetHops() {
		if hop.Kind == "answer" {
			kept = append(kept, hop.Text)
		}
	}
	p.note(func(c *Call) { c.Kept = kept })
	return err
}

// decide says what the trial has for a hold. It lets the fault pass first, unless the fault needs the Yes.
func (p *payer) decide(ctx context.Context, id string) error {
	h, err := p.readHold(ctx, id)
	if err != nil || h.Status != open && h.Status != unknown {
		return err
	}
	if p.mended != nil && (h.Status == unknown || p.beforeYes()) {
		select {
		case <-p.mended:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	word := p.Decision
	if h.Status == unknown {
		word = p.resolution()
		p.say("%s: the outcome is unknown, and is resolved as %s", p.words, word)
	}
	p.note(func(c *Call) {
		c.Holds = append(c.Holds, Listed{h.Id, h.Status, h.Digest})
		c.LastWord = word
		c.Yeses += one(word == sayYes || word == sayRetry)
	})
	h, err = persist(client.WithKey(ctx, word+" "+id), p.cell, func(ctx context.Context, door *node) (*pb.Hold, error) {
		switch word {
		case sayYes:
			return door.ConfirmHold(ctx, &pb.ConfirmHoldRequest{Id: id})
		case sayCancel:
			return door.CancelHold(ctx, &pb.CancelHoldRequest{Id: id})
		}
		return door.ResolveHold(ctx, &pb.ResolveHoldRequest{Id: id, Outcome: word})
	})
	if retry := h.GetRetryId(); retry != "" {
		p.note(func(c *Call) { c.RetryIDs = append(c.RetryIDs, retry) })
	}
	return err
}

// resolution returns what to say of an unknown outcome. Where no point was chosen, the person asks the tool if it ran.
func (p *payer) resolution() string {
	ran := false
	p.note(func(c *Call) { ran = c.ranOnLastYes() })
	if p.Point == "" && ran {
		return sayRan
	}
	return cmp.Or(p.Resolution, sayNotRun) // with none, the checker will object that it was unknown at all
}

// persist tries one door of a cell after another, for longer each time, until the outcome is known.
func persist[T any](ctx context.Context, c *cell, do func(context.Context, *node) (T, error)) (T, error) {
	first := int(c.turn.Add(1))
	for try := 0; ; try++ {
		pause := min(time.Duration(try+1)*retryPause, askWait)
		attempt, cancel := context.WithTimeout(ctx, callTimeout+4*pause)
		answer, err := do(attempt, c.nodes[(first+try)%len(c.nodes)])
		cancel()
		if !excused(err) {
			return answer, err
		}
		if err := sleep(ctx, pause); err != nil {
			return answer, err
		}
	}
}
