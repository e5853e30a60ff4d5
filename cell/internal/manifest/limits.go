package manifest

const (
	// maxSize bounds the file, and also what it comes to as JSON with its aliases written out.
	maxSize  = 1 << 20
	maxDepth = 64
	// maxFaults is how many faults an error lists. The rest are counted.
	maxFaults = 100
	// maxNodes bounds a member's graph, and maxTools a list of tools.
	maxNodes = 256
	maxTools = 1024
)
