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
	// maxClause is how many tokens are looked at to tell what sort of clause they begin.
	maxClause = 16
	// maxCron is the longest cron line.
	maxCron = 512
	// mentionBytes is how far into some words MentionsMoment looks.
	mentionBytes = 512
	// lately is how long after a date it is taken, without a year, for the one that has passed and not for the next.
	lately = 31 * day
)
