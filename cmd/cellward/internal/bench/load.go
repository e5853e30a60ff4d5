package bench

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// A load is one operation, which many clients repeat.
type load struct {
	name string
	do   func(ctx context.Context, client int, payload string) error
}

// A sample is one measurement of a load.
type sample struct {
	perSecond float64
	p50, p99  time.Duration
}

// measure runs a closed loop: each client starts its next operation when its
// last has finished. Those that finish during the warm-up are not counted.
func (l load) measure(ctx context.Context, clients, bytes int, duration time.Duration) (sample, error) {
	from := time.Now().Add(duration / 6)
	until := from.Add(duration)
	latencies := make([][]time.Duration, clients)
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
			}
			return nil
		})
	}
	err := running.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(latencies...)))
	return sample{float64(len(all)) / duration.Seconds(), quantile(all, 0.5), quantile(all, 0.99)}, err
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
