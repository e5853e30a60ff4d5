package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	overloadFactor = 3
	sendEvery      = 5 * time.Millisecond
	windowBytes    = 4 << 20
)

// overload finds the rate that the cell can bear, and then sends three times that
// whatever comes back. It fails unless each ask is either replied to or turned away.
func (s *stage) overload(ctx context.Context) error {
	var doors []cellwardv1.AskServiceClient // unlike the Go client, these do not try again
	for _, n := range s.one.Nodes {
		conn, err := grpc.NewClient("passthrough:///"+n.HTTP, grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes))
		if err != nil {
			return err
		}
		defer conn.Close()
		doors = append(doors, cellwardv1.NewAskServiceClient(conn))
	}
	seated := metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+s.one.Seat)
	l := load{"overload", s.one.pids(), func(_ context.Context, client int, words string) error {
		a, err := doors[client%len(doors)].CreateAsk(seated, &cellwardv1.CreateAskRequest{Text: "echo, " + words, Wait: aMinute})
		if err == nil && a.Reply != words {
			err = fmt.Errorf("ask %s is %s, without its own words", a.Id, a.Status)
		}
		return err
	}}

	var peaks, sent, finished, shed, p99s []float64
	for round := range s.Rounds {
		peak, err := s.one.echo(localLoad).measure(ctx, slices.Max(s.Clients), s.Bytes, s.Duration)
		if err != nil {
			return err
		}
		got, err := l.flood(ctx, overloadFactor*peak.perSecond, s.Bytes, s.Duration)
		if err != nil {
			return fmt.Errorf("under overload: %w", err)
		}
		s.say("Round %d: %.0f a second at the peak, and %.0f of %.0f under overload.", round+1, peak.perSecond, got.perSecond, got.sent)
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

// flood runs an open loop: operations start at a fixed rate, however many are under way.
func (l load) flood(ctx context.Context, perSecond float64, bytes int, duration time.Duration) (floodSample, error) {
	began := time.Now()
	from := began.Add(duration / 6)
	until := from.Add(duration)
	var (
		running   sync.WaitGroup
		shed      atomic.Int64
		mu        sync.Mutex
		latencies []time.Duration
		failure   error
	)
	do := func(client int) {
		sent := time.Now()
		err := l.do(ctx, client, payload(bytes))
		ended := time.Now()
		counted := ended.After(from) && ended.Before(until)
		if status.Code(err) == codes.ResourceExhausted {
			if counted {
				shed.Add(1)
			}
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			failure = err
		} else if counted {
			latencies = append(latencies, ended.Sub(sent))
		}
	}
	// A goroutine that is free takes the next, which spares growing a new stack.
	next, sent := make(chan int), 0
	for ; time.Now().Before(until) && ctx.Err() == nil; time.Sleep(sendEvery) {
		for due := int(time.Since(began).Seconds() * perSecond); sent < due; sent++ {
			select {
			case next <- sent:
			default:
				first := sent
				running.Go(func() {
					for client, more := first, true; more; client, more = <-next {
						do(client)
					}
				})
			}
		}
	}
	sending := time.Since(began)
	close(next)
	running.Wait()
	return floodSample{sampleOf(latencies, duration), float64(sent) / sending.Seconds(), float64(shed.Load()) / duration.Seconds()}, failure
}
