package hold

import "time"

const (
	holdsScanned = 1000 // for an asker's newest

	// DefaultLife is how long a hold stays open where no level says.
	DefaultLife = 24 * time.Hour

	wrongCodes  = 3       // cancel a hold
	reasonBytes = 2000    // of why a person cancels
	yesesAtOnce = 100     // holds that one Yes is for
	yesesBytes  = 2 << 20 // of their arguments and words
)
