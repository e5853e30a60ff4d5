package studio

import "time"

const (
	sourceBytes = 256 << 10 // of a draft's text, for it to be kept as it was written

	maxBenches    = 1000
	keptRevisions = 20

	maxRunning   = 16 // experiments and runs of the harness together
	trialsAtOnce = 4  // in each

	askTimeout   = 5 * time.Minute // for a case, its grading and the critic's review
	worldTimeout = time.Hour
	// fullPause is how long an experiment waits when the cell has no room for its next ask or world.
	fullPause = time.Second

	verdictRunes = 2000
	listed       = 8 // of the cases, seeds or tools that one verdict names
)

// floor is where the experiments of the universe's own agents have their rooms.
const floor = "studio"
