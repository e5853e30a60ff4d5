package run

import "time"

const (
	defaultRounds = 12   // model calls in one node of a run, unless the template says
	callsAtOnce   = 32   // tool calls taken from one answer, or waiting for an outside body
	maxHops       = 4096 // in one run
	routineTries  = 3    // of a routine call that never arrives, or is harmless to repeat
	maxRepairs    = 2    // of an answer that does not fit the reply's schema
	runsAtOnce    = 1024 // of one body that the leader has in hand; the rest wait in its lane

	conversationBytes      = 4 << 20  // of a run's own hops in one model call, which is about a million tokens
	conversationImageBytes = 3 << 20  // beside those
	mindBytes              = 32 << 20 // of the conversations that the leader has in hand for one mind
	allMindsBytes          = 48 << 20

	recalledTurns = 8
	turnsScanned  = 64      // of a session, to find those
	recalledBytes = 8 << 10 // of each side of a turn, and of a note

	recalledCalls      = 32       // of one turn
	callsScanned       = 256      // of a turn, to find those
	recalledCallBytes  = 2 << 10  // of a call's arguments, and of its result
	recalledCallsBytes = 32 << 10 // of all the calls of all the turns

	claimLife    = 10 * time.Second
	claimGrace   = 5 * time.Second        // after a leadership begins, in which no claim lapses
	renewalPace  = 500 * time.Millisecond // renewals closer than this, as for drafts, write nothing
	waitingBytes = 1 << 20                // of the arguments of an outside body's calls that have no result yet
	maxLapses    = 10                     // claims in a row that lapse with no hop kept
	keyBytes     = 256
	taskBytes    = 3 << 20 // of kept steps in one delivery
)

// A model call is prepared in the transaction that decides on it, which holds up every other, only if the ask's words
// and hops are short. It is then made within preparedFor, which is less than an election takes, or not at all.
const (
	preparedBytes = 16 << 10
	preparedFor   = 250 * time.Millisecond
)
