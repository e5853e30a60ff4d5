// Package search is what searches of calls and of holds have in common.
package search

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/argvalue"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
)

// Longest is how long one page is looked for. The next goes on from there.
const Longest = 100 * time.Millisecond

// A Request is one for a search.
type Request interface {
	GetPerson() string
	GetSince() *timestamppb.Timestamp
	GetUntil() *timestamppb.Timestamp
	GetValue() string
	GetWhere() string
}

// A Query is a Request, read. What is empty matches all.
type Query struct {
	Act, Person, Value string
	Since, Until       int64 // Unix nanoseconds

	where *celexpr.Expr
}

// Read returns the query of a request for an act, or for all the tools of a server.
func Read(act string, req Request) (q Query, err error) {
	since, until := req.GetSince(), req.GetUntil()
	q = Query{
		Act: strings.TrimSpace(act), Person: rpc.Name(req.GetPerson()), Value: argvalue.Fold(req.GetValue()),
		Since: nanosOf(since, 0), Until: nanosOf(until, math.MaxInt64),
	}
	if since != nil && until != nil && !since.AsTime().Before(until.AsTime()) {
		return q, rpc.Invalid("the period is empty: since must come before until")
	}
	if len(q.Value) > argvalue.MaxBytes {
		return q, rpc.Invalid("value takes at most %d bytes; look for a longer one with where", argvalue.MaxBytes)
	}
	if strings.TrimSpace(req.GetWhere()) != "" {
		q.where, err = celexpr.Compile(req.GetWhere(), celexpr.Condition)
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

// All reports whether the query matches everything.
func (q Query) All() bool { return q == Query{Until: math.MaxInt64} }

// ReadsArguments reports whether a match would tell of the arguments.
func (q Query) ReadsArguments() bool { return q.Value != "" || q.where != nil }

// Matches reports whether an act, the people with a part in it and its time are those sought.
func (q Query) Matches(act string, people []string, at int64) bool {
	server, whole := strings.CutSuffix(q.Act, "/*")
	named := q.Act == "" || q.Act == act || whole && strings.HasPrefix(act, server+"/")
	return named && (q.Person == "" || slices.Contains(people, q.Person)) && q.Since <= at && at < q.Until
}

// MatchesArguments reports whether a call's arguments are those sought. One that the condition cannot judge
// matches, with a note of why, unless it only lacks a field.
func (q Query) MatchesArguments(call celexpr.Call, arguments []byte) (matches bool, note string) {
	if q.Value != "" && !slices.Contains(argvalue.Of(arguments), q.Value) {
		return false, ""
	}
	if q.where == nil {
		return true, ""
	}
	call.Args = celexpr.ReadArgs(arguments)
	holds, err := q.where.Holds(&call)
	if err != nil && !errors.Is(err, celexpr.ErrNoField) {
		return true, "where cannot be evaluated: " + err.Error()
	}
	return holds, ""
}
