package report

import (
	"math"
	"slices"
)

// TargetClients is the number of clients at which rates have targets.
const TargetClients = 64

// A target bounds the ratio of our median to a peer's.
type target struct {
	words        string
	ours, theirs Series
	atMost       bool // or else at least
	bound        float64
}

// targets returns those that the run measured both sides of.
func (r *Results) targets() (measured []target) {
	rate := func(load string) Series { return r.rate(load, TargetClients).PerSecond }
	p50 := func(load string) Series { return r.rate(load, 1).P50 }
	ones := func(figure string) Series { return slices.Repeat(Series{1}, len(r.Figures[figure])) }
	for _, t := range []target{
		{"Agent asks a second to the first release's", rate(Agent), rate(ReleasedAgent), false, 2},
		{"The same, to one Restate node's", rate(Agent), rate(RestateAgent), false, 1.5},
		{"Raft entries for one client's agent ask", r.Figures[Entries], ones(Entries), true, 5},
		{"MCP calls a second to ContextForge's", rate(ToolsetCalls), rate(ContextForgeCalls), false, 12},
		{"One client's MCP p50 to ContextForge's", p50(ToolsetCalls), p50(ContextForgeCalls), true, 0.5},
		{"Echo asks a second to etcd's puts, gRPC", rate(Asks), rate(Puts), false, 0.6},
		{"The same, over REST", rate(RESTAsks), rate(RESTPuts), false, 0.85},
		{"One client's echo p50 to etcd's", p50(Asks), p50(Puts), true, 2.5},
		{"The same, with 1 ms syncs", p50(Slow(Asks)), p50(Slow(Puts)), true, 2.5},
		{"An ask's processor time with 200 feeds, to none", r.Figures[TimeWatched], r.Figures[TimeAlone], true, 2},
		{"Failover time to etcd's", r.Failovers[Asks], r.Failovers[Puts], true, 0.77},
		{"The rate with 1,000,000 stored to 100,000", r.Figures[RateWithMany], r.Figures[RateWithFew], false, 0.84},
		{"A node's peak memory in that, MiB", r.Figures[PeakMiB], ones(PeakMiB), true, 213},
	} {
		if len(t.ours) > 0 && len(t.theirs) > 0 {
			measured = append(measured, t)
		}
	}
	return measured
}

func (t target) ratio() float64 { return t.round(t.ours.median() / t.theirs.median()) }

// round keeps two places, on the side that is worse for us, so a miss never reads as the bound.
func (t target) round(ratio float64) float64 {
	const slack = 1e-9 // what division loses
	hundredths := 100 * ratio
	if t.atMost {
		return math.Ceil(hundredths-slack) / 100
	}
	return math.Floor(hundredths+slack) / 100
}

func (t target) met() bool {
	if t.atMost {
		return t.ratio() <= t.bound
	}
	return t.ratio() >= t.bound
}
