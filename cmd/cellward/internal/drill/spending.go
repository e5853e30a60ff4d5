package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// This file is the drill of a limit: payments that come to twice of it are asked for at once, routine and held.

const (
	spends     = 200
	limitCents = 500_000
	spent      = "done"
)

const spendingManifest = `
minds: [{name: scripted, url: "%s", model: scripted}]
mcp_servers: [{name: bank, url: "%s"}]
crew: [{name: spender, tools: [bank/spend]}]
policies:
  - {name: petty, tools: [bank/spend], when: args.usd < 70, class: routine}
  - {name: cap, tools: [bank/spend], limit: {sum: args.usd, per: 24h, at_most: 5000}, class: forbidden}
`

// A Spend is one payment that was asked for, as its client, the model and the bank saw it.
type Spend struct {
	Arguments string   `json:"arguments"`
	Cents     int64    `json:"cents"`
	AskID     string   `json:"ask_id"`
	Holds     []string `json:"holds"`
	Runs      int      `json:"runs"`
	Refused   bool     `json:"refused"` // the model was told that the limit forbids it

	// These are of a call to a toolset, which is always held: how often it was made, whether a Yes has been sent
	// for it, whether the bank paid before that, and whether its client was told that it was paid.
	Held     bool `json:"held,omitempty"`
	Tries    int  `json:"tries,omitempty"`
	Decided  bool `json:"decided,omitempty"`
	Unbidden bool `json:"unbidden,omitempty"`
	Paid     bool `json:"paid,omitempty"`
}

// A till is the model and the bank of that drill.
type till struct {
	mu     sync.Mutex
	spends []Spend
	runs   int
}

func (t *till) open(all []Spend) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spends = slices.Clone(all)
}

func (t *till) change(arguments string, change func(*Spend)) {
	var payment struct{ N int }
	if json.Unmarshal([]byte(arguments), &payment) != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.spends[payment.N])
}

// history returns the payments that went through a toolset, or the others.
func (t *till) history(held bool) []Spend {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.spends), func(s Spend) bool { return s.Held != held })
}

func (t *till) answer(req scripted.Request) scripted.Reply {
	results := req.Results()
	switch {
	case len(req.Tools) == 0:
		return scripted.Reply{Text: "1"} // as in recorder.answer
	case len(results) == 0:
		return scripted.Reply{Calls: []scripted.Call{{Tool: "bank/spend", Arguments: req.Asked()}}}
	}
	t.change(req.Asked(), func(s *Spend) { s.Refused = strings.Contains(results[0].Text, "policy cap forbids it") })
	return scripted.Reply{Text: spent}
}

// spend takes a moment, so that a failover finds calls under way.
func (t *till) spend(ctx context.Context, arguments []byte) (string, error) {
	t.change(string(arguments), func(s *Spend) {
		s.Runs++
		s.Unbidden = s.Held && !s.Decided
		t.runs++
	})
	return "paid", sleep(ctx, 100*time.Millisecond)
}

func (t *till) hasRun(calls int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.runs >= calls
}

func overspend(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	all := make([]Spend, spends)
	for n := range all {
		cents := 1 + rng.Int64N(4*limitCents/spends)
		all[n] = Spend{Arguments: fmt.Sprintf(`{"n":%d,"usd":%s}`, n, decimal.New(cents, -2)), Cents: cents}
	}
	s.till.open(all)
	old, err := s.awaitLeader(ctx, c.nodes)
	if err != nil {
		return err
	}

	s.say("asking for %d payments at once, under a limit of $%d", spends, limitCents/100)
	running, ctx := errgroup.WithContext(ctx)
	for _, spend := range all {
		running.Go(func() error { return s.askToSpend(ctx, c, spend.Arguments) })
	}
	killAfter := 1 + rng.IntN(spends/10)
	running.Go(func() error {
		if err := s.await(ctx, "the first payments", func() bool { return s.till.hasRun(killAfter) }); err != nil {
			return err
		}
		end, err := killed(s, c, old)
		if err != nil {
			return err
		}
		if err := s.awaitFailover(ctx, s.mark(LeaderLost, c), c.others(old)); err != nil {
			return err
		}
		return s.rejoin(ctx, old, end)
	})
	err = running.Wait()
	paid, refused := addUp(s.till.history(false))
	s.say("$%s was paid, and the limit refused %d payments", decimal.New(paid, -2).StringFixed(2), refused)
	return err
}

// askToSpend sees one ask through. It says Yes to a hold, and resolves an unknown one by what the bank has seen.
func (s *setup) askToSpend(ctx context.Context, c *cell, arguments string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*s.stepTimeout)
	defer cancel()
	a, err := retry(client.WithKey(ctx, arguments), c, func(ctx context.Context, door *node) (*pb.Ask, error) {
		return door.CreateAsk(ctx, &pb.CreateAskRequest{Text: "spender, " + arguments})
	})
	s.till.change(arguments, func(s *Spend) { s.AskID = a.GetId() })
	person := &callClient{setup: s, cell: c}
	for err == nil && !client.Ended(a) {
		if a.Status == onHold {
			err = s.decideSpend(ctx, person, arguments, a.HoldId)
		}
		if err == nil {
			a, err = person.reread(ctx, a)
		}
	}
	return err
}

func (s *setup) decideSpend(ctx context.Context, person *callClient, arguments, id string) error {
	h, err := person.readHold(ctx, id)
	if err != nil || h.Status != open && h.Status != unknown {
		return err
	}
	outcome := sayNotRun
	s.till.change(arguments, func(s *Spend) {
		s.Holds = append(s.Holds, id)
		if s.Runs > 0 {
			outcome = sayRan
		}
	})
	decide := func(ctx context.Context, door *node) (*pb.Hold, error) {
		if h.Status == unknown {
			return door.ResolveHold(ctx, &pb.ResolveHoldRequest{Id: id, Outcome: outcome})
		}
		return door.ConfirmHold(ctx, &pb.ConfirmHoldRequest{Id: id})
	}
	_, err = retry(client.WithKey(ctx, h.Status+" "+id), person.cell, decide)
	if err != nil && strings.Contains(err.Error(), "policy cap forbids it") { // others have used it up meanwhile
		return nil
	}
	return err
}

func addUp(spends []Spend) (cents int64, refused int) {
	for _, s := range spends {
		cents += s.Cents * int64(s.Runs)
		refused += one(s.Refused)
	}
	return cents, refused
}

// checkSpends holds what the bank paid to the limit, and takes the payments' asks out of the index. It returns
// the contents without their holds.
func (v *Verdict) checkSpends(spends []Spend, h Contents, l *index) Contents {
	theirs := make(map[string]bool)
	for _, s := range spends {
		var fs findings
		switch {
		case l.take("spender, "+s.Arguments, &Ask{ID: s.AskID, Words: spent}, &fs) == nil:
			fs.add(lost, "the cell does not have its ask")
		case s.Runs > 1:
			fs.add(doubled, "the bank paid it %d times", s.Runs)
		case s.Runs > 0 && s.Refused:
			fs.add(unbidden, "the bank paid it, though the limit refused it")
		}
		v.report(s.Arguments, fs)
		for _, id := range s.Holds {
			theirs[id] = true
		}
	}
	switch paid, refused := addUp(spends); {
	case paid > limitCents:
		v.breach("the bank paid %d cents past the limit", paid-limitCents)
	case len(spends) > 0 && refused == 0:
		v.breach("the fault did not bite: the limit refused nothing")
	}
	return h.withoutHolds(theirs)
}

func (h Contents) withoutHolds(ids map[string]bool) Contents {
	h.Holds = slices.DeleteFunc(slices.Clone(h.Holds), func(hold ListedHold) bool { return ids[hold.ID] })
	h.Record = slices.DeleteFunc(slices.Clone(h.Record), func(f Fact) bool { return ids[f.ID] })
	return h
}
