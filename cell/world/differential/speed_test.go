//go:build unix

package differential_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/world"
)

// cpuTime returns the processor time that the process has used, garbage collection included.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

const stint = 400 * time.Millisecond

var lastView world.View

// turnTime plays whole runs by the random policy, and returns the seconds that a turn took.
// Every turn builds a perception, every event is kept, and each run's start is counted.
func turnTime(b *testing.B, template []byte, view bool) float64 {
	var w *world.World
	turns := 0
	k := world.Kernel{OneAtATime: true}
	k.Agent = func(ctx context.Context, id string, p *world.Perception, valid []string) (*world.Decision, error) {
		turns++
		if view {
			lastView = p.View()
		}
		return w.RandomPolicy(ctx, id, p, valid)
	}
	t, err := k.Compile(template)
	must(b, err)
	began := cpuTime(b)
	for cpuTime(b)-began < stint {
		k.Seed++
		w, err = k.Start(t)
		must(b, err)
		must(b, w.Run(b.Context()))
	}
	return (cpuTime(b) - began).Seconds() / float64(turns)
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }

// BenchmarkBesideTheOracle takes turns with env-kernel on each template, on one core, and
// fails if this engine is not 20 times as fast on each and 50 times at the median.
func BenchmarkBesideTheOracle(b *testing.B) {
	const tries = 5
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	o := startOracle(b)
	paths, err := filepath.Glob("testdata/speed/*.json")
	must(b, err)
	var all []float64
	for _, path := range paths {
		template, err := os.ReadFile(path)
		must(b, err)
		var theirs, ours, ratios, viewed []float64
		for range tries {
			answer, err := o.ask(b, object{"job": "measure", "template": json.RawMessage(template), "seconds": stint.Seconds()})
			must(b, err)
			other, own := answer["seconds"].(float64), turnTime(b, template, false)
			theirs, ours = append(theirs, other*1e6), append(ours, own*1e6)
			ratios, viewed = append(ratios, other/own), append(viewed, other/turnTime(b, template, true))
		}
		b.Logf("%-12s %5.0f µs there, %5.2f µs here: %3.0f times (%.0f to %.0f); %3.0f times with View", filepath.Base(path),
			median(theirs), median(ours), median(ratios), slices.Min(ratios), slices.Max(ratios), median(viewed))
		all = append(all, median(ratios))
	}
	b.ReportMetric(median(all), "times-at-median")
	if slices.Min(all) < 20 || median(all) < 50 {
		b.Errorf("the ratios are %.0f", all)
	}
}
