package main

import (
	"os"
	"runtime/debug"
)

// memoryLimit is a node's GOMEMLIMIT, unless its operator gives one. It is above all that the
// doors, the runs and the store may hold together, so the collector can always keep to it.
const memoryLimit = 400 << 20

func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}
