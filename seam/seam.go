// Package seam carries signed batches of opaque messages between cells, over
// libp2p. It knows nothing of what the messages mean or how a cell commits them.
//
// Every node runs a Host, which answers envelopes on behalf of its Cell. A node
// that sends keeps a Link to each peer, on a connection that either of them
// dialled, or through a Relay. Delivery is at least once: a batch whose Send
// failed may have been committed. docs/seam.md describes the wire.
package seam

import (
	"context"
	"errors"

	"github.com/cellward/cellward/did"
)

// A Cell is what the seam needs of the cell that it serves. Its methods are
// called concurrently.
type Cell interface {
	// Self reports false while the node has no key or knows no leader. It then
	// answers busy. Like Peer, it is a cheap local read.
	Self() (Self, bool)

	// Peer returns what the cell knows of a configured peer.
	Peer(name string) (Peer, bool)

	// Met commits what a dial proved about a peer, pinning its DID if it has
	// none, or that has named a successor. It is called before a link goes up, and whenever the peer shows a
	// first key, a higher epoch or other addresses. An error keeps the link down.
	Met(ctx context.Context, s Sighting) error

	// Receive commits a verified batch, which is never empty. The answer, of at
	// most MaxBatchBytes, travels back in the signed ack. An error tells the
	// sender "busy", never "refused". The context ends if the sender gives up.
	Receive(ctx context.Context, from Verified, messages [][]byte) (answer []byte, err error)

	// Refused gives the true cause of a refusal, for the cell's own record.
	// Repeats and floods are dropped. Host.Close waits for it to return.
	Refused(r Refusal)
}

// Self is who a node speaks for.
type Self struct {
	Name      string
	Key       *did.Key // the cell's
	Lineage   did.Lineage
	Epoch     uint64
	Addresses []string // HOST:PORT that the cell's nodes advertise
	Leads     bool     // this node is the cell's leader
}

// shownTo returns s as a peer can take it.
func (s Self) shownTo(p Peer) Self {
	if !p.Follows {
		s.Lineage = nil
	}
	return s
}

// A Peer is another cell that an operator has configured.
type Peer struct {
	Name       string
	DID        did.DID   // empty until pinned
	Was        []did.DID // its earlier pins
	Follows    bool      // it reads a lineage. The first release refuses a frame that has one.
	Unmet      bool      // its pin has changed by hand, and nothing of its is taken before a Sighting
	Epoch      uint64    // the highest seen
	Addresses  []string  // configured; only these can give a pin, and not a relay's
	Advertised []string  // from the last Sighting
	Closed     bool      // cut by an operator
}

// A Sighting is what a peer has proved in answer to our hello.
type Sighting struct {
	Name string
	DID  did.DID
	// Keys is DID, and those that its lineage shows the peer to have had before, stolen or not.
	Keys  []did.DID
	Epoch uint64
	// Advertised is sorted and valid. A peer that did not accept us tells no
	// addresses, and this repeats Peer.Advertised.
	Advertised []string
}

// Verified is the sender of a batch that has passed every check.
type Verified struct {
	Cell  string
	DID   did.DID
	Epoch uint64
}

// A Refusal is an envelope that we refused, or an ack that we would not trust.
type Refusal struct {
	Claimed string  // the name claimed, cut to length, with ? for what no name may contain
	DID     did.DID // empty unless a signature proved it
	Cause   Cause
	Remote  string // HOST:PORT
	Dialled bool   // it was an ack, to an envelope of ours
}

// A Cause is why something was refused. The other side is never told.
type Cause string

// The causes.
const (
	Stranger       Cause = "stranger"
	OtherKey       Cause = "another key"
	StaleTime      Cause = "stale time"
	LowerEpoch     Cause = "lower epoch"
	Replay         Cause = "replay"
	BadSignature   Cause = "bad signature"
	Malformed      Cause = "malformed"
	Oversized      Cause = "oversized"
	WrongRecipient Cause = "wrong recipient"
)

// A State is whether a link can carry batches.
type State int

// The states. A link starts Connecting and never returns to it.
const (
	Connecting State = iota // no verdict yet
	Up
	Down    // unreachable, busy or cut
	Refused // by the peer, or by us because it is not the cell that we pinned
)

func (s State) String() string {
	switch s {
	case Connecting:
		return "connecting"
	case Up:
		return "up"
	case Refused:
		return "refused"
	default:
		return "down"
	}
}

// A Status is a link's state and, unless it is Up, the reason in plain words.
type Status struct {
	State State
	Why   string
}

// The errors of Send, for errors.Is. None of them is final: send again later.
var (
	ErrBusy    = errors.New("the peer is busy")
	ErrRefused = errors.New("the link is refused")
	ErrDown    = errors.New("the link is down")
)
