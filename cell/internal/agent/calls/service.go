package calls

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// longestSearch is how long one page is looked for. The next goes on from there.
const longestSearch = 500 * time.Millisecond

// Service is the doors to calls.
type Service struct {
	cellwardv1.UnimplementedCallServiceServer
	*kernel.Env
}

// Module returns what calls add to a cell.
func Module(env *kernel.Env) kernel.Module {
	return kernel.Module{
		Name:  "calls",
		Doors: func(r grpc.ServiceRegistrar) { cellwardv1.RegisterCallServiceServer(r, &Service{Env: env}) },
	}
}

// A search is a request, read.
type search struct {
	tool, person string
	since, until int64
	where        *celexpr.Expr // nil for all
	level        token.Scope
}

// ListCalls implements cellwardv1.CallServiceServer.
func (s *Service) ListCalls(
	ctx context.Context, req *cellwardv1.ListCallsRequest,
) (page *cellwardv1.ListCallsResponse, err error) {
	q, err := readSearch(req)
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

func readSearch(req *cellwardv1.ListCallsRequest) (q search, err error) {
	q = search{
		tool: strings.TrimSpace(req.Tool), person: rpc.Name(req.Person),
		since: nanosOf(req.Since, 0), until: nanosOf(req.Until, math.MaxInt64),
	}
	if req.Since != nil && req.Until != nil && !req.Since.AsTime().Before(req.Until.AsTime()) {
		return q, rpc.Invalid("the period is empty: since must come before until")
	}
	if strings.TrimSpace(req.Where) != "" {
		q.where, err = celexpr.Compile(req.Where, celexpr.Condition)
		if err != nil {
			return q, rpc.Invalid("where: %v", err)
		}
	}
	return q, nil
}

func nanosOf(t *timestamppb.Timestamp, none int64) int64 {
	if t == nil {
		return none
	}
	return max(int64(t.AsTime().Sub(time.Unix(0, 0))), 0) // which does not overflow
}

// checkNames refuses a misspelt tool or field, since an empty list would pass for an answer.
func (q search) checkNames(tx *raftstore.Tx, where string) error {
	if q.tool == "" {
		return nil
	}
	var newest *Call
	for newest = range newestFirst(tx, q.tool, "", raftstore.Num(math.MaxUint64)) {
		break
	}
	server, name, ok := strings.Cut(q.tool, "/")
	switch {
	case newest != nil, q.tool == "weather":
	case !ok:
		return rpc.Invalid("tool is SERVER/TOOL or SERVER/*")
	case name == "*":
		_, err := shelf.FindServer(tx, server)
		return err
	default:
		_, err := shelf.Find(tx, q.tool)
		return err
	}
	if why := shelf.MisreadField(tx, q.tool, where); why != "" {
		return rpc.Invalid("%s", why)
	}
	return nil
}

func (q search) page(tx *raftstore.Tx, req rpc.PageRequest) (*cellwardv1.ListCallsResponse, error) {
	var unread error
	began := time.Now()
	list := func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Call) bool) (gaveUpAt raftstore.Key) {
		for c := range newestFirst(tx, q.tool, q.person, cmp.Or(after, raftstore.Num(uint64(q.until)))) {
			if c.At < q.since {
				break
			}
			var shown *cellwardv1.Call
			shown, unread = q.show(tx, c)
			if unread != nil || shown != nil && !add(c.key(), shown) {
				break
			}
			if time.Since(began) > longestSearch {
				return c.key()
			}
		}
		return ""
	}
	found, next, err := rpc.Search(req, list)
	return &cellwardv1.ListCallsResponse{Calls: found, NextPageToken: next}, cmp.Or(err, unread)
}

// show returns nil for a call that is not among those sought. One that where cannot judge is shown, with why,
// unless it only lacks a field.
func (q search) show(tx *raftstore.Tx, c *Call) (*cellwardv1.Call, error) {
	if !q.level.Contains(token.Scope(c.Scope)) || q.person != "" && !slices.Contains(c.people(), q.person) {
		return nil, nil
	}
	arguments, err := record.AttachedText(tx, c.Arguments)
	if err != nil {
		return nil, err
	}
	shown := &cellwardv1.Call{
		Id: c.Id, AskId: c.AskId, Tool: c.Tool, Arguments: string(arguments), AskedBy: c.AskedBy,
		ConfirmedBy: c.ConfirmedBy, Outcome: c.Outcome, At: rpc.Time(c.At),
		HoldId: c.HoldId, Body: c.Body, Scope: c.Scope, Policies: c.Policies,
	}
	if q.where != nil {
		holds, err := q.where.Holds(&celexpr.Call{
			Args: celexpr.ReadArgs(arguments), Tool: c.Tool, Body: c.Body, Asker: c.AskedBy, Scope: c.Scope,
			Now: time.Unix(0, c.At),
		})
		if errors.Is(err, celexpr.ErrNoField) || err == nil && !holds {
			return nil, nil
		}
		if err != nil {
			shown.Note = "where cannot be evaluated: " + err.Error()
		}
	}
	if c.Result == "" {
		return shown, nil
	}
	result, err := record.AttachedText(tx, c.Result)
	shown.Result = string(result)
	return shown, err
}
