// Package load drives any system in the same way, knowing only how to do one operation on it.
package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// PayloadBytes is the size of what each operation carries.
	PayloadBytes = 500
	// patience is how long a system may overrun a measurement before it is held to be stuck.
	patience = 2 * time.Minute
)

// An Operation is what one of many clients does, once. It checks the reply.
type Operation func(ctx context.Context, client int, payload string) error

// A Sample is one measurement.
type Sample struct {
	PerSecond float64
	P50, P99  time.Duration
}

// Measure runs a closed loop: each client starts its next operation when its
// last has finished. It returns once none is in flight, and one failure fails it.
func Measure(ctx context.Context, do Operation, clients int, length time.Duration) (Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, length+patience)
	defer cancel()
	w := &window{clients: clients, length: length, began: time.Now()}
	var mu sync.Mutex
	running, ctx := errgroup.WithContext(ctx)
	for client := range clients {
		running.Go(func() error {
			for more := true; more; {
				payload := Payload()
				began := time.Now()
				if err := do(ctx, client, payload); err != nil {
					return err
				}
				took := time.Since(began)
				mu.Lock()
				more = w.finish(time.Now(), took)
				mu.Unlock()
			}
			return nil
		})
	}
	if err := running.Wait(); err != nil {
		return Sample{}, err
	}
	return w.sample(), nil
}

// A window decides which operations count. It opens after a warm-up of a sixth
// of its length and one operation for each client, and closes after its length
// and one more for each. Without those counts, a system whose latency is near
// the length would be judged by whether one wave of replies fell inside.
type window struct {
	clients               int
	length                time.Duration
	began, opened, closed time.Time
	warmups               int
	latencies             []time.Duration
}

// finish notes an operation's end, and reports whether more are wanted.
func (w *window) finish(now time.Time, took time.Duration) (more bool) {
	switch {
	case w.opened.IsZero():
		w.warmups++
		if w.warmups >= w.clients && now.Sub(w.began) >= w.length/6 {
			w.opened = now
		}
	case w.closed.IsZero():
		w.latencies = append(w.latencies, took)
		if len(w.latencies) >= w.clients && now.Sub(w.opened) >= w.length {
			w.closed = now
		}
	}
	return w.closed.IsZero()
}

func (w *window) sample() Sample {
	slices.Sort(w.latencies)
	n := len(w.latencies)
	percentile := func(p int) time.Duration { return w.latencies[(n*p+99)/100-1] } // by nearest rank
	return Sample{PerSecond: float64(n) / w.closed.Sub(w.opened).Seconds(), P50: percentile(50), P99: percentile(99)}
}

// Outage returns the time from a call of kill until an operation that began
// after it has finished. It starts one every 10 ms, each as the next client,
// because one that was passed to a dead leader may hang long after the election.
func Outage(ctx context.Context, do Operation, kill func()) (time.Duration, error) {
	var tries sync.WaitGroup
	defer tries.Wait()
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("30 s have passed"))
	defer cancel()
	finished, began := make(chan time.Duration), time.Now()
	kill()
	for client, tick := 0, time.Tick(10*time.Millisecond); ; client++ {
		tries.Go(func() {
			if do(ctx, client, Payload()) == nil {
				select {
				case finished <- time.Since(began):
				case <-ctx.Done():
				}
			}
		})
		select {
		case took := <-finished:
			return took, nil
		case <-tick:
		case <-ctx.Done():
			return 0, fmt.Errorf("nothing finished after the kill: %w", context.Cause(ctx))
		}
	}
}

// Payload returns fresh random letters, so that no reply can be mistaken for another.
func Payload() string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEF"
	b := make([]byte, PayloadBytes)
	var bits uint64
	for i := range b {
		if i%12 == 0 {
			bits = rand.Uint64()
		}
		b[i], bits = letters[bits%32], bits/32
	}
	return string(b)
}
