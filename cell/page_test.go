//go:build long

package cell_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/raftstore"
)

const (
	pastCalls = 1_000_000
	openHolds = 10_000
)

// BenchmarkPage has gateway/glass/test/scale.js time the page in Chromium, at a cell with many calls and holds.
func BenchmarkPage(b *testing.B) {
	c := harness.NewAgentCell(b, 1, harness.Obey, `policies:
  - {name: hers, tools: [bank/pay], when: args.amount > 1000, approvers: [ada]}
`)
	ada := c.Owner().Enrol("ada", "").Login()
	store := c.Nodes[0].Node.Store()
	enterCalls(b, store)
	holdPayments(c, store)

	for b.Loop() {
		timing := exec.CommandContext(b.Context(), "node", "../gateway/glass/test/scale.js", "http://"+c.Nodes[0].HTTP)
		timing.Env = append(os.Environ(), "HER_SEAT="+ada.Seat, "OWNER_SEAT="+c.Seat)
		timing.Stdout, timing.Stderr = os.Stdout, os.Stderr
		harness.Check(b, timing.Run())
	}
}

// enterCalls stores the rows of calls that have run. One in ten pays one of 1,000 vendors up to $10,000.
func enterCalls(b *testing.B, store *raftstore.Store) {
	const batch = 500
	rng := rand.New(rand.NewPCG(1, 1))
	for range pastCalls / batch {
		storetest.Update(b, store, func(tx *raftstore.Tx) error {
			for i := range batch {
				c := &calls.Call{
					Id: rpc.NewID(), Tool: "bank/balance", Body: "clerk", Scope: "u:one",
					AskedBy: fmt.Sprint("person", rng.IntN(50)),
				}
				arguments := fmt.Sprintf(`{"account":"a%d"}`, rng.IntN(100_000))
				if i%10 == 0 {
					c.Tool = "bank/pay"
					arguments = fmt.Sprintf(`{"to":"vendor%d","amount":%d}`, rng.IntN(1000), rng.IntN(10_000))
				}
				c.Arguments = record.Attach(tx, arguments)
				c.Begin(tx)
				c.End(tx, ask.ActRan, record.Attach(tx, "done"))
			}
			return nil
		})
	}
}

// holdPayments has the clerk ask for payments. The oldest, and one in the middle, are large enough to be ada's.
func holdPayments(c *harness.AgentCell, store *raftstore.Store) {
	const askers = 20
	var asking sync.WaitGroup
	for first := range askers {
		asking.Go(func() {
			for i := first; i < openHolds; i += askers {
				payment := harness.Fields{"to": fmt.Sprint("vendor", i%1000), "amount": i % 997}
				if i%(openHolds/2) == 0 {
					payment["amount"] = 5000
				}
				c.Owner().Say("clerk, pay it\n"+harness.CallTo("bank/pay", payment), "held", "")
			}
		})
	}
	asking.Wait()
	harness.Check(c.T, store.Peek(func(tx *raftstore.Tx) error {
		harness.WantCount(c.T, "open holds", int(hold.Count(tx, hold.Open)), openHolds)
		return nil
	}))
}
