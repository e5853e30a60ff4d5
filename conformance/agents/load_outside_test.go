//go:build outside && linux

package agents

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// peakMiB returns the most memory that a process has had resident.
func peakMiB(p *os.Process) float64 {
	_, rest, _ := strings.Cut(string(harness.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid)))), "VmHWM:")
	return float64(harness.Must(strconv.Atoi(strings.Fields(rest)[0]))) / 1024
}

func fileMany(c *harness.Cell, n int, text string) {
	var filing errgroup.Group
	filing.SetLimit(64)
	for range n {
		filing.Go(func() error {
			_, err := c.CreateAsk(c.T.Context(), &cellwardv1.CreateAskRequest{Text: text})
			return err
		})
	}
	harness.Check(c.T, filing.Wait())
}

// BenchmarkEchoBesideWaitingWork asks echo in turn of an idle cell and of one with
// 1,000 asks in flight at a slow model and 10,000 open holds, so that whatever else
// the machine is doing falls on both alike.
func BenchmarkEchoBesideWaitingWork(b *testing.B) {
	never, filler := make(chan struct{}), strings.Repeat("x", 500)
	idle, _ := spawn(b)
	busy := harness.NewStandIns(b, func(req scripted.Request) scripted.Reply {
		if strings.HasPrefix(req.Asked(), "slow") {
			return scripted.Reply{Block: never}
		}
		return harness.Obey(req)
	})
	var processes map[string]*os.Process
	busy.Cell, processes = spawn(b)
	manifest := strings.NewReplacer("model: scripted", "model: scripted, concurrency: 1000",
		"classes: {balance: routine}", "").Replace(harness.AgentManifest)
	busy.Agree(busy.Apply(manifest, false).Hold, nil)
	busy.AwaitServer("bank", "healthy")
	for round := range 10 {
		fileMany(busy.Cell, 1000, "clerk, "+harness.Pay(filler))
		harness.Eventually(b, "the asks are held", func() bool { return busy.Model.Count() == 1000*(round+1) })
	}
	harness.Eventually(b, "10,000 holds are open", func() bool { return len(busy.Asks("held")) == 10_000 })
	fileMany(busy.Cell, 1000, "clerk, slow "+filler)
	harness.Eventually(b, "the model has 1,000 calls", func() bool { return busy.Model.Waiting() == 1000 })

	var doors []*client.Client
	for _, c := range []*harness.Cell{idle, busy.Cell} {
		leader, _ := c.Roles()
		doors = append(doors, c.NewClient(c.Seat, leader))
	}
	took := make([][]float64, len(doors))
	for b.Loop() {
		for i, door := range doors {
			began := time.Now()
			if a := harness.Must(door.Ask(b.Context(), "echo, "+filler)); a.Reply != filler {
				b.Fatal(a)
			}
			took[i] = append(took[i], float64(time.Since(began))/float64(time.Millisecond))
		}
	}
	for i, name := range []string{"idle", "busy"} {
		slices.Sort(took[i])
		b.ReportMetric(took[i][len(took[i])/2], name+"-p50-ms")
		b.ReportMetric(took[i][len(took[i])*99/100], name+"-p99-ms")
	}
	peak := 0.0
	for _, p := range processes {
		peak = max(peak, peakMiB(p))
	}
	b.ReportMetric(peak, "peak-MiB")
	harness.WantCount(b, "calls still at the model", busy.Model.Waiting(), 1000)
}
