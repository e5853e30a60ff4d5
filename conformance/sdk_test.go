package conformance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A process is a body served by the Go SDK. To the cell, ending it is its death.
type process struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func (p *process) die() { p.cancel(); <-p.done }

func (c *testCell) process(b client.Body, handle client.Handler) *process {
	var cfg client.Config
	for _, n := range c.nodes {
		cfg.URLs = append(cfg.URLs, n.http)
	}
	b.Log = slog.New(slog.NewTextHandler(c.t.Output(), nil))
	ctx, cancel := context.WithCancel(c.t.Context())
	p := &process{cancel: cancel, done: make(chan struct{})}
	go func() { defer close(p.done); p.err = b.Serve(ctx, cfg, handle) }()
	c.t.Cleanup(p.die)
	return p
}

// admission returns the open hold that would admit a key.
func (c *testCell) admission(key *did.Key) (hold *cellwardv1.Hold) {
	c.t.Helper()
	eventually(c.t, "the key waits to be admitted", func() bool {
		for _, h := range must(c.ListHolds(c.t.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds {
			if strings.Contains(h.Arguments, string(key.DID())) {
				hold = h
			}
		}
		return hold != nil
	})
	return hold
}

func (c *testCell) admit(b client.Body, handle client.Handler) *process {
	c.t.Helper()
	p := c.process(b, handle)
	c.agree(c.admission(b.Key), nil)
	return p
}

func newScout(tools ...string) client.Body {
	return client.Body{Name: "scout", Key: did.NewKey(), Tools: tools}
}

func parrot(_ context.Context, task *client.Task) (string, error) { return task.Words, nil }

func receive[T any](t testing.TB, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatal("timed out waiting for the body")
	}
	return v
}

func TestAGoBodyAnswersFailsAndIsStopped(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	scout, stopped := newScout("bank/pay"), make(chan error, 1)
	scout.Cell = did.DID(c.status().Did)
	c.admit(scout, func(ctx context.Context, task *client.Task) (string, error) {
		switch task.Words {
		case "panic":
			panic("out of cheese")
		case "err":
			return "", errors.New("no luck")
		case "ramble":
			return strings.Repeat("é\xff", 1<<20), nil
		case "snoop":
			return task.Call(ctx, "bank/balance", nil)
		case "pay":
			_, err := task.Call(ctx, "bank/pay", fields{"to": "ada"})
			refusal, _ := errors.AsType[*client.ToolError](err)
			_, err = task.Call(ctx, "bank/pay", fields{"to": 7})
			misfit, _ := errors.AsType[*client.ToolError](err)
			return fmt.Sprint(refusal.Cancelled, misfit.Cancelled), nil
		case "linger":
			task.Draft("so far")
			<-ctx.Done()
			stopped <- context.Cause(ctx)
		}
		return fmt.Sprint(len(task.Turns), task.Notes), nil
	})
	lingering := c.file("scout, linger")
	eventually(t, "the draft shows", func() bool { return c.get(lingering).Draft == "so far" })

	c.ask("remember that the boiler is in the cellar")
	a := c.wantEnd(c.file("scout, where is the boiler?"), "replied", "0 [the boiler is in the cellar]")
	c.want("served by", a.ServedBy, string(scout.Key.DID()))
	c.wantEnd(must(c.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: "scout, thanks", Session: a.Session})), "replied", "1 []")
	c.wantEnd(c.file("scout, panic"), "failed", "panic: out of cheese")
	c.wantEnd(c.file("scout, err"), "failed", "scout failed: no luck")
	c.wantEnd(c.file("scout, ramble"), "replied", "[cut here")
	c.wantEnd(c.file("scout, snoop"), "failed", "scout may not call bank/balance")
	a = c.file("scout, pay")
	c.owner().do("POST /v1/holds/"+c.nextHold(a, "open").Id+":cancel", nil)
	c.wantEnd(a, "replied", "true false")
	wantCount(t, "calls", len(c.bank.Calls()), 0)

	c.owner().do("POST /v1/asks/"+lingering.Id+":stop", nil)
	wantWords(t, receive(t, stopped), "has ended as cancelled")

	lingering = c.file("scout, linger")
	eventually(t, "the draft shows", func() bool { return c.get(lingering).Draft == "so far" })
	c.outsider("scout").admitted()
	wantWords(t, receive(t, stopped), "not seated")
}

func TestServeSaysWhyACellWillNotDo(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	wantRefusal := func(p *process, words string) { receive(t, p.done); wantWords(t, p.err, words) }
	scout := newScout()
	p := c.process(scout, parrot)
	c.owner().do("POST /v1/holds/"+c.admission(scout.Key).Id+":cancel", nil)
	wantRefusal(p, "join as scout: not admitted")
	scout.Cell = did.NewKey().DID()
	wantRefusal(c.process(scout, parrot), "is pinned to")
	wantRefusal(c.process(client.Body{Name: "echo", Key: scout.Key}, parrot), "join as echo: echo is one of the cell's own")
	wantRefusal(c.process(client.Body{Name: "scout"}, parrot), "needs a Name, a Key")
}

func TestAsksWaitForABodyThatIsAwayOrBusy(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	away := c.outsider("scout").admitted()
	var asks []*cellwardv1.Ask
	for i := range 5 {
		asks = append(asks, c.file(fmt.Sprint("scout, ", i)))
	}
	c.ask("echo, every ask before this has been heard")
	wantCount(t, "waiting asks", len(c.asks("waiting")), 5)

	began, release := make(chan string, 5), make(chan struct{})
	c.process(client.Body{Name: "scout", Key: away.key, AtOnce: 2}, func(ctx context.Context, task *client.Task) (string, error) {
		began <- task.Words
		select {
		case <-release:
		case <-ctx.Done():
		}
		return task.Words, nil
	})
	if first := receive(t, began) + receive(t, began); first != "01" && first != "10" {
		t.Fatalf("the first two taken were %s", first)
	}
	c.ask("echo, there has been time for a third")
	wantCount(t, "waiting asks", len(c.asks("waiting")), 3)
	close(release)
	for i, a := range asks {
		c.wantEnd(a, "replied", fmt.Sprint(i))
	}
}

func TestADeadProcessRepeatsNothingThatWasKept(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	var thoughts atomic.Int32
	pay := func(ctx context.Context, task *client.Task, to string) string {
		result, _ := task.Call(ctx, "bank/pay", fields{"to": to})
		return result
	}
	handle := func(ctx context.Context, task *client.Task) (string, error) {
		// The step's payment is like the two that follow, and a replay skips it.
		plan, err := task.Step(ctx, "plan", func(ctx context.Context) (string, error) {
			return fmt.Sprint("plan ", thoughts.Add(1), " ", pay(ctx, task, "ada")), nil
		})
		var together sync.WaitGroup
		results := make([]string, 3)
		for i, to := range []string{"ada", "lin", "ada"} {
			together.Go(func() { results[i] = pay(ctx, task, to) })
		}
		together.Wait()
		return fmt.Sprint(plan, results), err
	}
	scout := newScout("bank/pay")
	first := c.admit(scout, handle)
	a := c.file("scout, pay them")
	var holds []*cellwardv1.Hold
	for range 3 {
		holds = append(holds, c.nextHold(a, "open", holds...))
		c.agree(holds[len(holds)-1], nil)
	}
	open := c.nextHold(a, "open", holds...)
	first.die()

	c.process(scout, handle)
	eventually(t, "it is delivered again", func() bool { return strings.Count(journey(c.get(a)), "took it") == 2 })
	c.agree(open, nil)
	c.wantEnd(a, "replied", "plan 1 paid[paid paid paid]")
	wantCount(t, "payments", len(c.calls("pay")), 4)
	wantCount(t, "payments to lin", strings.Count(fmt.Sprint(c.calls("pay")), "lin"), 1)
}

func TestABodyOutlivesAFailoverAnOutageAndARestore(t *testing.T) {
	t.Parallel()
	c := newCell(t, 3)
	began, release := make(chan struct{}, 8), make(chan struct{})
	c.admit(newScout(), func(ctx context.Context, task *client.Task) (string, error) {
		if task.Words == "wait" {
			began <- struct{}{}
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return task.Step(ctx, "say", func(context.Context) (string, error) { return "said " + task.Words, nil })
	})
	a := c.file("scout, wait")
	receive(t, began)
	leader, _ := c.roles()
	leader.close()
	c.wantEnd(c.file("scout, hello"), "replied", "said hello")

	c.stop()
	time.Sleep(11 * time.Second) // longer than a claim lasts
	c.start()
	c.wantEnd(c.file("scout, hello"), "replied", "said hello")
	c.restore(c.backup())
	close(release)
	wantCount(t, "deliveries", strings.Count(journey(c.wantEnd(a, "replied", "said wait")), "took it"), 1)
}
