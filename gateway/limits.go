package gateway

import "time"

const (
	requestBytes = 1 << 20
	headerBytes  = 64 << 10
	keyBytes     = 255 // an Idempotency-Key
	jsonDepth    = 64

	// A fixed flow-control window spares each call a ping to measure the link.
	windowBytes = 4 << 20
	// Calls reuse this many goroutines, whose stacks have already grown.
	callWorkers = 128

	burstSeconds = 3      // a caller may spend this many seconds' knocks at once
	callersKept  = 65_536 // callers whose knocks are counted

	greetTimeout = 10 * time.Second // for a connection's first bytes, and a request's header
	bodyTimeout  = 30 * time.Second
	writeTimeout = 30 * time.Second // for each write to a stream
	idleTimeout  = 2 * time.Minute
	keepAlive    = 15 * time.Second // on a quiet feed

	retryAfter = "1" // seconds
)
