package toolset

import "time"

const (
	// Most is how many toolsets a cell may have.
	Most = 200

	defaultWait = 3 * time.Second  // OpenAI Agents gives up on a call after five
	keptFor     = 10 * time.Minute // after a result is first collected, in which a repeat gets it too
	keyBytes    = 256
)
