package audit

const (
	// formatVersion is what an export is written in, and the newest that is read.
	formatVersion = 2
	// attachedSince is the first format whose facts have attached texts.
	attachedSince = 2
	// cosignedSince is the first whose header has cosignatures.
	cosignedSince = 2

	// maxLine bounds what a verifier holds in memory.
	maxLine = 64 << 20

	// maxSize is the most facts that a checkpoint may claim. Past it, tlog's
	// arithmetic overflows.
	maxSize = 1 << 62
)
