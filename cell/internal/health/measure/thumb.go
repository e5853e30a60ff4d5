package measure

import (
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/window"
	"github.com/cellward/cellward/raftstore"
)

// The thumbs.
const (
	up   = "up"
	down = "down"
	none = "none"
)

// thumb gives a reply a thumb, which takes the place of any that it had, in the
// counts too. by is the chain of who gave it.
func (s *service) thumb(tx *raftstore.Tx, a *ask.Ask, thumb string, by []string) error {
	if !a.Served() || body.IsToolset(a.Body) {
		return rpc.Conflict("ask %s has no reply from a body, so there is nothing to give a thumb to", a.Id)
	}
	if thumb == none {
		thumb = ""
	}
	if thumb == a.Thumb {
		return nil
	}
	countThumb(tx, a, -1)
	a.Thumb, a.ThumbAt = thumb, tx.Now().UnixNano()
	countThumb(tx, a, 1)
	s.Asks.Save(tx, a)
	return record.Cause{
		Scope: a.Scope, Chain: by, Marker: a.Marker,
	}.Append(tx, "ask.thumbed", a.Ref(), record.Subject{"thumb": thumb})
}

func countThumb(tx *raftstore.Tx, a *ask.Ask, delta int64) {
	at := time.Unix(0, a.ThumbAt)
	if a.Thumb == "" || onTrial(a) || !window.Covers(tx, at) {
		return
	}
	t := tallies.At(tx, at)
	t.Thumbs += uint64(delta)
	if a.Thumb == up {
		t.Up += uint64(delta)
	} else {
		countFault(tx, at, Experience, a, delta)
	}
	tallies.Put(tx, t)
}

// lastReply returns the asker's latest reply from a body in the session of an ask, or nil.
func lastReply(tx *raftstore.Tx, a *ask.Ask) *ask.Ask {
	sought := 0
	for earlier := range a.Earlier(tx) {
		if earlier.Served() && earlier.AskedBy == a.AskedBy && a.Level().Contains(earlier.Level()) {
			return earlier
		}
		sought++
		if sought == turnsSought {
			break
		}
	}
	return nil
}
