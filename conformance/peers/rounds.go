package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/cellward/cellward/conformance/peers/load"
	"github.com/cellward/cellward/conformance/peers/report"
)

// measure gives each system a turn in each round, and starts each round with
// the next system, so that whatever drifts on the machine falls on all alike.
func (p *plan) measure(ctx context.Context) (*report.Results, error) {
	results := &report.Results{
		Format: report.Format, Date: time.Now().UTC().Format(time.DateOnly), Machine: describeMachine(),
		Rounds: p.rounds, Seconds: p.length.Seconds(),
	}
	for _, sys := range p.systems {
		version, err := versionOf(ctx, sys)
		if err != nil {
			return nil, err
		}
		results.Versions = append(results.Versions, version)
	}
	before, err := readCPU()
	if err != nil {
		return nil, err
	}
	for round := range p.rounds {
		for i := range p.systems {
			sys := p.systems[(round+i)%len(p.systems)]
			fmt.Fprintf(os.Stderr, "Round %d of %d: %s\n", round+1, p.rounds, sys.name)
			err := p.turn(ctx, sys, false, results)
			if err == nil && sys.syncs && p.slow {
				err = p.turn(ctx, sys, true, results)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", sys.name, err)
			}
		}
	}
	after, err := readCPU()
	if err != nil {
		return nil, err
	}
	results.OtherWork = after.othersSince(before)
	if p.stored {
		err = p.history(ctx, results)
	}
	return results, err
}

// turn starts a system afresh, measures it and ends it. No two run at once,
// so none pays for the compactions or queues that another has left behind.
func (p *plan) turn(ctx context.Context, sys system, slow bool, results *report.Results) error {
	dir, err := os.MkdirTemp(p.dir, "cellward-peers-")
	if err != nil {
		return err
	}
	s := &site{dir: dir, slow: slow}
	r, err := sys.start(ctx, s)
	if err == nil {
		err = p.rates(ctx, r.loads, slow, results)
	}
	if err == nil && r.costs != nil && !slow {
		err = r.costs(ctx, results)
	}
	if err == nil && r.failover != nil && p.failover && !slow {
		err = killLeader(ctx, s, r.failover, results)
	}
	s.close()
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w (its logs are in %s)", err, dir)
	}
	_ = os.RemoveAll(dir) // litter is no reason to lose a run
	syscall.Sync()
	runtime.GC()
	return ctx.Err()
}

func (p *plan) rates(ctx context.Context, loads []namedLoad, slow bool, results *report.Results) error {
	for _, clients := range p.clients {
		for _, l := range loads {
			if l.variant && (slow || clients != report.TargetClients) {
				continue
			}
			if slow {
				l.name = report.Slow(l.name)
			}
			got, err := load.Measure(ctx, l.do, clients, p.length)
			if err != nil {
				return fmt.Errorf("%s, %d at once: %w", l.name, clients, err)
			}
			fmt.Fprintf(os.Stderr, "  %s, %d at once: %.0f a second\n", l.name, clients, got.PerSecond)
			results.AddRound(l.name, clients, got.PerSecond, got.P50, got.P99)
		}
	}
	return nil
}

func killLeader(ctx context.Context, s *site, f *failover, results *report.Results) error {
	if err := f.do.awaitEach(ctx, s); err != nil { // so that none is still behind from the load
		return err
	}
	leader, err := f.leader(ctx)
	if err != nil {
		return err
	}
	took, err := load.Outage(ctx, f.do.at((leader+1)%nodes, (leader+2)%nodes), s.servers[leader].kill)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "  SIGKILL of the leader: %d ms\n", took.Milliseconds())
	results.AddFailover(f.name, took)
	return nil
}
