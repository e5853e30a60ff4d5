package gateway

import "time"

const (
	requestBytes     = 1 << 20
	openRequestBytes = 32 << 10 // at a door that needs no seat
	headerBytes      = 64 << 10
	keyBytes         = 255 // an Idempotency-Key
	jsonDepth        = 64

	// A fixed flow-control window spares each call a ping to measure the link.
	windowBytes = 4 << 20
	// A caller can make a node buffer this much of a request that has yet to be admitted.
	publicWindowBytes = 64 << 10
	// Calls reuse this many goroutines, whose stacks have already grown.
	callWorkers = 128

	burstSeconds = 3      // a caller may spend this many seconds' requests at once
	groupRates   = 4      // a person's tokens together may call as fast as this many callers
	callersKept  = 65_536 // callers whose requests are counted

	// A request or a reply up to smallBytes is bounded by the count of calls alone, so
	// large ones, whoever's they are, never crowd out a Yes.
	smallBytes  = 16 << 10
	fileBytes   = 1 << 20 // held by a backup or an export while it is sent
	overdraft   = 2       // times a share that the reply to a POST may reach
	maxUnseated = 2048
	connStreams = 8192 // calls on one gRPC connection, those whose replies are unread included

	// A reader must take writeBytes in each StallTimeout, and one gRPC message within writeTimeouts of them.
	writeBytes    = 16 << 10
	writeTimeouts = 40
	stallTimeout  = 30 * time.Second

	greetTimeout  = 10 * time.Second       // for a connection's first bytes, a request's header, and a stranger's body
	promptTimeout = 100 * time.Millisecond // after which a gRPC request that has not all come is counted as large
	pageTimeout   = 5 * time.Second        // for a turn to build a page
	idleTimeout   = 2 * time.Minute
	keepAlive     = 15 * time.Second // on a quiet feed

	retryAfter = "1" // seconds
)

// What may be in flight at one node.
var (
	callShares = shares{caller: 4096, group: 6144, all: 16384}
	byteShares = shares{caller: 24 << 20, group: 32 << 20, all: 64 << 20}
	pageShares = shares{caller: 6, group: 8, all: 16}
)

// promptReads is how many gRPC requests may be read at once before they are counted as large.
// Each may take requestBytes for promptTimeout, so this also bounds how fast slow ones can make garbage.
const promptReads = 16
