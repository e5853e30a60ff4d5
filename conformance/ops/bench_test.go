package ops

import (
	"crypto/rand"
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
	var clients atomic.Int64
	b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		door := doors[clients.Add(1)%int64(len(doors))]
		for words := strings.Repeat(rand.Text(), 20)[:500]; pb.Next(); {
			if a, err := door.Ask(b.Context(), address+words); err != nil || a.Reply != words {
				b.Errorf("got %v, %v", a, err)
				return
			}
		}
	})
}
