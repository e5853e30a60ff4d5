package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	overloadFactor = 3
	sendEvery      = 5 * time.Millisecond
)

// overload finds the rate that the cell can bear, and then sends three times that
// whatever comes back. It fails unless each ask is either replied to or turned away.
func (s *setup) overload(ctx context.Context) error {
	var peaks, sent, finished, shed, p99s []float64
	for round := range s.Rounds {
		peak, err := s.one.echo(localLoad).measure(ctx, slices.Max(s.Clients), s.Bytes, s.Duration)
		if err != nil {
			return err
		}
		got, err := s.one.flood(ctx, overloadFactor*peak.perSecond, s.Bytes, s.Duration)
		if err != nil {
			return fmt.Errorf("under overload: %w", err)
		}
		s.say("Round %d: %.0f a second at the peak, and %.0f of %.0f under overload.",
			round+1, peak.perSecond, got.perSecond, got.sent)
		peaks, sent, finished = append(peaks, peak.perSecond), append(sent, got.sent), append(finished, got.perSecond)
		shed, p99s = append(shed, got.shed), append(p99s, millis(got.p99))
	}
	s.Figures = []Figure{
		{"sent", "a second", median(sent), "peak", median(peaks)},
		{"replied", "a second", median(finished), "peak", median(peaks)},
		{Name: "turned away with 429", Unit: "a second", Value: median(shed)},
		{Name: "p99 of those replied", Unit: "ms", Value: median(p99s)},
	}
	return s.one.checkAllReplied(ctx)
}

type floodSample struct {
	sample
	sent, shed float64 // a second
}

// flood runs an open loop: asks are sent at a fixed rate, however many are under way.
func (c *cell) flood(ctx context.Context, perSecond float64, bytes int, duration time.Duration) (floodSample, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*duration+stalled)
	defer cancel()
	began := time.Now()
	from := began.Add(duration / 6)
	until := from.Add(duration)
	var (
		mu        sync.Mutex
		shed      int
		latencies []time.Duration
		failure   error
	)
	ended := func(sent time.Time, err error) {
		mu.Lock()
		defer mu.Unlock()
		switch now := time.Now(); {
		case err != nil && status.Code(err) != codes.ResourceExhausted:
			failure = err
		case now.Before(from) || now.After(until):
		case err != nil:
			shed++
		default:
			latencies = append(latencies, now.Sub(sent))
		}
	}
	var hoses []*hose
	for _, n := range c.Nodes {
		h, err := dialHose(ctx, n.HTTP, c.Seat, ended)
		if err != nil {
			return floodSample{}, err
		}
		hoses = append(hoses, h)
	}

	sent := 0
	for now := began; now.Before(until); now = time.Now() {
		for due := int(now.Sub(began).Seconds() * perSecond); sent < due; sent++ {
			if err := hoses[sent%len(hoses)].ask(payload(bytes), now); err != nil {
				return floodSample{}, err
			}
		}
		for _, h := range hoses {
			if err := h.flush(); err != nil {
				return floodSample{}, err
			}
		}
		time.Sleep(sendEvery)
	}
	sending := time.Since(began)
	for _, h := range hoses {
		if err := h.drain(); err != nil {
			return floodSample{}, err
		}
	}
	return floodSample{
		sampleOf(latencies, duration), float64(sent) / sending.Seconds(), float64(shed) / duration.Seconds(),
	}, failure
}
