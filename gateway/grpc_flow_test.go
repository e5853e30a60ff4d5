package gateway

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Each read that has begun may take a whole request's memory, so a crowd of them must not begin uncounted.
func TestOnlyAFewSlowGRPCRequestsAreReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const counted = 3
		room := counted * requestBytes
		s := &Server{
			cfg:         Config{StallTimeout: time.Second},
			bytes:       newBudget("bytes", shares{caller: room, group: 2 * room, all: 2 * room}),
			promptTurns: make(chan struct{}, promptReads),
		}
		var begun atomic.Int64
		var crowd sync.WaitGroup
		for range 20 * promptReads {
			crowd.Go(func() {
				callEnded := make(chan struct{})
				defer close(callEnded)
				err := s.read(t.Context(), &admission{}, func() error {
					begun.Add(1)
					<-callEnded
					return nil
				})
				if err == nil {
					t.Error("a request that never came was read")
				}
			})
		}
		synctest.Wait()
		if begun.Load() != promptReads {
			t.Errorf("%d reads began at once, want %d", begun.Load(), promptReads)
		}

		time.Sleep(promptTimeout / 2)
		other := &admission{caller: caller{name: "other"}}
		if err := s.read(t.Context(), other, func() error { return nil }); err != nil {
			t.Errorf("a prompt request behind the crowd got %v", err)
		}
		crowd.Wait()
	})
}

// Each of these is prompt once it has a turn, so none may be refused for the time that it waited.
func TestABurstOfPromptGRPCRequestsIsAllRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{
			cfg:         Config{StallTimeout: time.Minute},
			bytes:       newBudget("bytes", byteShares),
			promptTurns: make(chan struct{}, promptReads),
		}
		var crowd sync.WaitGroup
		for range 20 * promptReads {
			crowd.Go(func() {
				err := s.read(t.Context(), &admission{}, func() error {
					time.Sleep(promptTimeout / 2)
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		crowd.Wait()
	})
}

func TestACallThatEndsLeavesTheLineToBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{
			cfg:         Config{StallTimeout: time.Minute},
			bytes:       newBudget("bytes", shares{}),
			promptTurns: make(chan struct{}), // no turn ever comes
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		err := s.read(ctx, &admission{}, func() error { return nil })
		if waited := time.Since(began); status.Code(err) != codes.DeadlineExceeded || waited != time.Second {
			t.Errorf("got %v after %s, want the call's own end after 1s", err, waited)
		}
	})
}
