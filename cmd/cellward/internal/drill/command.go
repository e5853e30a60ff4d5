package drill

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cellward/cellward/cmd/cellward/internal/cli"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

type commandFlags struct {
	plan Plan
	runs int
}

// A Report is what the command prints as JSON.
type Report struct {
	Passed bool      `json:"passed"`
	Drills []*Result `json:"drills"`
}

// NewCommand returns `cellward drill`.
func NewCommand() *cobra.Command {
	var list strings.Builder
	var names []cobra.Completion
	for _, d := range Drills {
		fmt.Fprintf(&list, "\n  %-18s %s", d.Name, d.About)
		names = append(names, cobra.CompletionWithDesc(d.Name, d.About))
	}
	cmd := &cobra.Command{
		Use:   "drill [NAME…]",
		Short: "Break cells started for the purpose, and check that nothing is lost or doubled",
		Long: `Start cells on loopback behind relays, keep asking them for work, inject faults, and
check that every acknowledged ask was taken up once and answered once, and that a held
act runs once, and only on its Yes. With no names, every drill runs but storm and,
without --from, upgrade. One that fails keeps its logs and history, and says where.

With --peer it starts nothing, and drills your own running cell: after a Yes it cuts the
seam to that peer, files marked asks for its echo, moves the lead, heals and checks.
` + list.String(),
		Example: "  cellward drill\n  cellward drill leader-kill --seed 1 --runs 10\n  cellward drill storm --for 10m\n" +
			"  cellward drill upgrade --from /usr/local/bin/cellward\n  cellward drill --peer two",
		ValidArgs: names,
	}
	out := command.NewPrinter(cmd)
	var flags commandFlags
	f := cmd.Flags()
	f.Uint64Var(&flags.plan.Seed, "seed", 0, "chooses the faults and the asks (default: a random one, which is printed)")
	f.IntVar(&flags.runs, "runs", 1, "how often each drill runs, with seeds that count up")
	f.DurationVar(&flags.plan.For, "for", time.Minute, "how long storm lasts; with --peer, the most that the cut does")
	f.IntVar(&flags.plan.Asks, "asks", 0, "end storm after this many asks, and not after a time; with --peer, 20")
	f.IntVar(&flags.plan.Rate, "rate", 0, "the most asks that storm begins in a second (default 120)")
	f.DurationVar(&flags.plan.ElectionTimeout, "election-timeout", 0,
		"for storm's nodes, as for serve; raise it on a busy machine (default 400ms)")
	f.StringVar(&flags.plan.From, "from", "", "the older binary that upgrade starts from")
	f.StringVar(&flags.plan.Dir, "dir", "", "where each drill makes its directory (default: the temporary one)")
	f.BoolVar(&flags.plan.Keep, "keep", false, "keep the logs, data and history of drills that pass, too")
	own := cli.NewPeerDrillFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkKind(f, len(args) > 0); err != nil {
			return command.WrongUsage(err)
		}
		if f.Changed("peer") {
			return own.Run(cmd.Context(), out, cmp.Or(flags.plan.Asks, peerAsks), flags.plan.For)
		}
		if !f.Changed("seed") {
			flags.plan.Seed = rand.Uint64N(1_000_000)
		}
		plans, err := flags.plans(args, f.Changed("for"))
		if err != nil {
			return command.WrongUsage(err)
		}
		return runAll(cmd, plans, out)
	}
	return cmd
}

const (
	mostRuns = 10_000
	peerAsks = 20
)

// checkKind refuses a mix of the flags for the user's own cell and those for cells that are started.
func checkKind(f *pflag.FlagSet, named bool) error {
	forStarted := []string{"seed", "runs", "rate", "election-timeout", "from", "dir", "keep"}
	forOwn := []string{"url", "cell", "seat-file", "ca-file", "yes", "code", "also-from"}
	if i := slices.IndexFunc(forOwn, f.Changed); i >= 0 && !f.Changed("peer") {
		return fmt.Errorf("--%s goes with --peer; other drills start cells of their own", forOwn[i])
	}
	if f.Changed("peer") && (named || slices.ContainsFunc(forStarted, f.Changed)) {
		return errors.New("--peer drills your own cell, and takes no drill's name, nor the flags of one")
	}
	return nil
}

// plans returns one plan for each run of each named drill.
func (f commandFlags) plans(names []string, timed bool) (plans []Plan, err error) {
	if f.runs < 1 || f.runs > mostRuns {
		return nil, fmt.Errorf("--runs takes 1 to %d", mostRuns)
	}
	if len(names) == 0 {
		for _, d := range Drills {
			if d.Name != Storm && (d.Name != Upgrade || f.plan.From != "") {
				names = append(names, d.Name)
			}
		}
	}
	for _, name := range command.SplitList(strings.ToLower(strings.Join(names, ","))) {
		plan := f.plan
		plan.Name = name
		if name != Upgrade {
			plan.From = ""
		}
		if err := plan.Check(); err != nil {
			return nil, err
		}
		for range f.runs {
			plans = append(plans, plan)
			plan.Seed++
		}
	}
	if len(plans) == 0 {
		return nil, f.plan.Check() // the names were all blank
	}
	return plans, f.checkUsed(plans, timed)
}

// checkUsed refuses a flag that none of the plans would heed.
func (f commandFlags) checkUsed(plans []Plan, timed bool) error {
	has := func(name string) bool {
		return slices.ContainsFunc(plans, func(p Plan) bool { return p.Name == name })
	}
	switch {
	case timed && !has(Storm):
		return fmt.Errorf("--for is the length of a storm; run `cellward drill storm --for %v`", f.plan.For)
	case (f.plan.Asks != 0 || f.plan.Rate != 0 || f.plan.ElectionTimeout != 0) && !has(Storm):
		return errors.New("--asks, --rate and --election-timeout are for a storm; run `cellward drill storm` with them")
	case timed && f.plan.Asks != 0:
		return errors.New("a storm ends after a time or after a count; give --for or --asks, not both")
	case f.plan.From != "" && !has(Upgrade):
		return fmt.Errorf("--from is where an upgrade starts; run `cellward drill upgrade --from %s`", f.plan.From)
	}
	return nil
}

// runAll prints the results that it has, even if it is interrupted.
func runAll(cmd *cobra.Command, plans []Plan, out *command.Printer) (err error) {
	var report Report
	failed := 0
	for _, plan := range plans {
		var result *Result
		if result, err = Run(cmd.Context(), plan, cmd.ErrOrStderr()); err != nil {
			break
		}
		fmt.Fprintln(cmd.ErrOrStderr())
		report.Drills = append(report.Drills, result)
		if !result.Passed {
			failed++
		}
	}
	if err == nil && failed > 0 {
		err = fmt.Errorf("%d of %d drills failed", failed, len(plans))
	}
	report.Passed = err == nil
	if len(report.Drills) == 0 {
		return err
	}
	return cmp.Or(out.Result(report, func(w io.Writer) { printResults(w, report.Drills) }), err)
}

func printResults(w io.Writer, results []*Result) {
	rows := [][]string{{"DRILL", "SEED", "RESULT", "ACKNOWLEDGED", "LOST", "DOUBLED", "FAILOVER", "RESUME", "TOOK"}}
	for _, r := range results {
		outcome := "passed"
		if !r.Passed {
			outcome = "FAILED"
		}
		rows = append(rows, []string{
			r.Drill, fmt.Sprint(r.Seed), outcome, fmt.Sprint(r.Acknowledged), fmt.Sprint(r.Lost), fmt.Sprint(r.Doubled),
			spread(r.Failovers), spread(r.Resumes), fmt.Sprintf("%.1f s", r.Seconds),
		})
	}
	terminal.Table(w, rows)
	for _, r := range results {
		if r.Kept == "" {
			continue
		}
		fmt.Fprintf(w, "\n%s, seed %d: the logs and the history are in %s\n", r.Drill, r.Seed, terminal.OneLine(r.Kept))
		for _, breach := range r.Breaches {
			fmt.Fprintln(w, " ", terminal.OneLine(breach))
		}
		if more := r.Broken - len(r.Breaches); more > 0 {
			fmt.Fprintf(w, "  and %d more\n", more)
		}
	}
}

// spread gives one time as it is, and several as their range.
func spread(seconds []float64) string {
	switch len(seconds) {
	case 0:
		return "-"
	case 1:
		return fmt.Sprintf("%.2f s", seconds[0])
	}
	return fmt.Sprintf("%.2f-%.2f s", slices.Min(seconds), slices.Max(seconds))
}
