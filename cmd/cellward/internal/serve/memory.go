package serve

import (
	"os"
	"runtime/debug"
)

// The collector runs each time that the heap has doubled. A node's is small, so under load that would be
// many times a second. A ballast counts as part of it, and of its limit, and so leaves that much more room
// for garbage. It is never touched, and takes no memory itself.
const ballastBytes = 32 << 20

var ballast []byte //nolint:unused // it is kept, and never read

// limitMemory sets GOMEMLIMIT, unless the operator has. The collector does not count the mapped
// binary and log, which take up to 150 MiB, and the whole must stay under 512 MiB.
func limitMemory() {
	ballast = make([]byte, ballastBytes)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}
