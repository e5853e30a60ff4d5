// Package report turns measurements into tables, verdicts and a chart.
package report

import (
	"math"
	"slices"
	"time"
)

// Format is the version of results.json.
const Format = 1

// The loads, by the names that tables and results.json give them.
const (
	Agent         = "Cellward agent asks"
	ReleasedAgent = "The first release's agent asks"
	RestateAgent  = "Restate agent workflows"
	TemporalAgent = "Temporal agent workflows"

	ToolsetCalls      = "Cellward MCP calls"
	ContextForgeCalls = "ContextForge MCP calls"
	LiteLLMCalls      = "LiteLLM MCP calls"

	Asks         = "Cellward echo asks, gRPC"
	ReleasedAsks = "The first release's echo asks, gRPC"
	Puts         = "etcd puts, gRPC"
	RESTAsks     = "Cellward echo asks, REST"
	RESTPuts     = "etcd puts, REST"
	Restate      = "Restate echo workflows"
	SpreadAsks   = "Cellward echo asks, at every node"
	SpreadPuts   = "etcd puts, at every node"
)

// Slow names a load as it runs with 1 ms added to each sync.
func Slow(load string) string { return load + ", 1 ms syncs" }

// The figures that are not rates.
const (
	Entries     = "entries_per_agent_ask"
	TimeAlone   = "processor_ms_per_ask"
	TimeWatched = "processor_ms_per_ask_with_feeds"

	RateWithMany = "asks_per_second_with_1000000_stored"
	RateWithFew  = "asks_per_second_with_100000_stored"
	PeakMiB      = "peak_node_mib"
)

// A row is how a load is shown.
type row struct {
	load   string
	nodes  int
	ours   string // the load of Cellward's that it is compared with, if it is a peer's
	charts bool
}

var rows = []row{
	{Agent, 3, "", true},
	{ReleasedAgent, 3, Agent, false},
	{RestateAgent, 1, Agent, true},
	{TemporalAgent, 1, Agent, true},
	{ToolsetCalls, 3, "", true},
	{ContextForgeCalls, 1, ToolsetCalls, true},
	{LiteLLMCalls, 1, ToolsetCalls, true},
	{Asks, 3, "", true},
	{ReleasedAsks, 3, Asks, false},
	{Puts, 3, Asks, true},
	{Restate, 1, Asks, false},
	{RESTAsks, 3, "", false},
	{RESTPuts, 3, RESTAsks, false},
	{SpreadAsks, 3, "", false},
	{SpreadPuts, 3, SpreadAsks, false},
}

// Results are all that one run measured.
type Results struct {
	Format   int      `json:"format"`
	Date     string   `json:"date"`
	Machine  string   `json:"machine"`
	Versions []string `json:"versions"`
	Rounds   int      `json:"rounds"`
	Seconds  float64  `json:"seconds"`
	// OtherWork is the share of the cores that went to neither the systems nor the load.
	OtherWork float64 `json:"other_work"`
	Rates     []*Rate `json:"rates"`
	// Failovers are the milliseconds from a leader's death to a load's next operation.
	Failovers map[string]Series `json:"failover_ms"`
	Figures   map[string]Series `json:"figures"`
}

// A Rate is one load with one number of clients.
type Rate struct {
	Load      string `json:"load"`
	Clients   int    `json:"clients"`
	PerSecond Series `json:"per_second"`
	P50       Series `json:"p50_ms"`
	P99       Series `json:"p99_ms"`
}

// A Series has one figure for each round, in order.
type Series []float64

func (s Series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// over divides two series round by round.
func (s Series) over(other Series) (ratios Series) {
	for i := range min(len(s), len(other)) {
		ratios = append(ratios, s[i]/other[i])
	}
	return ratios
}

// AddRound adds a load's figures for the next round.
func (r *Results) AddRound(load string, clients int, perSecond float64, p50, p99 time.Duration) {
	rate := r.rate(load, clients)
	if len(rate.PerSecond) == 0 {
		r.Rates = append(r.Rates, rate)
	}
	rate.PerSecond = append(rate.PerSecond, math.Round(perSecond*100)/100)
	rate.P50, rate.P99 = append(rate.P50, millis(p50)), append(rate.P99, millis(p99))
}

// AddFailover adds a load's outage for the next round.
func (r *Results) AddFailover(load string, took time.Duration) {
	if r.Failovers == nil {
		r.Failovers = make(map[string]Series)
	}
	r.Failovers[load] = append(r.Failovers[load], millis(took))
}

// AddFigure adds one that is not a rate, for the next round.
func (r *Results) AddFigure(name string, value float64) {
	if r.Figures == nil {
		r.Figures = make(map[string]Series)
	}
	r.Figures[name] = append(r.Figures[name], value)
}

// rate returns one with no rounds if it was not measured.
func (r *Results) rate(load string, clients int) *Rate {
	for _, rate := range r.Rates {
		if rate.Load == load && rate.Clients == clients {
			return rate
		}
	}
	return &Rate{Load: load, Clients: clients}
}

// clients returns the numbers of clients that were measured, rising.
func (r *Results) clients() (counts []int) {
	for _, rate := range r.Rates {
		counts = append(counts, rate.Clients)
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
