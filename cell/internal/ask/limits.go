package ask

const (
	// TextBytes is the most text that an ask may have, and the most that is kept of a reply.
	TextBytes = 256 << 10

	// LabelBytes is the longest session, id or asker's name.
	LabelBytes = 128

	// MaxCrossed is how many cells an ask and its parents may cross.
	MaxCrossed = 8

	maxDepth = 32        // asks under one root
	maxLive  = 1_000_000 // asks that have not ended
)
