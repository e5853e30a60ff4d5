package seam

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
	"time"

	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

// A fault is why a dial or a call failed. Its words stay the same from one try
// to the next, since a change of words is a change of Status.
type fault struct {
	kind    faultKind
	why     string
	silent  bool    // nothing answered
	refusal Refusal // for our own record, when distrusted
}

// When a peer's addresses fail in different ways, the highest kind is shown.
type faultKind int

const (
	unreachable faultKind = iota
	distrusted            // what answered is not the peer
	peerBusy
	peerMeeting // the two have yet to find each other, or it to pin us
	peerRefuses
	local // the trouble is on our side
)

func faultf(kind faultKind, format string, args ...any) *fault {
	return &fault{kind: kind, why: fmt.Sprintf(format, args...)}
}

func (f *fault) Error() string { return f.why }

func (f *fault) Unwrap() error {
	switch f.kind {
	case peerBusy, peerMeeting:
		return ErrBusy
	case distrusted, peerRefuses:
		return ErrRefused
	default:
		return ErrDown
	}
}

func (f *fault) status() Status {
	if errors.Is(f, ErrRefused) {
		return Status{Refused, f.why}
	}
	return Status{Down, f.why}
}

// err is what Send returns on a link with this status, which is not Up.
func (s Status) err() error {
	if s.State == Refused {
		return &fault{kind: peerRefuses, why: s.Why}
	}
	return &fault{kind: unreachable, why: s.Why}
}

// verdictFault returns nil for an ack that accepts.
func verdictFault(peer string, ack *seamv1.Ack, now time.Time) *fault {
	switch ack.Verdict {
	case accepted:
		return nil
	case refused:
		if stale(ack.Time, now) {
			return faultf(peerRefuses,
				"%s refuses this cell, and its clock is more than %.0f minutes from ours: set both clocks", peer, maxSkew.Minutes())
		}
		return faultf(peerRefuses,
			"%s refuses this cell: have its operator add this cell as a peer or accept its key; the cause is in its record",
			peer)
	case busyNotReady:
		return faultf(peerBusy, "%s is starting or has no leader: wait, or check its nodes", peer)
	case busyUnpinned:
		return faultf(peerMeeting,
			"%s has not yet reached this cell to pin its key: check the address that it has for this cell", peer)
	case busyClosed:
		return faultf(peerBusy, "%s has cut the link: its operator can heal it", peer)
	default:
		return faultf(peerBusy, "%s is busy: try again later", peer)
	}
}

// distrust is the fault of an ack that does not come from the peer as we know it.
func distrust(peer string, r Refusal) *fault {
	f := &fault{kind: distrusted, refusal: r}
	switch r.Cause {
	case WrongRecipient:
		f.why = fmt.Sprintf("the cell at the address of %s is named %q: correct the name or the address", peer, r.Claimed)
	case OtherKey:
		f.why = fmt.Sprintf("%s answers with the key %s, which is not the pinned one: "+
			"accept it only if that cell was founded anew", peer, r.DID)
	case LowerEpoch:
		f.why = fmt.Sprintf("%s answers from an epoch before its last restore: have its operator stop the old nodes", peer)
	default:
		f.why = fmt.Sprintf("the answer of %s cannot be verified (%s): check its address and its release", peer, r.Cause)
	}
	return f
}

// faultOf puts any error from talking to a peer into words. It quotes nothing
// that the other side chose.
func faultOf(peer, address string, err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	if cause := frameCause(err); cause != "" {
		return distrust(peer, Refusal{Cause: cause})
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return faultf(unreachable, "the host name in %s does not resolve: check the address of %s", address, peer)
	}
	_, badAddress := errors.AsType[*net.AddrError](err)
	if _, badPort := errors.AsType[*strconv.NumError](err); badAddress || badPort {
		return faultf(unreachable, "%q is not HOST:PORT: correct the address of %s", address, peer)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return faultf(unreachable, "cannot reach %s at %s (%s): check the network", peer, address, errno)
	}
	return noAnswer(peer, address)
}

func noAnswer(peer, address string) *fault {
	f := faultf(unreachable,
		"no answer from %s at %s: check that it is running, and that UDP or TCP can reach that port", peer, address)
	f.silent = true
	return f
}

func notDialled(peer string) *fault {
	return faultf(peerMeeting, "%s has no address here, and has not dialled this cell's leader: "+
		"check that it is running, and can reach the seam of each of our nodes", peer)
}
