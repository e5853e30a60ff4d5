package gateway

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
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
				err := s.read(&admission{}, func() error {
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
		if err := s.read(other, func() error { return nil }); err != nil {
			t.Errorf("a prompt request behind the crowd got %v", err)
		}
		crowd.Wait()
	})
}
