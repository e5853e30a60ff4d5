package peer

import (
	"testing"
	"time"

	"github.com/cellward/cellward/seam"
)

func TestBatchesComeToFitThePath(t *testing.T) {
	const roundTrip = 50 * time.Millisecond
	for rate, want := range map[int]batchSize{
		1_000: smallestBatch, 20_000: 39_000, 125_000: 243_750, 100_000_000: seam.MaxBatchBytes,
	} {
		for _, size := range []batchSize{smallestBatch, firstBatch, seam.MaxBatchBytes} {
			for range 12 {
				size = size.after(int(size), roundTrip+time.Duration(size)*time.Second/time.Duration(rate))
			}
			if size < want*99/100 || size > want*101/100 {
				t.Errorf("at %d bytes a second a batch comes to %d bytes, want %d", rate, size, want)
			}
		}
	}
	if size := firstBatch.after(100, roundTrip); size != firstBatch {
		t.Errorf("one short letter made the next batch %d bytes", size)
	}
}
