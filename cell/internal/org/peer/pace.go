package peer

import (
	"time"

	"github.com/cellward/cellward/seam"
)

// A batchSize is how many bytes a lane sends at once. It follows the path, so that a batch
// takes about batchTime. Then its round trip is a small part of that, asks arrive
// steadily, and little is sent again when one is lost.
type batchSize int

const (
	batchTime               = 2 * time.Second
	smallestBatch batchSize = 8 << 10
	firstBatch    batchSize = 64 << 10
)

// after returns the size of the next batch, when one of so many bytes has been acknowledged in some time.
func (s batchSize) after(sent int, took time.Duration) batchSize {
	fits := batchSize(int64(sent) * int64(batchTime) / int64(max(took, time.Millisecond)))
	if took <= batchTime {
		fits = max(fits, s) // a batch that was small for want of letters says nothing against a larger one
	}
	return min(max(fits, s.afterFailure()), 4*s, seam.MaxBatchBytes)
}

// afterFailure returns the size of the next batch, when one has not been acknowledged.
func (s batchSize) afterFailure() batchSize { return max(s/2, smallestBatch) }
