package shelf

import "time"

const (
	callTimeout = 2 * time.Minute // unless the server's entry says

	probeEvery = 10 * time.Second
	// slowStart is how long a server may take to start before it counts as tried, and unhealthy.
	slowStart = 15 * time.Second
	// linkPatience is how long a call waits for its server, which a new leader must start.
	linkPatience = 30 * time.Second
	busyPause    = time.Second
	// A server that says that it is busy keeps its tools for so long, and is left as it asks, up to the second.
	busyPatience     = 2 * time.Minute
	longestAskedWait = 5 * time.Minute
	// A session with a URL that ends is opened again at once, with no change of rung, so often in a minute.
	reopensAtOnce = 10
	// A server that nobody asks to be opened again is tried after these pauses.
	firstRetry   = 5 * time.Second
	longestRetry = 30 * time.Second

	// These keep one server's tools within a transaction.
	definitionBytes = 64 << 10
	listBytes       = 8 << 20
	toolNameBytes   = 128
	mostSetAside    = 20
	whyBytes        = 1024
)
