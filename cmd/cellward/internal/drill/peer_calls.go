package drill

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cmd/cellward/internal/relay"
	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	peerTool = "bank/pay@two"

	// Both cells have this, and only one's clerk is asked.
	peerClerkManifest = `
minds: [{name: scripted, url: "%s", model: scripted}]
mcp_servers: [{name: bank, url: "%s", expose: [one]}]
crew: [{name: clerk, prompt: You pay invoices., tools: [` + peerTool + `]}]
`
)

// peerScenarios has each point with the loss of each cell's leader. The first point is the origin's, and the
// rest are the home's.
var peerScenarios = []Scenario{
	{Point: mindKept, Decision: sayYes},
	{Point: mindKept, Elsewhere: true, Decision: sayYes},
	{Point: toolHeld, Decision: sayYes},
	{Point: toolHeld, Elsewhere: true, Decision: sayYes},
	{Point: toolHeld, Decision: sayCancel},
	{Point: toolConfirmed, Decision: sayYes},
	{Point: toolConfirmed, Elsewhere: true, Decision: sayYes},
	{Point: toolBegun, Decision: sayYes, Resolution: sayNotRun},
	{Point: toolBegun, Elsewhere: true, Decision: sayYes},
	{Point: toolReturned, Decision: sayYes, Resolution: sayRan},
	{Point: toolReturned, Elsewhere: true, Decision: sayYes},
	{Point: toolKept, Decision: sayYes},
	{Point: toolKept, Elsewhere: true, Decision: sayYes},
}

// peerCall has a body of one cell make a held call to a tool of the other's for each scenario. At that
// scenario's point it cuts the seam, and kills a leader.
func peerCall(ctx context.Context, s *setup, rng *rand.Rand) error {
	origin, home := s.cells[0], s.cells[1]
	err := s.await(ctx, "cell "+home.Name+" to offer its tool", func() bool {
		return slices.ContainsFunc(describe(ctx, origin.nodes).GetPeers(), func(p *pb.Peer) bool { return p.Tools != nil })
	})
	if err != nil {
		return err
	}
	for n, i := range rng.Perm(len(peerScenarios)) {
		asker := s.newCallClient(origin, n+1, peerScenarios[i])
		asker.mended = make(chan struct{})
		approver := *asker
		approver.cell = home
		call := peerCallClient{asker, &approver, make(chan catch, 1)}
		caught := s.recorder.gate.shut(asker.Point)
		if asker.Point == toolHeld {
			caught = call.held
		}
		both, ctx := errgroup.WithContext(ctx)
		both.Go(func() error { return call.interrupt(ctx, caught) })
		both.Go(func() error { return call.complete(ctx) })
		if err := both.Wait(); err != nil {
			return fmt.Errorf("%s: %w", asker.Scenario, err)
		}
	}
	return nil
}

// A peerCallClient is the person who asks in one cell, and the one who decides in the other.
type peerCallClient struct {
	*callClient
	approver *callClient
	// held is told when the hold is seen. It opens as the call is taken, at no gate, and stays so until it is decided.
	held chan catch
}

func (cl peerCallClient) interrupt(ctx context.Context, caught <-chan catch) error {
	at, err := cl.awaitCatch(ctx, caught)
	if err != nil {
		return err
	}
	defer at.Close()
	victim := cl.approver.cell
	if (cl.Point == mindKept) != cl.Elsewhere {
		victim = cl.cell
	}
	cl.say("%s: the call is at %s, and the seam is cut", cl.words, cl.Point)
	cl.note(func(c *Call) { c.AnswersAtFault = len(c.Answers[0]) })
	if err := cl.holdSeam(ctx, relay.Cut, 0); err != nil {
		return err
	}
	old, end, err := cl.failLeader(ctx, victim, killed)
	if err != nil {
		return err
	}
	_ = at.Close()
	if err := cl.rejoin(ctx, old, end); err != nil {
		return err
	}
	close(cl.mended)
	cl.say("the seam is healed")
	return cl.holdSeam(ctx, good, 0)
}

// complete asks, has each hold at the home decided, and reads what the origin was told.
func (cl peerCallClient) complete(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*cl.stepTimeout,
		fmt.Errorf("its ask had not ended after %v", 2*cl.stepTimeout))
	defer cancel()
	a, err := cl.file(ctx)
	for err == nil && !client.Ended(a) {
		if err := cl.decideAtHome(ctx); err != nil {
			return err
		}
		time.Sleep(recheck)
		id := a.Id
		a, err = retry(ctx, cl.cell, func(ctx context.Context, door *node) (*pb.Ask, error) {
			return door.GetAsk(ctx, &pb.GetAskRequest{Id: id})
		})
	}
	if err != nil {
		return err
	}
	if err := cl.readOutcome(ctx, a); err != nil {
		return err
	}
	return cl.readHops(ctx, a.Id)
}

// decideAtHome decides whatever waits there, which can only be of this call.
func (cl peerCallClient) decideAtHome(ctx context.Context) error {
	page, err := retry(ctx, cl.approver.cell, func(ctx context.Context, door *node) (*pb.ListHoldsResponse, error) {
		return door.ListHolds(ctx, &pb.ListHoldsRequest{ForMe: true})
	})
	for _, h := range page.GetHolds() {
		if h.Act != "bank/pay" { // a remedy may hold too
			continue
		}
		cl.note(func(c *Call) { c.HomeID = h.AskId })
		select {
		case cl.held <- catch{Closer: io.NopCloser(nil)}:
		default:
		}
		if err := cl.approver.decide(ctx, h.Id); err != nil {
			return err
		}
	}
	return err
}

func (cl peerCallClient) readOutcome(ctx context.Context, a *pb.Ask) error {
	page, err := retry(ctx, cl.cell, func(ctx context.Context, door *node) (*pb.ListCallsResponse, error) {
		return door.ListCalls(ctx, &pb.ListCallsRequest{Tool: peerTool})
	})
	cl.note(func(c *Call) {
		for _, listed := range page.GetCalls() {
			if listed.AskId == a.Id {
				c.SentID = listed.Id
				c.Told = append(c.Told, listed.Outcome)
			}
		}
		for _, act := range a.Acts {
			c.Told = append(c.Told, act.Outcome)
		}
	})
	return err
}

// checkPeerCalls wants each call to have been one ask in each cell, and its origin to know what came of it, both
// among its calls and among its ask's acts. It takes those asks out of the indexes.
func (v *Verdict) checkPeerCalls(calls []Call, origin, home *index) {
	for _, c := range calls {
		var fs findings
		for _, at := range []struct {
			*index
			id string
		}{{origin, c.SentID}, {home, c.HomeID}} {
			if facts := at.takeByID(at.id); len(facts) != 2 {
				fs.add(wrong, "the record of cell %s should begin and end it once, and has %q", at.cell, facts)
			}
		}
		want := []string{"error", "error"}
		switch {
		case len(c.Runs) > 0:
			want = []string{"ran", "ran"}
		case c.LastWord == sayCancel: // so there was no act
			want = want[:1]
		}
		if !slices.Equal(c.Told, want) {
			fs.add(lost, "its origin has the outcomes %q, and should have %q", c.Told, want)
		}
		v.report(c.Words+", "+c.String(), fs)
	}
}

// takeByID takes out one ask, but no other with its text, and returns its facts.
func (l *index) takeByID(id string) []string {
	for text, asks := range l.asks {
		l.asks[text] = slices.DeleteFunc(asks, func(a ListedAsk) bool { return a.ID == id })
		if len(l.asks[text]) == 0 {
			delete(l.asks, text)
		}
	}
	defer delete(l.facts, id)
	return l.facts[id]
}
