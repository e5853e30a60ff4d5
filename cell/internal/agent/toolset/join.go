package toolset

import (
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// MCP has no idempotency key, and a client or its model repeats a call that seems to have failed. So a repeat of a
// call that has had to wait joins it. A repeat of any other is a new call, as it would be at the tool's own server.

var (
	joins  = raftstore.NewTable("toolset.join", func(j *Join) raftstore.Key { return raftstore.Num(j.Ask) })
	bySame = joins.Index("toolset.join.same", func(j *Join) raftstore.Key { return raftstore.Text(j.Same).Num(j.Ask) })
)

func newJoin(call *rpc.Call, req *cellwardv1.CallToolsetRequest) *Join {
	j := &Join{Call: record.Hash(req.Tool + "\n" + mcp.Meaning(req.Arguments)), Named: req.Key != ""}
	name := j.Call
	if j.Named {
		name = "key " + req.Key
	}
	j.Same = record.Hash(fmt.Sprintf("%q %q %q", call.Seat.ID, req.Name, name))
	return j
}

// takesRepeats reports whether a repeat joins the call, whose ask this is.
func (j *Join) takesRepeats(a *ask.Ask) bool {
	return j.Named || j.hasWaited(a) || j.Abroad && !a.Ended()
}

func (j *Join) hasWaited(a *ask.Ask) bool { return j.Deferred || a.HoldId != "" }

func (j *Join) lapsed(now time.Time) bool {
	return !j.Named && j.CollectedAt != 0 && now.Sub(time.Unix(0, j.CollectedAt)) >= keptFor
}

// earlier returns the ask of the call that j repeats, or nil.
func (j *Join) earlier(tx *raftstore.Tx) (*ask.Ask, error) {
	for other := range bySame.Scan(tx, raftstore.Range{Prefix: raftstore.Text(j.Same)}) {
		a, err := ask.Get(tx, other.Ask)
		switch {
		case err != nil:
			return nil, err
		case other.Call != j.Call:
			return nil, rpc.Conflict("the call was not made: its key names a call with another tool or other arguments")
		case other.lapsed(tx.Now()):
			joins.Delete(tx, raftstore.Num(other.Ask))
		case other.takesRepeats(a):
			return a, nil
		}
	}
	return nil, nil
}

// findJoin returns nil if no repeat can find the call any more.
func findJoin(tx *raftstore.Tx, a *ask.Ask) *Join {
	j, _ := joins.Get(tx, raftstore.Num(a.Seq)) // any fault but a missing row is kept by the transaction
	return j
}

// dropJoin forgets a call that has ended without having had to wait.
func dropJoin(tx *raftstore.Tx, a *ask.Ask) {
	if !body.IsToolset(a.Body) {
		return
	}
	if j := findJoin(tx, a); j != nil && !j.takesRepeats(a) {
		joins.Delete(tx, raftstore.Num(a.Seq))
	}
}

func pruneJoin(tx *raftstore.Tx, a *ask.Ask) {
	if body.IsToolset(a.Body) {
		joins.Delete(tx, raftstore.Num(a.Seq))
	}
}

// isNews reports whether to tell a caller of the ask as it is would change how repeats are taken.
func (j *Join) isNews(a *ask.Ask) bool {
	switch {
	case j == nil, j.Named:
		return false
	case a.Ended():
		return j.CollectedAt == 0
	}
	return !j.hasWaited(a)
}

// told notes that a caller is being told of the ask as it is.
func told(tx *raftstore.Tx, a *ask.Ask) {
	j := findJoin(tx, a)
	if !j.isNews(a) {
		return
	}
	if a.Ended() {
		j.CollectedAt = tx.Now().UnixNano()
	} else {
		j.Deferred = true
	}
	joins.Put(tx, j)
}
