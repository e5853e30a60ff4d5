package watch

import "time"

const (
	maxWatches   = 256 // besides those that are built in
	maxReds      = 64  // of one watch; the rest go red as those clear
	longestGrace = 24 * time.Hour
	metricBytes  = 256

	// The watches are read this often, and no sooner than settle after a change.
	readEvery = time.Second
	settle    = 20 * time.Millisecond

	// leastSpend is the spend, in billionths of a dollar, below which the watch on cost
	// is unknown: one probe of a mind would otherwise turn it red.
	leastSpend = 10_000_000
)
