package body

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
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

func TestAnApplicantThatHasWaitedLongGivesWayToAnyone(t *testing.T) {
	now := time.Now()
	waiting := []applicant{
		{&Joining{From: "proxy"}, &ask.Ask{Seq: 2, AskedAt: now.UnixNano()}},
		{&Joining{From: "proxy"}, &ask.Ask{Seq: 1, AskedAt: now.UnixNano()}},
	}
	if _, ok := givesWay(waiting, "proxy", now); ok {
		t.Error("an address took its own place at once")
	}
	if first, ok := givesWay(waiting, "proxy", now.Add(joinPatience+time.Second)); !ok || first.ask.Seq != 1 {
		t.Errorf("ask %d gives way: %t", first.ask.Seq, ok)
	}
}
