package timerslack

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestEveryThreadHasTheSlack(t *testing.T) {
	const threads = 32 // those that the runtime began with, and new ones
	var locked, done sync.WaitGroup
	locked.Add(threads)
	for range threads {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
			slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
			if err != nil || time.Duration(slack) != 500*time.Microsecond {
				t.Errorf("a thread's slack is %s, %v; want 500µs", time.Duration(slack), err)
			}
		})
	}
	done.Wait()
}
