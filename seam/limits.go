package seam

import (
	"time"

	"github.com/cellward/cellward/seam/internal/p2p"
)

// The most that one Send carries.
const (
	MaxBatchBytes    = 2 << 20 // the sum of the messages' lengths
	MaxBatchMessages = 1024
)

const (
	// smallFrame bounds a frame until the stream's hello is accepted. It has
	// room for an ack with maxAdvertised of the longest addresses.
	smallFrame = 8 << 10
	largeFrame = MaxBatchBytes + 4*MaxBatchMessages + smallFrame

	// pieceBytes of a frame must leave within timing.stall, so no slower path carries batches.
	pieceBytes = 8 << 10

	maxAdvertised = 16
	maxClaimed    = 48
	maxSkew       = 5 * time.Minute

	// maxSends is how many Sends a link runs at once. The streams left over are
	// for the heartbeat, and for abandoned ones that the peer has yet to close.
	maxSends = p2p.MaxStreams / 2

	// The same refusal is reported once in refusalQuiet. Different ones are
	// reported in a burst, then one in refusalEvery.
	refusalQuiet = time.Minute
	refusalBurst = 32
	refusalEvery = 5 * time.Second
)

// timing is a Host's intervals, which tests shorten.
type timing struct {
	find         time.Duration // for any answer at an address
	dial         time.Duration // for a handshake after that, and again for its hello, beside some round trips
	relayPoll    time.Duration // for a relay's answer, likewise; it may wait behind circuits
	retryMin     time.Duration // between the starts of dials to one address, at first
	retryMax     time.Duration // and after doubling
	firstVerdict time.Duration // a link that is still Connecting goes Down
	met          time.Duration // for Cell.Met
	beat         time.Duration // between heartbeats
	silentBeats  int           // beats without an answer that end a session
	stall        time.Duration // a Send that neither advances nor is answered for so long fails
	idle         time.Duration // a connection with nothing accepted for so long is closed
}

var defaultTiming = timing{
	find:         4 * time.Second,
	dial:         time.Second,
	relayPoll:    3 * time.Second,
	retryMin:     100 * time.Millisecond,
	retryMax:     time.Second,
	firstVerdict: 1500 * time.Millisecond,
	met:          5 * time.Second,
	beat:         200 * time.Millisecond,
	silentBeats:  7,
	stall:        15 * time.Second, // long enough for the peer to hold an election
	idle:         15 * time.Second,
}

func (t timing) patience() p2p.Patience { return p2p.Patience{Find: t.find, Base: t.dial} }
