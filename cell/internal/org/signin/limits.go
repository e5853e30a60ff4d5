package signin

import "time"

const (
	descriptionLife = time.Hour // of the provider's, in the leader's memory
	finishesAtOnce  = 32        // sign-ins that wait on the provider

	recheckBatch   = 256
	rechecksAtOnce = 8
	// longestSilence is how long someone stays in while the provider gives no answer, beyond their recheck.
	longestSilence = 15 * time.Minute
	retryPause     = 30 * time.Second
)
