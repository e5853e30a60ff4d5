package drill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
	"golang.org/x/sync/errgroup"

	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// This file is the drill of a toolset: MCP clients repeat their held calls, at any node, while leaders are killed.

const (
	repeatedCalls = 60
	leadersKilled = 3
	// latestYes is how long after the start a call's hold may be decided.
	latestYes = 5 * time.Second
)

const repeatsManifest = `
minds: [{name: scripted, url: "%s", model: scripted}]
mcp_servers: [{name: bank, url: "%s"}]
toolsets: [{name: desk, tools: [bank/spend], wait: 200ms}]
`

func repeatHeldCalls(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	all := make([]Spend, repeatedCalls)
	for n := range all {
		all[n] = Spend{Arguments: fmt.Sprintf(`{"n":%d}`, n), Held: true}
	}
	s.till.open(all)
	issued, err := retry(ctx, c, func(ctx context.Context, door *node) (*pb.IssuedSeat, error) {
		return door.CreateToken(ctx, &pb.CreateTokenRequest{Label: "agent"})
	})
	if err != nil {
		return err
	}

	s.say("%d MCP clients each repeat a held call until they have its result", repeatedCalls)
	running, ctx := errgroup.WithContext(ctx)
	for _, spend := range all {
		agent := repeater{s, c, issued.Token, spend.Arguments, s.now() + between(rng, 0, latestYes)}
		own := newRand(rng.Uint64(), "nodes")
		running.Go(func() error { return agent.run(ctx, own) })
	}
	running.Go(func() error {
		for range leadersKilled {
			if err := loseLeader(killed)(ctx, s, c, rng); err != nil {
				return err
			}
		}
		return nil
	})
	return running.Wait()
}

// A repeater is an agent that knows nothing of holds, and the person who decides its one.
type repeater struct {
	*setup
	cell             *cell
	token, arguments string
	yesAt            time.Duration
}

func (r repeater) run(ctx context.Context, rng *rand.Rand) error {
	ctx, cancel := context.WithTimeout(ctx, 4*r.stepTimeout)
	defer cancel()
	person := &callClient{setup: r.setup, cell: r.cell}
	for {
		res, err := r.call(ctx, pick(rng, r.cell.nodes))
		var call map[string]any
		if err == nil {
			call, _ = res.Meta["cellward/call"].(map[string]any)
		}
		hold, _ := call["hold_id"].(string)
		r.till.change(r.arguments, func(s *Spend) {
			s.Tries++
			if hold != "" {
				s.Holds = append(s.Holds, hold)
			}
			s.Paid = call["ended"] == true && !res.IsError
		})
		switch {
		case call["ended"] == true:
			return nil
		case hold != "" && r.now() >= r.yesAt:
			r.till.change(r.arguments, func(s *Spend) { s.Decided = true })
			if err := r.decideSpend(ctx, person, r.arguments, hold); err != nil {
				return err
			}
		}
		if ended := sleep(ctx, between(rng, 0, 300*time.Millisecond)); ended != nil {
			return fmt.Errorf("the call %s has not ended: %w", r.arguments, errors.Join(ended, err))
		}
	}
}

// call makes the call once, in a session of its own.
func (r repeater) call(ctx context.Context, at *node) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	bearer := oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: r.token}))
	transport := &mcp.StreamableClientTransport{Endpoint: at.URL() + "/mcp/desk", HTTPClient: bearer, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "drill"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.CallTool(ctx, &mcp.CallToolParams{Name: "bank__spend", Arguments: json.RawMessage(r.arguments)})
}

// checkRepeats wants one ask, one hold and at most one payment for each call, however often it was made.
// It takes those asks out of the index, and returns the contents without their holds.
func (v *Verdict) checkRepeats(calls []Spend, h Contents, l *index) Contents {
	theirs := make(map[string]bool)
	tries := 0
	for _, s := range calls {
		var fs findings
		asks := l.drop("call bank/spend with " + s.Arguments)
		holds := slices.Compact(slices.Sorted(slices.Values(s.Holds)))
		switch {
		case len(asks) == 0, len(holds) == 0:
			fs.add(lost, "the cell does not have its ask or its hold")
		case len(asks) > 1, len(holds) > 1:
			fs.add(doubled, "it has %d asks, and the holds %s", len(asks), strings.Join(holds, ", "))
		case s.Runs > 1:
			fs.add(doubled, "the bank paid it %d times", s.Runs)
		case s.Unbidden:
			fs.add(unbidden, "the bank paid it before its Yes")
		case s.Paid && s.Runs == 0:
			fs.add(wrong, "its client was told that it was paid")
		}
		v.report(s.Arguments, fs)
		tries += s.Tries
		for _, id := range holds {
			theirs[id] = true
		}
	}
	if len(calls) > 0 && tries < 2*len(calls) {
		v.breach("the fault did not bite: hardly a call was repeated")
	}
	return h.withoutHolds(theirs)
}

// drop takes the asks with some text out of the index, with their facts.
func (l *index) drop(text string) []ListedAsk {
	copies := l.asks[text]
	delete(l.asks, text)
	for _, c := range copies {
		delete(l.facts, c.ID)
	}
	return copies
}
