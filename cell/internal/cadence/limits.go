package cadence

import "time"

const (
	minPeriod = time.Second
	maxPeriod = 3660 * day
	maxMonths = 120
	// maxList bounds a list of times or days, and so the work done at any one word.
	maxList = 48
	// maxWord is longer than any word or zone name that means something here.
	maxWord = 40
)
