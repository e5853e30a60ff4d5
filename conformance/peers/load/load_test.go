package load

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's clock, so their times are exact and cost nothing.

func TestMeasureFindsAKnownRate(t *testing.T) {
	for name, c := range map[string]struct {
		clients int
		latency time.Duration
	}{
		"one client":                  {1, 4 * time.Millisecond},
		"many clients":                {64, 20 * time.Millisecond},
		"waves slower than the whole": {256, 7 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var inFlight atomic.Int64
				got, err := Measure(t.Context(), func(context.Context, int, string) error {
					inFlight.Add(1)
					defer inFlight.Add(-1)
					time.Sleep(c.latency)
					return nil
				}, c.clients, 2*time.Second)
				want := float64(c.clients) / c.latency.Seconds()
				if err != nil || math.Abs(got.PerSecond/want-1) > 0.001 || got.P50 != c.latency || inFlight.Load() != 0 {
					t.Errorf("got %+v and %v with %d in flight, want %.1f a second", got, err, inFlight.Load(), want)
				}
			})
		})
	}
}

func TestTheWarmUpIsNotCountedAndTheTailIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := 0
		got, err := Measure(t.Context(), func(context.Context, int, string) error {
			n++
			switch {
			case n == 1:
				time.Sleep(time.Minute)
			case n%10 == 0:
				time.Sleep(11 * time.Millisecond)
			default:
				time.Sleep(time.Millisecond)
			}
			return nil
		}, 1, 2*time.Second)
		if want := (Sample{500, time.Millisecond, 11 * time.Millisecond}); err != nil || got != want {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	})
}

func TestOneBadReplyFailsTheMeasurement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bad := errors.New("a bad reply")
		var n atomic.Int64
		_, err := Measure(t.Context(), func(ctx context.Context, _ int, _ string) error {
			time.Sleep(time.Millisecond)
			if n.Add(1) == 1000 {
				return bad
			}
			return ctx.Err()
		}, 8, time.Second)
		if !errors.Is(err, bad) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnOutageEndsThoughEarlierTriesHang(t *testing.T) {
	for outage, want := range map[time.Duration]time.Duration{
		395 * time.Millisecond: 403 * time.Millisecond, time.Hour: 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			var back time.Time
			took, err := Outage(t.Context(), func(ctx context.Context, _ int, _ string) error {
				if time.Now().Before(back) {
					<-ctx.Done()
					return ctx.Err()
				}
				time.Sleep(3 * time.Millisecond)
				return nil
			}, func() { back = time.Now().Add(outage) })
			if took != want || (err != nil) != (want == 0) {
				t.Errorf("an outage of %v gave %v and %v, want %v", outage, took, err, want)
			}
		})
	}
}

func TestPayloadsAreFullAndFresh(t *testing.T) {
	if a, b := Payload(), Payload(); len(a) != 500 || a == b {
		t.Errorf("got %q and %q", a, b)
	}
}
