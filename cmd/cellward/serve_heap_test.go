package main

import "testing"

func TestTheHeapGetsAFixedRoomUntilItIsLarge(t *testing.T) {
	for _, c := range []struct {
		liveMiB, roomMiB uint64
		want             int
	}{{0, 48, 1200}, {16, 48, 300}, {96, 48, 50}, {1024, 48, 25}, {16, 8, 50}} {
		if got := gcPercent(c.liveMiB<<20, c.roomMiB<<20); got != c.want {
			t.Errorf("%d MiB live and %d of room: GOGC is %d, want %d", c.liveMiB, c.roomMiB, got, c.want)
		}
	}
}
