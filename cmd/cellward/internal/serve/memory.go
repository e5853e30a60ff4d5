package serve

import (
	"math"
	"os"
	"runtime/debug"
)

// memoryLimit is a node's GOMEMLIMIT, unless its operator gives one. The collector does not count
// Pebble's cache or the mapped binary and log. Those take up to 270 MiB under load, and the whole
// must stay under 512 MiB.
const memoryLimit = 192 << 20

// The collector runs each time that the heap has doubled. A node's is small, so under load that would be
// many times a second. A ballast counts as part of it, and so leaves that much more room for garbage.
// It is never touched, and takes no memory itself.
const ballastBytes = 32 << 20

var ballast []byte //nolint:unused // it is kept, and never read

func limitMemory() {
	limit := debug.SetMemoryLimit(-1)
	if os.Getenv("GOMEMLIMIT") == "" {
		limit = memoryLimit
	}
	ballast = make([]byte, ballastBytes)
	debug.SetMemoryLimit(min(limit, math.MaxInt64-ballastBytes) + ballastBytes)
}
