package body

import "time"

const (
	largestRefill      = 1e6 // dollars
	largestTokenRefill = 1e10

	leaseLife     = time.Hour
	challengeLife = time.Minute
	longestWait   = time.Minute // of a call at the join and work doors
	joinBytes     = 16 << 10
	maxJoining    = 32               // keys that wait for a Yes
	joinPatience  = 10 * time.Minute // after which one of those gives way to any newcomer
	maxBodies     = 1000
)
