// Package relay stands between processes on loopback and makes the network
// between them as bad as it is told to. It needs no privileges.
package relay

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// anyPort is where a relay listens.
const anyPort = "127.0.0.1:0"

// A Fault is what happens to traffic in one direction. The zero Fault is a good network.
type Fault struct {
	// Loss and Duplicate are the chances that a datagram is dropped or sent
	// twice. A Loss of 1 is a cut.
	Loss, Duplicate float64
	// Traffic is held for Delay, and for up to Jitter more, which reorders datagrams.
	Delay, Jitter time.Duration
	// Rate, if set, is the bytes of datagrams that pass in a second. They queue for
	// it as at a router, which drops those that would wait longer than longestQueue.
	Rate int
}

const longestQueue = 200 * time.Millisecond

// Cut lets nothing through.
var Cut = Fault{Loss: 1}

func (f Fault) String() string {
	return fmt.Sprintf("%.3g%% lost, %.3g%% doubled, %v to %v late",
		100*f.Loss, 100*f.Duplicate, f.Delay, f.Delay+f.Jitter)
}

func (f Fault) lag(rng *rand.Rand) time.Duration {
	if f.Jitter <= 0 {
		return f.Delay
	}
	return f.Delay + time.Duration(rng.Int64N(int64(f.Jitter)))
}

// fate returns how long each copy of a datagram is held: none if it is lost,
// and two if it is doubled.
func (f Fault) fate(rng *rand.Rand) []time.Duration {
	switch {
	case rng.Float64() < f.Loss:
		return nil
	case rng.Float64() < f.Duplicate:
		return []time.Duration{f.lag(rng), f.lag(rng)}
	}
	return []time.Duration{f.lag(rng)}
}

// A path is the faults of the two directions between a client and the target.
type path [2]Fault

type direction int

const (
	inward  direction = iota // to the target
	outward                  // from the target
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
