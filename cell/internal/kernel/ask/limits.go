package ask

const (
	// TextBytes is the most text that an ask may have, and the most that is kept of a reply.
	TextBytes = 256 << 10

	// LabelBytes is the longest session, id or asker's name.
	LabelBytes = 128

	// MaxCrossed is how many cells an ask and its parents may cross.
	MaxCrossed = 8

	// ErasedAcross is how many of a peer's asks it is told to erase when a note is forgotten.
	ErasedAcross = 4096

	// ActsListed is how many acts of one ask are shown, or cross the seam.
	ActsListed = 1024

	actsNamed = 32 // kinds of act that a reply names

	phraseBytes  = 20 << 10 // the longest words that can be one of the kernel's phrases
	keywordBytes = 24       // the longest word that can open one

	maxDepth       = 32        // asks under one root
	defaultMaxLive = 1_000_000 // asks that have not ended
	shares         = 5         // one asker may have a fifth of those

	rowSteps = 16 // of a journey that are kept in the ask's own row
)
