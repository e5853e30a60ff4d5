// Package bench measures cells that it starts itself, and etcd beside them.
package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Plan says what to measure.
type Plan struct {
	Clients  []int
	Duration time.Duration
	Rounds   int
	Bytes    int
	Nodes    int
	Dir      string // under which the data goes
	Etcd     string // a binary, or empty
}

// Check says what is wrong with a plan.
func (p Plan) Check() error {
	switch {
	case len(p.Clients) == 0 || slices.Min(p.Clients) < 1 || slices.Max(p.Clients) > 10_000:
		return errors.New("--clients takes numbers from 1 to 10000")
	case p.Duration <= 0 || p.Rounds < 1:
		return errors.New("--duration and --rounds must be above zero")
	case p.Bytes < 1 || p.Bytes > 200_000:
		return errors.New("--bytes takes 1 to 200000")
	case p.Nodes < 1 || p.Nodes > local.MaxNodes:
		return fmt.Errorf("--nodes takes 1 to %d", local.MaxNodes)
	}
	return nil
}

// A Report is what a run measured.
type Report struct {
	Results []Result `json:"results"`
	// PeakMiB is the most resident memory that any of our nodes had.
	PeakMiB   float64 `json:"peak_node_mib"`
	Elections int     `json:"elections"`
}

// A Result is one load at one number of clients, over the rounds.
type Result struct {
	Load       string  `json:"load"`
	Clients    int     `json:"clients"`
	PerSecond  float64 `json:"per_second"`
	Slowest    float64 `json:"slowest_round"`
	Fastest    float64 `json:"fastest_round"`
	P50        float64 `json:"p50_ms"`
	P99        float64 `json:"p99_ms"`
	VersusEtcd float64 `json:"versus_etcd,omitempty"`
}

// Run measures a plan, and says on progress what it is doing.
func Run(ctx context.Context, plan Plan, progress io.Writer) (*Report, error) {
	dir, err := os.MkdirTemp(plan.Dir, "cellward-bench-")
	if err != nil {
		return nil, fmt.Errorf("make a directory for the cells: %w", err)
	}
	defer os.RemoveAll(dir)
	house, err := local.Lay(local.Plan{Dir: dir, Cells: []string{"one", "two"}, Nodes: plan.Nodes, Args: []string{"--knock-rate", "0"}})
	if err != nil {
		return nil, err
	}
	defer house.Stop()
	fmt.Fprintf(progress, "Starting two cells of %d.\n", plan.Nodes)
	doors, err := start(ctx, house)
	for _, door := range doors {
		defer door.Close()
	}
	if err != nil {
		return nil, err
	}
	loads := []load{echo("local", "echo, ", doors), echo("cross-cell", "echo@two, ", doors)}
	if plan.Etcd != "" {
		peer, err := startEtcd(ctx, plan.Etcd, dir, plan.Nodes)
		if err != nil {
			return nil, err
		}
		defer peer.stop()
		loads = append(loads, load{"etcd put", peer.put})
	}

	report := &Report{Elections: -leaderships(house)}
	for _, clients := range plan.Clients {
		results, err := compare(ctx, plan, loads, clients, progress)
		if err != nil {
			return nil, err
		}
		report.Results = append(report.Results, results...)
	}
	report.Elections += leaderships(house)
	for _, n := range house.Nodes() {
		n.Kill()
		report.PeakMiB = max(report.PeakMiB, float64(local.PeakMemory(n.Ended()))/(1<<20))
	}
	return report, nil
}

// start returns a client for each node of the first cell.
func start(ctx context.Context, house *local.House) (doors []*client.Client, err error) {
	if err := house.Start(ctx); err != nil {
		return nil, err
	}
	meeting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for i := range house.Cells[0].Nodes {
		door, err := house.Cells[0].Client(i)
		if err != nil {
			return doors, err
		}
		doors = append(doors, door)
	}
	return doors, house.AwaitPeers(meeting)
}

func echo(name, address string, doors []*client.Client) load {
	wait := durationpb.New(time.Minute)
	return load{name, func(ctx context.Context, i int, words string) error {
		door := doors[i%len(doors)]
		a, err := door.CreateAsk(ctx, &cellwardv1.CreateAskRequest{Text: address + words, Wait: wait})
		if err == nil {
			a, err = door.Follow(ctx, a, nil)
		}
		if err == nil && a.Reply != words {
			err = fmt.Errorf("ask %s is %s, without its own words", a.Id, a.Status)
		}
		return err
	}}
}

// compare measures the loads in turn, round after round, so that whatever else
// the machine is doing falls on all alike.
func compare(ctx context.Context, plan Plan, loads []load, clients int, progress io.Writer) ([]Result, error) {
	samples := make([][]sample, len(loads))
	for round := range plan.Rounds {
		for i, l := range loads {
			s, err := l.measure(ctx, clients, plan.Bytes, plan.Duration)
			if err != nil {
				return nil, fmt.Errorf("measure %s: %w", l.name, err)
			}
			fmt.Fprintf(progress, "Round %d, %d at once, %s: %.0f a second.\n", round+1, clients, l.name, s.perSecond)
			samples[i] = append(samples[i], s)
		}
	}
	results := make([]Result, len(loads))
	for i, l := range loads {
		results[i] = summarise(l.name, clients, samples[i])
	}
	if etcd := results[len(results)-1]; plan.Etcd != "" && etcd.PerSecond > 0 {
		for i := range results[:len(results)-1] {
			results[i].VersusEtcd = results[i].PerSecond / etcd.PerSecond
		}
	}
	return results, nil
}

func summarise(name string, clients int, samples []sample) Result {
	var rates, p50s, p99s []float64
	for _, s := range samples {
		rates = append(rates, s.perSecond)
		p50s, p99s = append(p50s, s.p50.Seconds()*1000), append(p99s, s.p99.Seconds()*1000)
	}
	return Result{
		Load: name, Clients: clients, PerSecond: median(rates), Slowest: slices.Min(rates), Fastest: slices.Max(rates),
		P50: median(p50s), P99: median(p99s),
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// leaderships counts the times that any node has taken the lead, by its log.
func leaderships(house *local.House) (count int) {
	for _, n := range house.Nodes() {
		log, _ := os.ReadFile(n.Log) // the house made it
		count += bytes.Count(log, []byte(`msg="leading the cell"`))
	}
	return count
}
