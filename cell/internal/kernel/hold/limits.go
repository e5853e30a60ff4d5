package hold

import "time"

const (
	holdsScanned = 1000 // for an asker's newest

	// DefaultLife is how long a hold stays open where no level says.
	DefaultLife = 24 * time.Hour

	wrongCodes  = 3    // cancel a hold
	reasonBytes = 2000 // of why a person cancels

	webhookTimeout = 10 * time.Second
	webhookCalls   = 8 // at once
	firstRetry     = time.Second
	longestRetry   = 5 * time.Minute
)
