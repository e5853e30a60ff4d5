// Package bench measures cells that it starts itself.
package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/gateway/client"
)

// A Plan says what to measure.
type Plan struct {
	Trial    string
	Loads    []string
	Clients  []int
	Duration time.Duration
	Rounds   int
	Bytes    int
	Nodes    int
	Asks     int    // stored or parked; zero for the trial's own number
	Dir      string // under which the data goes
}

var trials = map[string]func(*setup, context.Context) error{
	"rate":     (*setup).rate,
	"history":  (*setup).history,
	"backlog":  (*setup).backlog,
	"overload": (*setup).overload,
}

// Trials lists the names of what can be measured.
func Trials() []string { return slices.Sorted(maps.Keys(trials)) }

// Check says what is wrong with a plan.
func (p Plan) Check() error {
	switch {
	case trials[p.Trial] == nil:
		return fmt.Errorf("there is no trial %q; there are %s", p.Trial, strings.Join(Trials(), ", "))
	case len(p.Loads) == 0 || slices.ContainsFunc(p.Loads, func(name string) bool {
		return !slices.Contains(loadNames, name)
	}):
		return fmt.Errorf("--loads takes some of %s", strings.Join(loadNames, ", "))
	case len(p.Clients) == 0 || slices.Min(p.Clients) < 1 || slices.Max(p.Clients) > 10_000:
		return errors.New("--clients takes numbers from 1 to 10000")
	case p.Duration <= 0 || p.Rounds < 1:
		return errors.New("--duration and --rounds must be above zero")
	case p.Bytes < 1 || p.Bytes > 200_000:
		return errors.New("--bytes takes 1 to 200000")
	case p.Nodes < 1 || p.Nodes > local.MaxNodes:
		return fmt.Errorf("--nodes takes 1 to %d", local.MaxNodes)
	case p.Asks < 0 || p.Asks > mostParked && p.Trial == "backlog":
		return fmt.Errorf("--asks takes a number above zero, and for backlog at most %d", mostParked)
	}
	return nil
}

// A Report is what a run measured.
type Report struct {
	Results []Result `json:"results"`
	Figures []Figure `json:"figures"`
	// The most resident memory that any of our nodes had before the load, which is
	// known only on Linux, and at any time.
	IdleMiB   float64 `json:"idle_node_mib,omitempty"`
	PeakMiB   float64 `json:"peak_node_mib"`
	Elections int     `json:"elections"`
}

// A Figure is one finding of a trial, beside what it is to be compared with.
type Figure struct {
	Name      string  `json:"name"`
	Unit      string  `json:"unit"`
	Value     float64 `json:"value"`
	Against   string  `json:"against,omitempty"`
	Reference float64 `json:"reference,omitempty"`
}

// A setup is two cells that are peers.
type setup struct {
	Plan
	Report
	progress   io.Writer
	deployment *local.Deployment
	one, two   *cell
}

// A cell has a client for each of its nodes.
type cell struct {
	*local.Cell
	doors []*client.Client
}

// Run measures a plan, and says on progress what it is doing.
func Run(ctx context.Context, plan Plan, progress io.Writer) (*Report, error) {
	dir, err := os.MkdirTemp(plan.Dir, "cellward-bench-")
	if err != nil {
		return nil, fmt.Errorf("make a directory for the cells: %w", err)
	}
	defer os.RemoveAll(dir)
	deployment, err := local.Lay(local.Plan{
		Dir: dir, Cells: []string{"one", "two"}, Nodes: plan.Nodes, Args: []string{"--knock-rate", "0"},
	})
	if err != nil {
		return nil, err
	}
	defer deployment.Stop()
	s := &setup{
		Plan: plan, progress: progress, deployment: deployment, one: &cell{Cell: deployment.Cells[0]},
		two: &cell{Cell: deployment.Cells[1]},
	}
	defer s.close()
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	s.IdleMiB, s.Elections = max(s.one.residentMiB(), s.two.residentMiB()), -s.leaderships()
	if err := trials[plan.Trial](s, ctx); err != nil {
		return nil, err
	}
	s.Elections += s.leaderships()
	for _, n := range deployment.Nodes() {
		s.kill(n)
	}
	return &s.Report, nil
}

func (s *setup) start(ctx context.Context) error {
	s.say("Starting two cells of %d.", s.Nodes)
	if err := s.deployment.Start(ctx); err != nil {
		return err
	}
	for _, c := range []*cell{s.one, s.two} {
		for i := range c.Nodes {
			door, err := c.Client(i)
			if err != nil {
				return err
			}
			c.doors = append(c.doors, door)
		}
	}
	meeting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return s.deployment.AwaitPeers(meeting)
}

func (s *setup) close() {
	for _, door := range slices.Concat(s.one.doors, s.two.doors) {
		_ = door.Close()
	}
}

func (s *setup) say(format string, args ...any) { fmt.Fprintf(s.progress, format+"\n", args...) }

// kill ends a node with SIGKILL, and notes the most memory that it had.
func (s *setup) kill(n *local.Node) (peakMiB float64) {
	n.Kill()
	peakMiB = float64(local.PeakMemory(n.Ended())) / (1 << 20)
	s.PeakMiB = max(s.PeakMiB, peakMiB)
	return peakMiB
}

// leaderships counts the times that any node has taken the lead, by its log.
func (s *setup) leaderships() (count int) {
	for _, n := range s.deployment.Nodes() {
		log, _ := os.ReadFile(n.Log) // the deployment made it
		count += bytes.Count(log, []byte(`msg="leading the cell"`))
	}
	return count
}
