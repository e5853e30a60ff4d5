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
	// maxRecipients bounds those of one mail.
	maxRecipients = 100

	// A run reads its template at each step, so a draft is kept small.
	draftSize = 128 << 10
	draftName = 32
	maxCases  = 64
	maxWorlds = 4
	maxSeeds  = 20
)
