package report

import "math"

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
	for _, t := range []target{
		{"Asks a second to etcd's puts, 64 clients, gRPC", rate(Asks), rate(Puts), false, 0.5},
		{"The same, at every node", rate(SpreadAsks), rate(SpreadPuts), false, 0.5},
		{"Asks a second to etcd's puts, 64 clients, REST", rate(RESTAsks), rate(RESTPuts), false, 0.7},
		{"Asks a second to Restate's workflows, 64 clients", rate(Asks), rate(Restate), false, 3},
		{"The same, to its workflows with a step", rate(Asks), rate(RestateStep), false, 3},
		{"One client's p50 to etcd's", r.rate(Asks, 1).P50, r.rate(Puts, 1).P50, true, 3},
		{"Failover time to etcd's", r.Failovers[Asks], r.Failovers[Puts], true, 1},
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
