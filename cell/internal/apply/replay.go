package apply

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

const (
	replayedTime  = 7 * 24 * time.Hour
	replayedCalls = 20_000
	shownShifts   = 50
)

// replay says how the past week's calls would have gone under an order. It returns nil if that
// changes no policy and no class.
func (ap *Applier) replay(tx *raftstore.Tx, o order) (*cellwardv1.Replay, error) {
	d, err := ap.diff(tx, o)
	if err != nil || !slices.ContainsFunc(d.changes, weighsCalls) {
		return nil, err
	}
	set, err := policy.Compile(d.policiesAfter)
	if err != nil {
		return nil, err
	}
	past := calls.Latest(tx, tx.Now().Add(-replayedTime), replayedCalls)
	res, replay := &cellwardv1.Replay{Calls: uint32(len(past)), Partial: len(past) == replayedCalls}, set.Replay()
	shifts := make(map[[3]string]*cellwardv1.Shift)
	classes := make(map[string]string)
	for _, c := range past {
		arguments, err := record.AttachedText(tx, c.Arguments)
		if err != nil {
			return nil, err
		}
		if !strings.Contains(c.Tool, "/") || string(arguments) == record.Forgotten { // it is built in, or erased
			continue
		}
		if classes[c.Tool] == "" {
			classes[c.Tool] = d.classAfter(c.Tool)
		}
		call := policy.Call{
			Tool: c.Tool, Arguments: arguments, Class: classes[c.Tool],
			Body: c.Body, Asker: c.AskedBy, Scope: token.Scope(c.Scope),
		}
		now := replay.Weigh(call, time.Unix(0, c.At), !c.NotRun).Describe()
		if now == c.Verdict {
			continue
		}
		key := [3]string{c.Tool, c.Verdict, now}
		if shifts[key] == nil {
			example := rpc.Brief(string(arguments), 200)
			shifts[key] = &cellwardv1.Shift{Tool: c.Tool, Was: c.Verdict, WouldBe: now, Example: example}
			res.Shifts = append(res.Shifts, shifts[key])
		}
		shifts[key].Calls++
		res.Changed++
	}
	slices.SortStableFunc(res.Shifts, func(a, b *cellwardv1.Shift) int { return cmp.Compare(b.Calls, a.Calls) })
	res.Shifts = res.Shifts[:min(len(res.Shifts), shownShifts)]
	return res, nil
}

func weighsCalls(c change) bool {
	return strings.HasPrefix(c.ref, "policies/") || strings.HasPrefix(c.ref, "tools/") && c.ref != "tools/weather"
}

// classAfter returns a tool's own class, once the changes are made.
func (d *diff) classAfter(tool string) string {
	server, name, _ := strings.Cut(tool, "/")
	if spec, ok := d.serversAfter[server]; ok {
		return shelf.ClassOf(spec, name)
	}
	return shelf.FindOrName(d.tx, tool).Class()
}
