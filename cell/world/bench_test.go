//go:build unix

package world_test

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/world"
)

// cpuTime returns the processor time that the process has used, garbage collection
// included. Unlike the wall clock, it does not count waiting for a busy machine.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

var lastView world.View

// measure plays whole runs, each from a fresh start with a new seed. Every turn
// builds a perception and calls an agent, and every event is kept. If read is set,
// the agent also has its whole perception spelled out.
func measure(b *testing.B, template []byte, read bool) {
	turns := 0
	k := world.Kernel{Agent: func(
		_ context.Context, _ string, p *world.Perception, valid []string,
	) (*world.Decision, error) {
		turns++
		if read {
			lastView = p.View()
		}
		return &world.Decision{Action: valid[0]}, nil
	}}
	t, err := k.Compile(template)
	must(b, err)
	b.ReportAllocs()
	before := cpuTime(b)
	for b.Loop() {
		k.Seed++
		w, err := k.Start(t)
		if err == nil {
			err = w.Run(b.Context())
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	spent := cpuTime(b) - before
	b.ReportMetric(float64(turns)/spent.Seconds(), "turns/cpu-s")
	b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms/run")
}

func BenchmarkRace(b *testing.B) {
	for _, length := range []string{"10", "1000", "100000"} {
		template := strings.NewReplacer(">= 10", ">= "+length, `"max_rounds": 20`, `"max_rounds": `+length).Replace(race)
		for _, read := range []bool{false, true} {
			b.Run(fmt.Sprintf("to=%s/read=%t", length, read), func(b *testing.B) { measure(b, []byte(template), read) })
		}
	}
}

func BenchmarkCrowd(b *testing.B) {
	for _, space := range []string{"grid", "graph"} {
		for _, n := range []int{100, 1000, 10000} {
			b.Run(fmt.Sprintf("%s/entities=%d", space, n), func(b *testing.B) { measure(b, crowd(n, space == "graph"), false) })
		}
	}
}
