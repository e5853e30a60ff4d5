package run

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestRunsWaitForMemoryAndOneMindLeavesRoomForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newMemoryPool()
		take := func(mind string) *memoryGrant {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			g, _ := pool.await(ctx, mind)
			return g
		}
		var held []*memoryGrant
		for g := take("slow"); g != nil; g = take("slow") {
			g.shrink(1 << 20)
			held = append(held, g)
		}
		if want := (mindBytes-conversationBytes)>>20 + 1; len(held) != want {
			t.Fatalf("%d conversations of 1 MiB were let in, want %d", len(held), want)
		}
		if take("other") == nil {
			t.Error("another mind had to wait")
		}
		held[0].free()
		if take("slow") == nil {
			t.Error("memory that was freed was not given out")
		}
	})
}
