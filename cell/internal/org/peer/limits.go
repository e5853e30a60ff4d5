package peer

import "time"

const (
	maxAway      = 100_000 // unanswered asks for one peer
	maxAddresses = 16

	batchLetters = 256 // in one envelope
	sweepBatch   = 256 // asks parked or resumed in one transaction

	// What is kept of the journey that a peer reports.
	peerSteps     = 128
	peerStepBytes = 512

	// What is kept of each call that it reports, and of its answer to an ask that was stopped.
	peerActBytes    = 256
	peerHoldBytes   = 64
	lateAnswerRunes = 2000

	// Each of these leaves room in a batch for the rest of its message.
	mostTools    = 500
	toolsBytes   = 1 << 20
	resultBytes  = 1 << 20
	receiptBytes = 8 << 10
	noteBytes    = 2 << 10

	retryAfter   = 250 * time.Millisecond
	witnessEvery = 5 * time.Second

	defaultCut = 30 * time.Second
	longestCut = 24 * time.Hour

	longestDrill = 10 * time.Minute
	drillAsks    = 1000
)
