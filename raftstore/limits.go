package raftstore

import "time"

const (
	// formatVersion numbers the layout and the meaning of a data directory and of a
	// backup. One with a higher number is refused untouched.
	formatVersion = 2

	// wireVersion numbers the encoding of log entries and dumps. Nodes send those to
	// each other, so a rolling upgrade needs the release before to read them.
	wireVersion = 1
)

// Timing of Raft and of the cluster port.
const (
	electionTimeout  = 400 * time.Millisecond // also the heartbeat timeout and the leader's lease
	dialTimeout      = time.Second
	handshakeTimeout = 3 * time.Second
	rpcTimeout       = 3 * time.Second
	redialInterval   = 50 * time.Millisecond
	joinInterval     = 100 * time.Millisecond
	joinTimeout      = 10 * time.Second
	handOverGrace    = time.Second     // for a successor's election, once Raft has stopped waiting
	stuckAfter       = 2 * time.Second // how long Open and Close wait for a disk that has failed

	// When a leader's time is up, its followers stand this fraction of a timeout
	// apart, and one that is refused asks again after this fraction.
	turnsPerTimeout    = 32
	preVotesPerTimeout = 6

	// A disk has stalled once one piece of work has taken this many election timeouts.
	stallTimeouts = 6
	stallLook     = 100 * time.Millisecond
	probeInterval = time.Second

	// A new voter is kept from being ready for voterPatience at most, while the others learn of it.
	voterPatience = 2 * time.Second
	voterLook     = 10 * time.Millisecond

	// TransferTimeout is the longest that a handover of the lead is waited for.
	TransferTimeout = 5 * time.Second

	// gatherFor is the longest that an entry is kept back for more transactions.
	gatherFor = 2 * time.Millisecond

	// spareRest is how long no entries are sent to a follower whose answer was not needed.
	spareRest = 5 * time.Millisecond

	// workTurn is how long a queue's worker may run updates before others have a turn.
	workTurn = time.Millisecond

	// A scrub leaves the log for scrubGrace, so that followers which lag a little still find what they need.
	scrubGrace    = time.Second
	scrubLook     = 20 * time.Millisecond
	scrubPatience = 30 * time.Second
	scrubRetry    = time.Second

	// lostAfter is how long a node goes without a leader before it asks the
	// others where they are, and whether it is still a member.
	lostAfter = 2 * time.Second
)

// Sizes.
const (
	// entryBytes is the size at which an entry stops taking transactions, and
	// txBytes the most that one transaction may write.
	entryBytes = 512 << 10
	txBytes    = 16 << 20
	// batchBytes leaves a transaction that is Full room for the largest of rows, several times over.
	batchBytes = 1 << 20

	// entriesInFlight is how many entries may await commit at once, while the next one fills.
	// Two make each half as full, and were slower even with 1 ms added to each sync.
	entriesInFlight = 1

	// The leader's updates find in memory this many of the packs that were last
	// applied, and this many bytes each of those and of the rows that were last read.
	overlayPacks = 3
	overlayBytes = 1 << 20

	// Readers find in memory the last few entries, and some small rows that others have read since the last.
	latestEntries = 4
	viewRows      = 128
	viewRowBytes  = 2 << 10

	scratchWrites = 64 // the most writes of an ordinary transaction

	// batchEntries is the most entries that a follower is sent at once.
	batchEntries = 16

	// A snapshot is taken after this much log. One such interval is kept behind
	// it, so that a follower that lags a little needs no copy of the state.
	snapshotBytes   = 32 << 20
	snapshotEntries = 8192

	zeroBytes        = 1 << 20  // written ahead of a growing log at once
	frameBytes       = 64 << 10 // a message on the cluster port, outside Raft
	blockBytes       = 16 << 10 // of an sstable
	writeBufferBytes = 256 << 10
	memTableBytes    = 16 << 20
	cacheBytes       = 64 << 20 // Pebble counts its memtables against this
)
