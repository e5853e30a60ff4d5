package drill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/relay"
)

// partition cuts every cell from every other.
func partition(ctx context.Context, s *setup, rng *rand.Rand) error {
	s.say("the seam is cut between all cells")
	for _, c := range s.cells {
		c.setSeam(relay.Cut, relay.Cut)
	}
	return s.parkAndResume(ctx, rng, s.cells)
}

// loseAcks lets all reach one cell, but nothing come back, whichever side dialled.
// It takes what they send, and they must send it again.
func loseAcks(ctx context.Context, s *setup, rng *rand.Rand) error {
	mute := pick(rng, s.cells)
	s.say("what is sent to cell %s arrives, but its acknowledgements are lost", mute.Name)
	for _, c := range s.cells {
		if c == mute {
			c.setSeam(good, relay.Cut)
		} else {
			c.setSeam(relay.Cut, good)
		}
	}
	return s.parkAndResume(ctx, rng, []*cell{mute})
}

// parkAndResume heals the seam once asks for some cells have parked, and then waits for those asks to resume.
func (s *setup) parkAndResume(ctx context.Context, rng *rand.Rand, cells []*cell) error {
	linger := between(rng, 500*time.Millisecond, 2*time.Second)
	since := s.now()
	for _, c := range cells {
		waiting := func(a *Ask) bool { return a.To == c.Name && a.Status == parked && !a.StopSent }
		if err := s.awaitAsk(ctx, "asks for cell "+c.Name+" to park", since, waiting); err != nil {
			return err
		}
		s.say("asks for cell %s are parked", c.Name)
	}
	if err := sleep(ctx, linger); err != nil {
		return err
	}

	s.say("the seam is healed")
	var marks []Mark
	for _, c := range cells {
		marks = append(marks, s.mark(SeamHealed, c))
	}
	for _, c := range s.cells {
		c.setSeam(good, good)
	}
	for _, m := range marks {
		if err := s.awaitAsk(ctx, "asks for cell "+m.Cell+" to resume", since, m.endedBy); err != nil {
			return err
		}
		s.say("parked asks have their answers from cell %s", m.Cell)
	}
	return nil
}

// flap makes the whole seam lose, double and reorder datagrams, with short cuts in between.
func flap(ctx context.Context, s *setup, rng *rand.Rand) error {
	const spells = 3
	before, since := s.seamCounts(), s.now()
	for spell := range spells {
		if spell > 0 {
			d := between(rng, 100*time.Millisecond, 600*time.Millisecond)
			s.say("the seam is cut for %v", d)
			if err := s.holdSeam(ctx, relay.Cut, d); err != nil {
				return err
			}
		}
		f := relay.Fault{
			Loss: float64(5+rng.IntN(21)) / 100, Duplicate: float64(10+rng.IntN(21)) / 100,
			Delay:  between(rng, time.Millisecond, 20*time.Millisecond),
			Jitter: between(rng, 5*time.Millisecond, 30*time.Millisecond),
		}
		s.say("on the seam: %s", f)
		if err := s.holdSeam(ctx, f, between(rng, 600*time.Millisecond, 1200*time.Millisecond)); err != nil {
			return err
		}
	}
	crossed := func(a *Ask) bool { return a.From != a.To && a.Status == replied }
	if err := s.awaitAsk(ctx, "an answer to cross the bad seam", since, crossed); err != nil {
		return err
	}
	after := s.seamCounts()
	if after.Lost == before.Lost || after.Doubled == before.Doubled || after.Delayed == before.Delayed {
		return errors.New("the seam's relays did not get to lose, double and delay datagrams")
	}
	s.say("the seam is good again; %d datagrams were lost and %d doubled",
		after.Lost-before.Lost, after.Doubled-before.Doubled)
	return s.holdSeam(ctx, good, 0)
}

// slowSeam piles up large asks behind a cut, and then has them cross a narrow link.
func slowSeam(ctx context.Context, s *setup, rng *rand.Rand) error {
	s.say("the seam is cut between all cells")
	if err := s.holdSeam(ctx, relay.Cut, 0); err != nil {
		return err
	}
	since := s.now()
	s.load.enlarge(largeAsks)
	filed := func(a *Ask) bool { return a.isLarge() && a.Acknowledged != 0 }
	if err := s.await(ctx, "the large asks to be filed", func() bool {
		return s.load.count(since, filed) == largeAsks
	}); err != nil {
		return err
	}

	f := relay.Fault{Rate: slowRate, Delay: between(rng, 10*time.Millisecond, 40*time.Millisecond)}
	s.say("%d asks of %d bytes wait; the seam now passes %d bytes a second, %v late",
		largeAsks, largeAskBytes, f.Rate, f.Delay)
	opened := s.now()
	if err := s.holdSeam(ctx, f, 0); err != nil {
		return err
	}
	// The step timeout begins again with each ask that ends, since the link sets the pace.
	ended := func(a *Ask) bool { return a.isLarge() && a.Ended != 0 }
	for next := 1; next <= largeAsks; next++ {
		if err := s.await(ctx, "a large ask to cross the slow seam", func() bool {
			return s.load.count(since, ended) >= next
		}); err != nil {
			return err
		}
	}
	took := s.now() - opened
	answered := s.load.count(since, func(a *Ask) bool { return a.isLarge() && a.Status == replied })
	// One of the cells was sent at least its share of them.
	if least := time.Duration(answered/len(s.cells)*largeAskBytes) * time.Second / slowRate; took < least {
		return fmt.Errorf("%d large asks were answered in %v, and the link needs %v for them", answered, took, least)
	}
	s.say("%d large asks were answered in %.1f s; the seam is good again", answered, took.Seconds())
	return s.holdSeam(ctx, good, 0)
}

// holdSeam sets the fault of the whole seam, and waits.
func (s *setup) holdSeam(ctx context.Context, f relay.Fault, d time.Duration) error {
	for _, c := range s.cells {
		c.setSeam(f, f)
	}
	return sleep(ctx, d)
}

func (s *setup) seamCounts() (sum relay.Counts) {
	for _, c := range s.cells {
		for _, n := range c.nodes {
			counts := n.seam.Counts()
			sum.Lost += counts.Lost
			sum.Doubled += counts.Doubled
			sum.Delayed += counts.Delayed
		}
	}
	return sum
}
