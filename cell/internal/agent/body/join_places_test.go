package body

import (
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
)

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
