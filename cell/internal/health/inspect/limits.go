package inspect

import "time"

const (
	lookEvery = 2 * time.Second

	// Security speaks of so many refused requests in five minutes, and then not again for a while.
	manyKnocks = 25
	knocksRest = time.Hour

	// Cost speaks when a body has spent this share of its day's budget, and when it has spent all.
	nearPercent = 80

	// The record is checked in batches, with pauses that leave the leader most of its time.
	auditEvery = time.Hour
	auditBatch = 1000
	auditPause = 4 // times as long as the batch took
)
