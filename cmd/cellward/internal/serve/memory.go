package serve

import (
	"os"
	"runtime/debug"
)

// memoryLimit is a node's GOMEMLIMIT, unless its operator gives one. The collector lets the
// heap grow to it, and does not count Pebble's cache or the mapped binary and log. Those take
// up to 270 MiB under load, and the whole must stay under 512 MiB.
const memoryLimit = 192 << 20

func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}
