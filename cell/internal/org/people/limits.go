package people

import "time"

const (
	seatLife     = 24 * time.Hour
	linkLife     = 10 * time.Minute
	longestToken = 366 * 24 * time.Hour
	maxTokens    = 1000 // live, for one person
	pruneBatch   = 16

	ticketLife     = 10 * time.Minute
	invitationLife = 72 * time.Hour
	maxPasskeys    = 16 // for one person
	labelLength    = 48

	// So many refusals of one kind are recorded at once, and then one in each refusalPace.
	refusalBurst = 20
	refusalPace  = 10 * time.Minute

	codeStep = 30 * time.Second
	codeSkew = 1 // steps either side of the cell's clock
	lockTime = 15 * time.Minute
)
