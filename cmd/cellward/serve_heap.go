package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets a heap grow to twice what is live. A node's own heap is small, so under load
// it would be collected many times a second; and in a build without cgo it also holds
// Pebble's caches, which need no such room. So a node gives its heap a fixed room for
// garbage: much while it works, and little while it idles.
const (
	busyRoom = 48 << 20
	idleRoom = 8 << 20

	heapLook  = 250 * time.Millisecond
	busyBytes = 1 << 20 // allocated between two looks
	idleLooks = 20      // quiet ones in a row, after which the room goes back to the system
)

// gcPercent returns the GOGC that leaves room above a live heap. The runtime also
// lets any heap reach 4 MiB for each hundred.
func gcPercent(live, room uint64) int {
	const leastPercent = 25
	return max(leastPercent, int(100*room/max(live, 4<<20)))
}

// loopHeap sets GOGC until ctx ends, unless the operator has.
func loopHeap(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"},
	}
	metrics.Read(samples)
	looks := time.NewTicker(heapLook)
	defer looks.Stop()
	for quiet, percent := idleLooks, 0; ; {
		select {
		case <-looks.C:
		case <-ctx.Done():
			return
		}
		before := samples[0].Value.Uint64()
		metrics.Read(samples)
		if quiet++; samples[0].Value.Uint64()-before > busyBytes {
			quiet = 0
		}
		room := uint64(idleRoom)
		if quiet < idleLooks {
			room = busyRoom
		}
		if next := gcPercent(samples[1].Value.Uint64()+samples[2].Value.Uint64()+samples[3].Value.Uint64(), room); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
		if quiet == idleLooks {
			debug.FreeOSMemory()
		}
	}
}
