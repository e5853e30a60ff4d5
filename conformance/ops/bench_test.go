package ops

import (
	"crypto/rand"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/gateway/client"
)

// These run every node and the load in one process, so that one profile shows
// the whole road. `cellward bench` measures real processes.

func BenchmarkLocalAsk(b *testing.B) { benchmarkAsk(b, harness.NewCell(b, 3), "echo, ") }

func BenchmarkCrossCellAsk(b *testing.B) {
	one, _ := harness.NewPair(b, 3)
	benchmarkAsk(b, one, "echo@two, ")
}

func benchmarkAsk(b *testing.B, c *harness.Cell, address string) {
	var doors []*client.Client
	for _, n := range c.Nodes {
		doors = append(doors, c.NewClient(c.Seat, n))
	}
	inParallel(b, func(n int64) func(string) error {
		return func(words string) error {
			a, err := doors[n%int64(len(doors))].Ask(b.Context(), address+words)
			return wantReply(a.GetReply(), words, err)
		}
	})
}

func BenchmarkAgentAsk(b *testing.B) {
	c := harness.PlanAgentCell(b, "one", 3, harness.Obey, "")
	c.StartWith(strings.Replace(harness.AgentManifest, "model: scripted", "model: scripted, concurrency: 64", 1))
	leader, _ := c.Found().Roles()
	door := c.NewClient(c.Seat, leader)
	inParallel(b, func(int64) func(string) error {
		return func(string) error {
			a, err := door.Ask(b.Context(), "clerk, call bank/balance {}")
			return wantReply(a.GetReply(), "done | 100", err)
		}
	})
}

func BenchmarkToolsetCall(b *testing.B) {
	c := harness.NewAgentCell(b, 3, harness.Obey, "toolsets: [{name: desk, tools: [bank/*]}]\n")
	leader, _ := c.Roles()
	script := c.Owner().At(leader).Script("write")
	inParallel(b, func(int64) func(string) error {
		agent := script.Agent("desk", nil)
		return func(words string) error {
			result, err := agent.Try(b.Context(), "bank__balance", harness.Fields{"of": words}, "")
			return wantReply(result.Text, "100", err)
		}
	})
}

func wantReply(got, want string, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("the reply is %.80q", got)
	}
	return err
}

// inParallel has 64 clients each repeat an operation on 500 bytes.
func inParallel(b *testing.B, newClient func(n int64) func(words string) error) {
	var clients atomic.Int64
	b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		do := newClient(clients.Add(1))
		for words := strings.Repeat(rand.Text(), 20)[:500]; pb.Next(); {
			if err := do(words); err != nil {
				b.Error(err)
				return
			}
		}
	})
}
