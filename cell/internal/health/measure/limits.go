package measure

import "time"

const (
	// An ask is in time if it is served within these, on the chat edge and on the others.
	chatTime  = 30 * time.Second
	otherTime = 180 * time.Second

	faultsKept  = 256 // pairs of a measurement and a body, in one hour
	turnsSought = 100 // asks of a session, among which "thumbs up" looks for a reply

	maxPapers    = 1000 // replies that wait for a grade; later ones get none
	paperBytes   = 8 << 10
	gradeTimeout = 2 * time.Minute
	maxOneIn     = 1_000_000
	maxUSDPerDay = 1e6

	unpricedTokensPerDay = 1_000_000 // of grading with a mind that has no prices
)
