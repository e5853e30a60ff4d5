// Command peers measures Cellward beside other systems. Start it
// with the script `run`, which installs them. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/cellward/cellward/conformance/peers/report"
)

const (
	mostClients = 4096
	// The published figures need at least so many rounds, with these numbers of clients.
	fullRounds = 3
)

var fullClients = []int{1, report.TargetClients}

// A plan is what the command line asks for.
type plan struct {
	systems        []system
	clients        []int
	rounds         int
	length         time.Duration
	failover, slow bool
	stored         bool
	dir, root      string
	write, redraw  bool
}

func main() {
	p, err := parse(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(2)
	}
	if err := p.run(); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func parse(args []string) (*plan, error) {
	var p plan
	var known []string
	for _, sys := range systems {
		known = append(known, sys.name)
	}
	f := pflag.NewFlagSet("conformance/peers/run", pflag.ContinueOnError)
	f.SortFlags = false
	names := f.StringSlice("systems", known, "which to measure")
	f.IntSliceVar(&p.clients, "clients", fullClients, "how many clients work at once; each number is measured")
	f.IntVar(&p.rounds, "rounds", fullRounds, "how many turns each system has")
	f.DurationVar(&p.length, "duration", 2*time.Second, "how long each measurement lasts, after its warm-up")
	f.BoolVar(&p.failover, "failover", true, "end each turn of Cellward and etcd by killing the leader")
	f.BoolVar(&p.slow, "slow-syncs", true, "give each system that keeps a log a second turn, with 1 ms added to each sync")
	f.BoolVar(&p.stored, "history", true, "end by measuring Cellward with 1,000,000 asks stored, which takes minutes")
	f.StringVar(&p.dir, "dir", os.TempDir(), "a directory on the disk to measure")
	f.BoolVar(&p.write, "write", false,
		"after a full run, rewrite results.json, docs/peers.svg and the figures in docs/performance.md")
	f.BoolVar(&p.redraw, "redraw", false, "measure nothing; rewrite the chart and the figures from results.json")
	f.StringVar(&p.root, "root", ".", "the repository")
	f.Lookup("root").Hidden = true // the script gives it
	if err := f.Parse(args); err != nil {
		return nil, err
	}
	for _, name := range *names {
		i := slices.Index(known, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("--systems has %q; choose among %s", name, strings.Join(known, ", "))
		}
		if !slices.ContainsFunc(p.systems, func(sys system) bool { return sys.name == known[i] }) {
			p.systems = append(p.systems, systems[i])
		}
	}
	var err error
	if p.dir, err = filepath.Abs(p.dir); err != nil { // servers run in directories of their own
		return nil, err
	}
	p.clients = slices.Compact(slices.Sorted(slices.Values(p.clients)))
	switch {
	case f.NArg() > 0:
		return nil, fmt.Errorf("%q is not a flag; --help lists them", f.Arg(0))
	case len(p.systems) == 0:
		return nil, errors.New("--systems is empty")
	case len(p.clients) == 0 || p.clients[0] < 1 || slices.Max(p.clients) > mostClients:
		return nil, fmt.Errorf("--clients takes numbers from 1 to %d", mostClients)
	case p.rounds < 1 || p.length <= 0:
		return nil, errors.New("--rounds and --duration must be above zero")
	case p.write && !p.full():
		return nil, fmt.Errorf("--write needs a full run: all that is measured by default, in at least %d rounds", fullRounds)
	}
	return &p, nil
}

func (p *plan) full() bool {
	return len(p.systems) == len(systems) && slices.Equal(p.clients, fullClients) && p.rounds >= fullRounds &&
		p.failover && p.slow && p.stored
}

func (p *plan) run() error {
	if p.redraw {
		return report.Redraw(p.root)
	}
	if err := checkDisk(p.dir); err != nil {
		return err
	}
	// The clients and the peers' workflow code live here, on a heap so small that
	// collecting it at the usual pace would take the servers' cores.
	debug.SetGCPercent(400)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	results, err := p.measure(ctx)
	if err != nil {
		return err
	}
	fmt.Print("\n", results.Tables())
	if p.write {
		return results.Publish(p.root)
	}
	return nil
}
