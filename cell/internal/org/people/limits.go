package people

import "time"

const (
	seatLife     = 24 * time.Hour
	linkLife     = 10 * time.Minute
	longestToken = 366 * 24 * time.Hour
	maxTokens    = 1000 // live, for one person
	pruneBatch   = 16

	codeStep = 30 * time.Second
	codeSkew = 1 // steps either side of the cell's clock
	lockTime = 15 * time.Minute
)
