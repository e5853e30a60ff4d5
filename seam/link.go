package seam

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
)

// A Link carries batches to one peer, through whichever of its nodes is best.
// It is safe for concurrent use.
type Link struct {
	host *Host
	peer string
	wake chan struct{} // tells the connector to look again

	mu      sync.Mutex
	status  Status
	changed chan struct{} // closed and replaced when status changes
	current *session      // set exactly when status is Up
}

func newLink(h *Host, peer string) *Link {
	return &Link{
		host:    h,
		peer:    peer,
		wake:    make(chan struct{}, 1),
		status:  Status{Connecting, "still connecting to " + peer},
		changed: make(chan struct{}),
	}
}

// Status returns the link's status, and a channel that closes when it next changes.
func (l *Link) Status() (Status, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status, l.changed
}

// Send returns nil only on a signed ack that the peer has committed the batch.
// After an error the batch may have been committed all the same.
//
// It fails at once when the link is not Up, and as soon as it goes down. The
// error is ErrBusy, ErrRefused or ErrDown, unless ctx ended or the batch is past
// the limits. Concurrent calls are not ordered, and do not wait for each other
// until there are more than 32. One that advances is never cut off; one that stalls is ErrBusy.
func (l *Link) Send(ctx context.Context, messages [][]byte) (answer []byte, err error) {
	if !batchFits(messages) {
		return nil, fmt.Errorf("a batch has at most %d messages and %d bytes", MaxBatchMessages, MaxBatchBytes)
	}
	s, err := l.borrow()
	if err != nil {
		return nil, err
	}
	defer s.sends.Done()
	answer, err = s.send(ctx, messages)
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, ErrBusy):
		return nil, err
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return nil, faultf(peerBusy, "%s has taken no more of a batch, and given no answer, for %s",
			l.peer, l.host.timing.stall)
	}
	return nil, l.becomeDown(s, s.fault(err))
}

// borrow returns the current session, which is not retired until sends.Done.
func (l *Link) borrow() (*session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil {
		return nil, l.status.err()
	}
	l.current.sends.Add(1)
	return l.current, nil
}

func (l *Link) session() *session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

// becomeUp sends through s from now on, unless it has already ended. The session
// that it replaces closes once its Sends are done.
func (l *Link) becomeUp(s *session) {
	l.mu.Lock()
	old := l.current
	if s.ctx.Err() != nil {
		l.mu.Unlock()
		return
	}
	l.current = s
	l.setStatus(Status{State: Up})
	l.mu.Unlock()
	if old != nil {
		l.host.spawn(func() {
			old.sends.Wait()
			old.end(nil)
		})
	}
}

// becomeDown ends s, and with it the link if s is current. It returns the error
// for the Sends on s, which is the first reason that s was given.
func (l *Link) becomeDown(s *session, f *fault) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.end(f)
	if first, ok := errors.AsType[*fault](context.Cause(s.ctx)); ok {
		f = first
	} else {
		f = l.stopped()
	}
	if l.current == s {
		l.current = nil
		l.setStatus(f.status())
		l.wakeConnector()
	}
	return f.status().err()
}

// stayDown gives the reason why a link that is not Up has failed to come up. Two
// cells that are only meeting get until the first verdict is due.
func (l *Link) stayDown(f *fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.status.State == Connecting && f.kind == peerMeeting:
		l.setStatus(Status{Connecting, f.why})
	case l.current == nil:
		l.setStatus(f.status())
	}
}

// giveFirstVerdict ends the wait of a link that is still Connecting.
func (l *Link) giveFirstVerdict() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.status.State == Connecting {
		l.setStatus(Status{Down, l.status.Why})
	}
}

// stop takes the link down for good.
func (l *Link) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current = nil
	l.setStatus(l.stopped().status())
}

func (l *Link) stopped() *fault {
	return faultf(local, "this node no longer keeps a link to %s", l.peer)
}

// setStatus needs l.mu.
func (l *Link) setStatus(s Status) {
	if s != l.status {
		l.status = s
		close(l.changed)
		l.changed = make(chan struct{})
	}
}

func (l *Link) wakeConnector() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// parties returns both ends of the link as the cell knows them now, or why the
// link may not be used.
func (l *Link) parties() (Cell, Self, Peer, *fault) {
	cell, self, ready := l.host.ready()
	if !ready {
		return nil, Self{}, Peer{}, faultf(local, "this cell is starting or has no leader: wait, or check its nodes")
	}
	var f *fault
	peer, known := cell.Peer(l.peer)
	switch {
	case !known:
		f = faultf(local, "%s is not a peer of this cell: add it", l.peer)
	case peer.Closed:
		f = faultf(local, "the link to %s was cut here: heal it to resume", l.peer)
	}
	return cell, self, peer, f
}
