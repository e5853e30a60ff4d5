package hold

import "time"

const (
	holdsScanned = 1000 // for an asker's newest

	// DefaultLife is how long a hold stays open where no level says.
	DefaultLife = 24 * time.Hour

	weighedAtOnce = 200              // open holds; with more, the leader weighs them ahead
	inboxLife     = 30 * time.Second // of what it found
	inboxSettle   = 100 * time.Millisecond

	namesSaid   = 64      // in words; a hold's needs list them all
	wrongCodes  = 3       // cancel a hold
	reasonBytes = 2000    // of why a person cancels
	yesesAtOnce = 100     // holds that one Yes is for
	yesesBytes  = 2 << 20 // of their arguments and words
)
