package agents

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

	"github.com/cellward/cellward/conformance/harness"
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

func startProcess(c *harness.Cell, b client.Body, handle client.Handler) *process {
	var cfg client.Config
	for _, n := range c.Nodes {
		cfg.URLs = append(cfg.URLs, n.HTTP)
	}
	b.Log = slog.New(slog.NewTextHandler(c.T.Output(), nil))
	ctx, cancel := context.WithCancel(c.T.Context())
	p := &process{cancel: cancel, done: make(chan struct{})}
	go func() { defer close(p.done); p.err = b.Serve(ctx, cfg, handle) }()
	c.T.Cleanup(p.die)
	return p
}

// admission returns the open hold that would admit a key.
func admission(c *harness.Cell, key *did.Key) (hold *cellwardv1.Hold) {
	c.T.Helper()
	harness.Eventually(c.T, "the key waits to be admitted", func() bool {
		for _, h := range harness.Must(c.ListHolds(c.T.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds {
			if strings.Contains(h.Arguments, string(key.DID())) {
				hold = h
			}
		}
		return hold != nil
	})
	return hold
}

func admit(c *harness.Cell, b client.Body, handle client.Handler) *process {
	c.T.Helper()
	p := startProcess(c, b, handle)
	c.Agree(admission(c, b.Key), nil)
	return p
}

func newScout(tools ...string) client.Body {
	return client.Body{Name: "scout", Key: did.NewKey(), Tools: tools}
}

func repeatWords(_ context.Context, task *client.Task) (string, error) { return task.Words, nil }

func TestAGoBodyAnswersFailsAndIsStopped(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	scout, stopped := newScout("bank/pay"), make(chan error, 1)
	scout.Cell = did.DID(c.Status().Did)
	admit(c.Cell, scout, func(ctx context.Context, task *client.Task) (string, error) {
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
			_, err := task.Call(ctx, "bank/pay", harness.Fields{"to": "ada"})
			refusal, _ := errors.AsType[*client.ToolError](err)
			_, err = task.Call(ctx, "bank/pay", harness.Fields{"to": 7})
			misfit, _ := errors.AsType[*client.ToolError](err)
			return fmt.Sprint(refusal.Cancelled, misfit.Cancelled), nil
		case "linger":
			task.Draft("so far")
			<-ctx.Done()
			stopped <- context.Cause(ctx)
		}
		return fmt.Sprint(len(task.Turns), task.Notes), nil
	})
	lingering := c.File("scout, linger")
	harness.Eventually(t, "the draft shows", func() bool { return c.Get(lingering).Draft == "so far" })

	c.AskAndWait("remember that the boiler is in the cellar")
	a := c.WantEnd(c.File("scout, where is the boiler?"), "replied", "0 [the boiler is in the cellar]")
	c.Want("served by", a.ServedBy, string(scout.Key.DID()))
	c.WantEnd(harness.Must(c.CreateAsk(t.Context(),
		&cellwardv1.CreateAskRequest{Text: "scout, thanks", Session: a.Session})), "replied", "1 []")
	c.WantEnd(c.File("scout, panic"), "failed", "panic: out of cheese")
	c.WantEnd(c.File("scout, err"), "failed", "scout failed: no luck")
	c.WantEnd(c.File("scout, ramble"), "replied", "[cut here")
	c.WantEnd(c.File("scout, snoop"), "failed", "scout may not call bank/balance")
	a = c.File("scout, pay")
	c.Owner().Do("POST /v1/holds/"+c.NextHold(a, "open").Id+":cancel", nil)
	c.WantEnd(a, "replied", "true false")
	harness.WantCount(t, "calls", len(c.Bank.Calls()), 0)

	c.Owner().Do("POST /v1/asks/"+lingering.Id+":stop", nil)
	harness.WantWords(t, harness.Receive(t, stopped), "has ended as cancelled")

	lingering = c.File("scout, linger")
	harness.Eventually(t, "the draft shows", func() bool { return c.Get(lingering).Draft == "so far" })
	c.OutsideBody("scout").Admitted()
	harness.WantWords(t, harness.Receive(t, stopped), "not seated")
}

func TestServeSaysWhyACellWillNotDo(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	wantRefusal := func(p *process, words string) { harness.Receive(t, p.done); harness.WantWords(t, p.err, words) }
	scout := newScout()
	p := startProcess(c, scout, repeatWords)
	c.Owner().Do("POST /v1/holds/"+admission(c, scout.Key).Id+":cancel", nil)
	wantRefusal(p, "join as scout: not admitted")
	scout.Cell = did.NewKey().DID()
	wantRefusal(startProcess(c, scout, repeatWords), "is pinned to")
	wantRefusal(startProcess(c, client.Body{Name: "echo", Key: scout.Key}, repeatWords),
		"join as echo: echo is one of the cell's own")
	wantRefusal(startProcess(c, client.Body{Name: "scout"}, repeatWords), "needs a Name, a Key")
}

func TestAsksWaitForABodyThatIsAwayOrBusy(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	away := c.OutsideBody("scout").Admitted()
	var asks []*cellwardv1.Ask
	for i := range 5 {
		asks = append(asks, c.File(fmt.Sprint("scout, ", i)))
	}
	c.AskAndWait("echo, every ask before this has been heard")
	harness.WantCount(t, "waiting asks", len(c.Asks("waiting")), 5)

	began, release := make(chan string, 5), make(chan struct{})
	startProcess(c,
		client.Body{
			Name: "scout", Key: away.Key, AtOnce: 2,
		}, func(ctx context.Context, task *client.Task) (string, error) {
			began <- task.Words
			select {
			case <-release:
			case <-ctx.Done():
			}
			return task.Words, nil
		})
	if first := harness.Receive(t, began) + harness.Receive(t, began); first != "01" && first != "10" {
		t.Fatalf("the first two taken were %s", first)
	}
	c.AskAndWait("echo, there has been time for a third")
	harness.WantCount(t, "waiting asks", len(c.Asks("waiting")), 3)
	close(release)
	for i, a := range asks {
		c.WantEnd(a, "replied", fmt.Sprint(i))
	}
}

func TestADeadProcessRepeatsNothingThatWasKept(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	var thoughts atomic.Int32
	pay := func(ctx context.Context, task *client.Task, to string) string {
		result, _ := task.Call(ctx, "bank/pay", harness.Fields{"to": to})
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
	first := admit(c.Cell, scout, handle)
	a := c.File("scout, pay them")
	var holds []*cellwardv1.Hold
	for range 3 {
		holds = append(holds, c.NextHold(a, "open", holds...))
		c.Agree(holds[len(holds)-1], nil)
	}
	open := c.NextHold(a, "open", holds...)
	first.die()

	startProcess(c.Cell, scout, handle)
	harness.Eventually(t, "it is delivered again", func() bool {
		return strings.Count(harness.Journey(c.Get(a)), "took it") == 2
	})
	c.Agree(open, nil)
	c.WantEnd(a, "replied", "plan 1 paid[paid paid paid]")
	harness.WantCount(t, "payments", len(c.Calls("pay")), 4)
	harness.WantCount(t, "payments to lin", strings.Count(fmt.Sprint(c.Calls("pay")), "lin"), 1)
}

func TestABodyOutlivesAFailoverAnOutageAndARestore(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	began, release := make(chan struct{}, 8), make(chan struct{})
	admit(c, newScout(), func(ctx context.Context, task *client.Task) (string, error) {
		if task.Words == "wait" {
			began <- struct{}{}
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return task.Step(ctx, "say", func(context.Context) (string, error) { return "said " + task.Words, nil })
	})
	a := c.File("scout, wait")
	harness.Receive(t, began)
	leader, _ := c.Roles()
	leader.Close()
	c.WantEnd(c.File("scout, hello"), "replied", "said hello")

	c.Stop()
	time.Sleep(11 * time.Second) // longer than a claim lasts
	c.Start()
	c.WantEnd(c.File("scout, hello"), "replied", "said hello")
	c.Restore(c.TakeBackup())
	close(release)
	harness.WantCount(t, "deliveries",
		strings.Count(harness.Journey(c.WantEnd(a, "replied", "said wait")), "took it"), 1)
}
