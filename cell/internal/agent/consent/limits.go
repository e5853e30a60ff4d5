package consent

import "time"

const (
	codeLife   = 5 * time.Minute
	accessLife = time.Hour
	longLife   = 30 * 24 * time.Hour // of a consent that was given with an authenticator's code

	maxRedirects  = 10
	clientIDBytes = 4 << 10
	nameBytes     = 200
	queryBytes    = 12 << 10
	pruneBatch    = 16
)
