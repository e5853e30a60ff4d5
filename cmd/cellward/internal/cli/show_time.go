package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A stretch is a part of an ask's life that went on one thing.
type stretch struct {
	what  string
	ended time.Time
	took  time.Duration
	spend *cellwardv1.Spend
}

var waits = map[string]string{"held": "held for a person", "routed": "with its peer", "parked": "parked"}

func stretchesOf(a *cellwardv1.Ask, hops []*cellwardv1.Hop) (all []stretch) {
	for i, step := range a.Journey {
		if what := waits[step.GetAfter()]; what != "" && i > 0 {
			ended := step.At.AsTime()
			all = append(all, stretch{what: what, ended: ended, took: ended.Sub(a.Journey[i-1].At.AsTime())})
		}
	}
	for _, hop := range hops {
		what := "mind " + hop.Mind
		if hop.Kind == "result" {
			what = "tool " + hop.Calls[0].Tool
		}
		if hop.Took != nil {
			all = append(all, stretch{what, hop.At.AsTime(), hop.Took.AsDuration(), hop.Spend})
		}
	}
	slices.SortStableFunc(all, func(a, b stretch) int { return a.ended.Compare(b.ended) })
	return joinWaits(all)
}

// joinWaits makes one of a wait in which the journey took several steps.
func joinWaits(all []stretch) (joined []stretch) {
	for _, s := range all {
		last := len(joined) - 1
		if last >= 0 && joined[last].what == s.what && joined[last].ended.Equal(s.ended.Add(-s.took)) && s.spend == nil {
			s.took += joined[last].took
			joined = joined[:last]
		}
		joined = append(joined, s)
	}
	return joined
}

// printTime says where an ask's time and money went.
func printTime(w io.Writer, a *cellwardv1.Ask, hops []*cellwardv1.Hop) {
	all := stretchesOf(a, hops)
	if len(all) == 0 {
		return
	}
	if a.RepliedAt != nil {
		all = append(all, stretch{what: "in all", took: a.RepliedAt.AsTime().Sub(a.AskedAt.AsTime()), spend: a.Spend})
	}
	var rows [][]string
	for _, s := range all {
		rows = append(rows, []string{s.what, fmt.Sprintf("%.3f s", s.took.Seconds()), describeSpend(s.spend)})
	}
	var table strings.Builder
	terminal.Table(&table, rows)
	printBlock(w, "time and cost", strings.TrimRight(table.String(), "\n"))
}
