package bench

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// An operation is what one of many clients does, once.
type operation func(ctx context.Context, client int, payload string) error

// A load is one operation, and the processes that serve it.
type load struct {
	name    string
	servers []int
	do      operation
}

// A sample is one measurement of a load.
type sample struct {
	perSecond     float64
	p50, p99, cpu time.Duration
}

func sampleOf(latencies []time.Duration, within time.Duration) sample {
	slices.Sort(latencies)
	return sample{
		perSecond: float64(len(latencies)) / within.Seconds(), p50: quantile(latencies, 0.5), p99: quantile(latencies, 0.99),
	}
}

// measure runs a closed loop: each client starts its next operation when its
// last has finished. Those that finish during the warm-up are not timed.
func (l load) measure(ctx context.Context, clients, bytes int, duration time.Duration) (sample, error) {
	from := time.Now().Add(duration / 6)
	until := from.Add(duration)
	latencies := make([][]time.Duration, clients)
	var done atomic.Int64
	spent := cpuTime(l.servers)
	running, ctx := errgroup.WithContext(ctx)
	for client := range clients {
		running.Go(func() error {
			for began := time.Now(); began.Before(until); began = time.Now() {
				if err := l.do(ctx, client, payload(bytes)); err != nil {
					return err
				}
				if ended := time.Now(); ended.After(from) && ended.Before(until) {
					latencies[client] = append(latencies[client], ended.Sub(began))
				}
				done.Add(1)
			}
			return nil
		})
	}
	err := running.Wait()
	s := sampleOf(slices.Concat(latencies...), duration)
	s.cpu = (cpuTime(l.servers) - spent) / time.Duration(max(done.Load(), 1))
	return s, err
}

// repeat does an operation so many times, as fast as it can.
func (s *setup) repeat(ctx context.Context, times int, do operation) error {
	const clients, sayEvery = 512, 50_000
	s.say("Asking %d times.", times)
	var begun atomic.Int64
	running, ctx := errgroup.WithContext(ctx)
	for client := range clients {
		running.Go(func() error {
			for n := begun.Add(1); n <= int64(times); n = begun.Add(1) {
				if err := do(ctx, client, payload(s.Bytes)); err != nil {
					return err
				}
				if n%sayEvery == 0 {
					s.say("%d of %d.", n, times)
				}
			}
			return nil
		})
	}
	return running.Wait()
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// payload returns random letters, which no store can compress away.
func payload(bytes int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEF"
	b := make([]byte, bytes)
	var bits uint64
	for i := range b {
		if i%12 == 0 {
			bits = rand.Uint64()
		}
		b[i], bits = letters[bits%32], bits/32
	}
	return string(b)
}

// quantile returns the value at q of the way through sorted, or zero if it is empty.
func quantile[T any](sorted []T, q float64) (value T) {
	if len(sorted) == 0 {
		return value
	}
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}
