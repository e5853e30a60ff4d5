package remedy

import "time"

const (
	tries    = 2
	tryAgain = time.Second // after the first has failed

	// One thing that goes red more often than this is not worked on again, so a server
	// that dies as it starts is not restarted without end.
	mostRelapses = 5
	relapseTime  = 10 * time.Minute

	// How long a lever has to work: one whose end can be seen, and one whose end cannot.
	slowLever  = time.Minute
	quickLever = 3 * time.Second

	pickTimeout = 30 * time.Second

	kept  = 100 // remedies of one watch, besides those of its present reds and its recent relapses
	shown = 5   // besides those of its present reds
)
