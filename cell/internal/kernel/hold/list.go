package hold

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/search"
	"github.com/cellward/cellward/cell/internal/text/argvalue"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// ListHolds implements cellwardv1.HoldServiceServer.
func (s *Service) ListHolds(
	ctx context.Context, req *cellwardv1.ListHoldsRequest,
) (*cellwardv1.ListHoldsResponse, error) {
	if req.Status != "" {
		if err := rpc.OneOf("status", req.Status, Open, Confirmed, Cancelled, Expired, Unknown, Resolved); err != nil {
			return nil, err
		}
	}
	q, err := search.Read(req.Act, req)
	if err != nil {
		return nil, err
	}
	m, call, page := s.Holds, rpc.From(ctx), &cellwardv1.ListHoldsResponse{}
	return page, m.Store.View(ctx, func(tx *raftstore.Tx) error {
		level, err := m.Asks.Level(tx, call.Seat.Audience, req.Scope)
		if err != nil {
			return err
		}
		if req.ForMe {
			m.awaitInboxes(ctx, tx)
		}
		v, began := viewer{call.Caller(), level}, time.Now()
		var unread error
		list := func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Hold) bool) (gaveUpAt raftstore.Key) {
			for key, h := range m.listed(tx, call, req, after) {
				if !req.ForMe && h.OpenedAt < q.Since {
					break
				}
				if h.mayMatch(q) {
					unread = unpack(tx, h)
					sought := unread == nil && m.sees(tx, v, h) && h.matchesArguments(tx, q, viewerOf(call))
					if unread != nil || sought && !add(key, m.showTo(tx, viewerOf(call), h)) {
						break
					}
				}
				if !q.All() && time.Since(began) > search.Longest {
					return key
				}
			}
			return ""
		}
		page.Holds, page.NextPageToken, err = rpc.Search(req, list)
		return cmp.Or(err, unread)
	})
}

// listed yields the holds of a request's status, or those that wait for its caller, each with its key in that list.
// They may be packed.
func (m *Manager) listed(
	tx *raftstore.Tx, call *rpc.Call, req *cellwardv1.ListHoldsRequest, after raftstore.Key,
) iter.Seq2[raftstore.Key, *Hold] {
	r := raftstore.Range{After: after, Reverse: true}
	rows, key := holds.ScanPacked(tx, r), (*Hold).key
	switch {
	case req.ForMe && !call.InPerson():
		rows = slices.Values([]*Hold{})
	case req.ForMe:
		rows, key = m.waitingFor(tx, call.Caller(), after), (*Hold).statusKey
	case req.Status != "":
		r.Prefix = raftstore.Text(req.Status)
		if after != "" {
			r.After = r.Prefix + after
		}
		rows = byStatus.Scan(tx, r)
	}
	return func(yield func(raftstore.Key, *Hold) bool) {
		for h := range rows {
			if (req.Status == "" || h.Status == req.Status) && !yield(key(h), h) {
				return
			}
		}
	}
}

// mayMatch reports whether the hold is among those sought, as far as its packed row can say.
func (h *Hold) mayMatch(q search.Query) bool {
	return (q.Value == "" || argvalue.Sketch(h.Sketch).MayHave(q.Value)) &&
		q.Matches(h.Act, append([]string{h.AskedBy, h.DecidedBy}, h.Yeses...), h.OpenedAt)
}

// matchesArguments reports whether its arguments are those sought. Those that a viewer may not see match nothing.
func (h *Hold) matchesArguments(tx *raftstore.Tx, q search.Query, v viewer) bool {
	if !q.ReadsArguments() {
		return true
	}
	a, _ := ask.Get(tx, h.Ask) // any fault but a missing row is kept by the transaction
	about := celexpr.Call{Tool: h.Act, Body: a.GetBody(), Asker: h.AskedBy, Scope: h.Scope, Now: time.Unix(0, h.OpenedAt)}
	matches, _ := q.MatchesArguments(about, h.Arguments)
	return matches && v.seesWhole(h)
}
