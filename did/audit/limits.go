package audit

const (
	// formatVersion is what an export is written in, and the newest that is read.
	formatVersion = 1

	// maxLine bounds what a verifier holds in memory.
	maxLine = 64 << 20

	// maxSize is the most facts that a checkpoint may claim. Past it, tlog's
	// arithmetic overflows.
	maxSize = 1 << 62
)
