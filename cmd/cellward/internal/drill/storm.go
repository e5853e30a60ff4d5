package drill

import (
	"context"
	"math/rand/v2"
	"time"
)

// stormRate returns how many asks a second a storm begins.
func (p Plan) stormRate() float64 {
	switch {
	case p.Rate != 0:
		return float64(p.Rate)
	case p.Asks != 0:
		return askRate
	}
	return min(askRate, usualAsks/p.For.Seconds())
}

// storm keeps a fault coming in each cell and another on the seam, and mixes held calls and timers among the asks.
func storm(ctx context.Context, s *setup, rng *rand.Rand) error {
	s.load.mixIn(asksPerCall, s.makeCall)
	s.load.mixIn(asksPerTimer, s.setAnyTimer)

	over := make(chan struct{})
	seamFault := func(ctx context.Context, s *setup, rng *rand.Rand) error {
		return pick(rng, []script{partition, loseAcks, flap, slowSeam})(ctx, s, rng)
	}
	cellFault := anyOf(
		loseLeader(killed), loseLeader(isolated), loseLeader(deaf), loseLeader(mute), loseLeader(paused),
		cutPower, restartInTurn, slowCluster,
		anyOf(catchUpFollower, catchUpLeader, replaceNodes),
		anyOf(stallLeader(logSync), stallLeader(stateApply), stallFollower),
	)
	tracks := []script{endStorm(over), repeat(over, seamFault)}
	for _, c := range s.cells {
		tracks = append(tracks, repeat(over, cellFault.in(c)))
	}
	return together(tracks...)(ctx, s, rng)
}

// endStorm returns the script that closes over when the storm has had its time, or its asks.
func endStorm(over chan<- struct{}) script {
	return func(ctx context.Context, s *setup, _ *rand.Rand) error {
		defer close(over)
		if s.plan.Asks == 0 {
			return sleep(ctx, s.plan.For)
		}
		for reported := 0; ; {
			begun := s.load.begun()
			if begun >= s.plan.Asks {
				return nil
			}
			if begun >= reported+asksPerReport {
				reported += asksPerReport
				s.say("%d of %d asks have begun", reported, s.plan.Asks)
			}
			if err := sleep(ctx, recheck); err != nil {
				return err
			}
		}
	}
}

// repeat runs a script at least once, and again after each rest until over is closed.
// A rest is no shorter than the fault before it, so that a slow machine still gets work done.
func repeat(over <-chan struct{}, sc script) script {
	return func(ctx context.Context, s *setup, rng *rand.Rand) error {
		if err := sleep(ctx, between(rng, 0, time.Second)); err != nil {
			return err
		}
		for {
			began := s.now()
			if err := sc(ctx, s, rng); err != nil {
				return err
			}
			rest := max(between(rng, time.Second, 8*time.Second), s.now()-began)
			select {
			case <-time.After(rest):
			case <-over:
				return context.Cause(ctx)
			}
		}
	}
}
