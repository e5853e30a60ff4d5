package client

import "time"

// An outside body's limits and paces.
const (
	defaultAtOnce = 64
	textBytes     = 256 << 10 // of a reply, a draft, a step or a call's arguments
	errorBytes    = 2000

	pollWait    = 10 * time.Second // for a Yes, an ask or a tool's result, in one call
	answerSlack = 3 * time.Second  // a node that takes this much longer than it was asked to wait is left
	// firstRenewal spares a quick handler any renewal.
	firstRenewal = 250 * time.Millisecond
	// draftPace is for all of a body's asks together, which share the door's rate limit.
	draftPace = 50 * time.Millisecond
	// leaseUse is well within a lease's hour. It is a span, so the two clocks need not agree.
	leaseUse = 20 * time.Minute
)
