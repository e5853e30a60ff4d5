package calls

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/search"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to calls.
type Service struct {
	cellwardv1.UnimplementedCallServiceServer
	*kernel.Env
}

// Module returns what calls add to a cell.
func Module(env *kernel.Env) kernel.Module {
	return kernel.Module{
		Name:   "calls",
		Places: []erase.Place{place},
		Series: []prune.Series{series(env)},
		Doors:  func(r grpc.ServiceRegistrar) { cellwardv1.RegisterCallServiceServer(r, &Service{Env: env}) },
	}
}

// A query is for calls within a level.
type query struct {
	search.Query
	level token.Scope
}

// ListCalls implements cellwardv1.CallServiceServer.
func (s *Service) ListCalls(
	ctx context.Context, req *cellwardv1.ListCallsRequest,
) (page *cellwardv1.ListCallsResponse, err error) {
	var q query
	q.Query, err = search.Read(req.Tool, req)
	if err != nil {
		return nil, err
	}
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		q.level, err = s.Asks.Level(tx, rpc.From(ctx).Seat.Audience, req.Scope)
		if err != nil {
			return err
		}
		if err := q.checkNames(tx, req.Where); err != nil {
			return err
		}
		page, err = q.page(tx, req)
		return err
	})
	return page, err
}

// endOfTime comes after the key of every call.
var endOfTime = raftstore.Num(math.MaxUint64)

// checkNames refuses a misspelt tool or field, since an empty list would pass for an answer.
func (q query) checkNames(tx *raftstore.Tx, where string) error {
	if q.Act == "" {
		return nil
	}
	newest := listFor(tx, search.Query{Act: q.Act}).first(endOfTime)
	server, name, ok := strings.Cut(q.Act, "/")
	switch {
	case newest != nil, q.Act == "weather":
	case !ok:
		return rpc.Invalid("tool is SERVER/TOOL or SERVER/*")
	case name == "*":
		_, err := shelf.FindServer(tx, server)
		return err
	default:
		_, err := shelf.Find(tx, q.Act)
		return err
	}
	if why := shelf.MisreadField(tx, q.Act, where); why != "" {
		return rpc.Invalid("%s", why)
	}
	return nil
}

func (q query) page(tx *raftstore.Tx, req rpc.PageRequest) (*cellwardv1.ListCallsResponse, error) {
	var unread error
	began := time.Now()
	list := func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Call) bool) (gaveUpAt raftstore.Key) {
		for c := range listFor(tx, q.Query)(cmp.Or(after, raftstore.Num(uint64(q.Until)))) {
			if c.At < q.Since {
				break
			}
			var shown *cellwardv1.Call
			shown, unread = q.show(tx, c)
			if unread != nil || shown != nil && !add(c.key(), shown) {
				break
			}
			if time.Since(began) > search.Longest {
				return c.key()
			}
		}
		return ""
	}
	found, next, err := rpc.Search(req, list)
	return &cellwardv1.ListCallsResponse{Calls: found, NextPageToken: next}, cmp.Or(err, unread)
}

// show returns nil for a call that is not among those sought.
func (q query) show(tx *raftstore.Tx, c *Call) (*cellwardv1.Call, error) {
	if !q.level.Contains(token.Scope(c.Scope)) || !q.Matches(c.Tool, c.people(), c.At) {
		return nil, nil
	}
	arguments, err := record.AttachedText(tx, c.Arguments)
	if err != nil {
		return nil, err
	}
	about := celexpr.Call{Tool: c.Tool, Body: c.Body, Asker: c.AskedBy, Scope: c.Scope, Now: time.Unix(0, c.At)}
	matches, note := q.MatchesArguments(about, arguments)
	if !matches {
		return nil, nil
	}
	shown := &cellwardv1.Call{
		Id: c.Id, AskId: c.AskId, Tool: c.Tool, Arguments: string(arguments), AskedBy: c.AskedBy,
		ConfirmedBy: c.ConfirmedBy, Outcome: c.Outcome, At: rpc.Time(c.At),
		HoldId: c.HoldId, Body: c.Body, Scope: c.Scope, Policies: c.Policies, Note: note,
	}
	if c.Result == "" {
		return shown, nil
	}
	result, err := record.AttachedText(tx, c.Result)
	shown.Result = string(result)
	return shown, err
}
