package worldcmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

const (
	mostSeeds = 1_000_000_000

	// Runs are added up batch by batch, in order of seed, so that the sums round
	// the same on any number of cores.
	batchSize = 4096
)

func parseSeeds(text string) (first int64, count int, err error) {
	from, to, _ := strings.Cut(text, "..")
	first, err1 := strconv.ParseInt(strings.TrimSpace(from), 10, 64)
	last, err2 := strconv.ParseInt(strings.TrimSpace(to), 10, 64)
	if err1 != nil || err2 != nil || last < first || uint64(last-first) >= mostSeeds {
		return 0, 0, command.Usagef("--seeds takes a rising range of at most a billion, such as 1..1000, not %q", text)
	}
	return first, int(last-first) + 1, nil
}

// An outcome is what a sweep keeps of one run.
type outcome struct {
	terminatedBy, winner string
	round                int
	values               map[string]float64
	err                  error
}

// A summary adds up the outcomes of a sweep.
type summary struct {
	Runs         int                `json:"runs"`
	TerminatedBy map[string]int     `json:"terminated_by"`
	OutOfTime    int                `json:"out_of_time"`
	Failed       int                `json:"failed"`
	Winners      map[string]int     `json:"winners"`
	Rounds       spread             `json:"rounds"`
	Variables    map[string]*spread `json:"variables"` // at the end of a run

	firstFailure error
}

type spread struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	Max  float64 `json:"max"`
	n    float64
}

func (s *spread) add(x float64) {
	s.n++
	if s.n == 1 {
		s.Min, s.Max = x, x
	}
	s.Min, s.Max = min(s.Min, x), max(s.Max, x)
	s.Mean += x/s.n - s.Mean/s.n // which cannot overflow, as a total could
}

func (s *summary) add(seed int64, o outcome) {
	s.Runs++
	switch {
	case o.err != nil:
		s.Failed++
		if s.firstFailure == nil {
			s.firstFailure = fmt.Errorf("seed %d: %w", seed, o.err)
		}
		return
	case o.terminatedBy == "":
		s.OutOfTime++
	default:
		s.TerminatedBy[o.terminatedBy]++
	}
	if o.winner != "" {
		s.Winners[o.winner]++
	}
	s.Rounds.add(float64(o.round))
	for name, x := range o.values {
		s.Variables[name].add(x)
	}
}

func (f *runFlags) sweep(cmd *cobra.Command, p *player) error {
	first, count, err := parseSeeds(f.seeds)
	if err != nil {
		return err
	}
	w, err := p.start(first)
	if err != nil {
		return err
	}
	vars, err := chooseVariables(w, f.vars)
	if err != nil {
		return err
	}
	total := &summary{TerminatedBy: map[string]int{}, Winners: map[string]int{}, Variables: map[string]*spread{}}
	for _, v := range vars {
		total.Variables[v.name] = new(spread)
	}
	bar := newProgress(cmd.ErrOrStderr(), count)
	for total.Runs < count {
		from := first + int64(total.Runs)
		outcomes := make([]outcome, min(batchSize, count-total.Runs))
		p.playAll(cmd.Context(), from, vars, outcomes, bar)
		if err := cmd.Context().Err(); err != nil {
			return fmt.Errorf("stopped after %s: %w", plural(bar.done, "run"), err)
		}
		for i, o := range outcomes {
			total.add(from+int64(i), o)
		}
	}
	if f.json {
		err = printJSON(cmd.OutOrStdout(), total)
	} else {
		err = total.print(cmd.OutOrStdout(), p.template.Name(), vars)
	}
	if total.firstFailure != nil {
		return fmt.Errorf("%s stopped short; the first was %w", plural(total.Failed, "run"), total.firstFailure)
	}
	return err
}

// playAll fills outcomes with the runs of successive seeds, using every core.
func (p *player) playAll(ctx context.Context, from int64, vars []variable, outcomes []outcome, bar *progress) {
	var (
		workers sync.WaitGroup
		taken   atomic.Int64
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(outcomes)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				outcomes[i] = p.play(ctx, from+i, vars)
				bar.advance()
			}
		})
	}
	workers.Wait()
}

func (p *player) play(ctx context.Context, seed int64, vars []variable) outcome {
	w, err := p.start(seed)
	if err == nil {
		err = w.Run(ctx)
	}
	if err != nil {
		return outcome{err: err}
	}
	o := outcome{terminatedBy: w.TerminatedBy(), winner: w.Winner(), round: w.Round(), values: map[string]float64{}}
	for _, v := range vars {
		if x, ok := v.read(w); ok {
			o.values[v.name] = x
		}
	}
	return o
}

func (s *summary) print(out io.Writer, name string, vars []variable) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	share := func(label string, n int) {
		if n > 0 {
			fmt.Fprintf(table, "  %s\t%d\t%.1f%%\n", terminal.Printable(label), n, 100*float64(n)/float64(s.Runs))
		}
	}
	fmt.Fprintf(table, "%s: %s\n", terminal.Printable(name), plural(s.Runs, "run"))
	for _, condition := range commonestFirst(s.TerminatedBy) {
		share("ended by "+condition, s.TerminatedBy[condition])
	}
	share("ran out of time", s.OutOfTime)
	share("stopped short", s.Failed)
	for _, id := range commonestFirst(s.Winners) {
		share("won by "+id, s.Winners[id])
	}
	row := func(label string, x *spread) {
		if x.n > 0 {
			fmt.Fprintf(table, "  %s\t%.6g\t%.6g\t%.6g\n", terminal.Printable(label), x.Min, x.Mean, x.Max)
		}
	}
	fmt.Fprint(table, "\nAt the end\tmin\tmean\tmax\n")
	row("round", &s.Rounds)
	for _, v := range vars {
		row(v.name, s.Variables[v.name])
	}
	return table.Flush()
}

func commonestFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
}

// progress counts finished runs: in place on a terminal, elsewhere in ten lines.
type progress struct {
	mu          sync.Mutex
	out         io.Writer
	terminal    bool
	done, total int
}

func newProgress(out io.Writer, total int) *progress {
	p := &progress{out: out, total: total}
	if f, ok := out.(*os.File); ok {
		info, err := f.Stat()
		p.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return p
}

func (p *progress) advance() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	updates, end := int64(10), "\n"
	if p.terminal && p.done < p.total {
		updates, end = 200, "\r"
	}
	if done, total := int64(p.done), int64(p.total); done*updates/total != (done-1)*updates/total {
		fmt.Fprintf(p.out, "%d of %d runs%s", p.done, p.total, end)
	}
}
