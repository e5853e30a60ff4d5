package seam

import (
	"slices"
	"time"

	"github.com/cellward/cellward/seam/internal/p2p"
)

// A pacedStream fails once it has stalled, however long it takes while it advances. Each
// piece that is written has so long to leave, and after the last the answer has as long.
type pacedStream struct {
	*p2p.Stream
	stall time.Duration
}

func (s pacedStream) Write(b []byte) (written int, err error) {
	for piece := range slices.Chunk(b, pieceBytes) {
		s.SetDeadline(time.Now().Add(s.stall))
		n, err := s.Stream.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	s.SetDeadline(time.Now().Add(s.stall))
	return written, nil
}
