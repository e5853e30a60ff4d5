package bench

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// Both systems are tried this often, at a node that survives. A put that a
	// follower has passed to a dead leader would otherwise wait for 7 s.
	tryEvery      = 20 * time.Millisecond
	longestOutage = 30 * time.Second
)

// failover kills the leader, and times the next operation to finish.
func (s *stage) failover(ctx context.Context) error {
	var ours, etcds []float64
	for round := range s.Rounds {
		leader, err := s.one.Leader(ctx)
		if err != nil {
			return err
		}
		took, err := s.outage(ctx, slices.Index(s.one.Nodes, leader)+1, func() { s.kill(leader) }, s.one.asking("echo, "))
		if err != nil {
			return err
		}
		if err := leader.Start(); err != nil {
			return err
		}
		if err := leader.AwaitReady(ctx); err != nil {
			return err
		}
		s.say("Round %d: an ask finished after %.0f ms.", round+1, took)
		if ours = append(ours, took); s.etcd == nil {
			continue
		}
		member, err := s.etcd.leader(ctx)
		if err != nil {
			return err
		}
		if took, err = s.outage(ctx, member+1, func() { s.etcd.kill(member) }, s.etcd.put); err != nil {
			return err
		}
		if err := s.etcd.restart(ctx, member); err != nil {
			return err
		}
		s.say("Round %d: an etcd put finished after %.0f ms.", round+1, took)
		etcds = append(etcds, took)
	}
	s.Figures = []Figure{{Name: "SIGKILL of the leader to the next finished ask", Unit: "ms", Value: median(ours)}}
	if s.etcd != nil {
		s.Figures[0].Against, s.Figures[0].Reference = "etcd put", median(etcds)
	}
	return nil
}

// outage returns the milliseconds from a kill until an operation that was begun after it has finished.
func (s *stage) outage(ctx context.Context, client int, kill func(), do operation) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, longestOutage)
	defer cancel()
	if err := do(ctx, client, payload(s.Bytes)); err != nil {
		return 0, err
	}
	began, finished := time.Now(), make(chan struct{}, longestOutage/tryEvery+1)
	for kill(); ; {
		go func() {
			if do(ctx, client, payload(s.Bytes)) == nil {
				finished <- struct{}{}
			}
		}()
		select {
		case <-finished:
			return millis(time.Since(began)), nil
		case <-time.After(tryEvery):
		case <-ctx.Done():
			return 0, fmt.Errorf("nothing finished after the leader was killed: %w", ctx.Err())
		}
	}
}
