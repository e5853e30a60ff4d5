package bench

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// NewCommand returns `cellward bench`.
func NewCommand() *cobra.Command {
	var plan Plan
	cmd := &cobra.Command{
		Use:   "bench [TRIAL]",
		Short: "Measure finished asks a second, on cells started for the purpose",
		Long: `Start cells in a temporary directory, with fsync, signatures, the seat check and the
record all on. Each client asks echo over gRPC, waits for the reply, checks it and asks
again; the clients are spread evenly over the nodes. Figures are medians of the rounds.

  rate       asks a second and their latency (the default)
  history    a cell with 1,000,000 asks stored beside one with a tenth as many
  backlog    how fast 100,000 parked asks drain once the seam heals
  overload   three times the load that the cell can bear`,
		ValidArgs: Trials(),
		Args:      func(cmd *cobra.Command, args []string) error { return command.Takes()(cmd, args[min(1, len(args)):]) },
	}
	out := command.NewPrinter(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&plan.Loads, "loads", []string{"local", "cross-cell"},
		"what rate measures: local, cross-cell or rest")
	f.IntVar(&plan.Asks, "asks", 0, "how many asks history stores or backlog parks")
	f.IntSliceVar(&plan.Clients, "clients", []int{1, 64}, "how many clients ask at once; each number is measured")
	f.DurationVar(&plan.Duration, "duration", 3*time.Second, "how long each measurement lasts")
	f.IntVar(&plan.Rounds, "rounds", 1, "how often each is measured, in turn with the others")
	f.IntVar(&plan.Bytes, "bytes", 500, "the size of each ask's words")
	f.IntVar(&plan.Nodes, "nodes", 3, "nodes in each cell")
	f.StringVar(&plan.Dir, "dir", "", "a directory on the disk to measure (default: the temporary one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan.Trial = append(args, "rate")[0]
		if err := plan.Check(); err != nil {
			return command.WrongUsage(err)
		}
		report, err := Run(cmd.Context(), plan, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return out.Result(report, func(w io.Writer) { printReport(w, report) })
	}
	return cmd
}

func printReport(w io.Writer, report *Report) {
	// What is zero was not measured.
	unless0 := func(format string, value float64) string {
		if value == 0 {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	results := [][]string{{"LOAD", "CLIENTS", "PER SECOND", "RANGE", "P50", "P99", "CPU EACH"}}
	for _, r := range report.Results {
		results = append(results, []string{
			r.Load, fmt.Sprint(r.Clients), fmt.Sprintf("%.0f", r.PerSecond), fmt.Sprintf("%.0f-%.0f", r.Slowest, r.Fastest),
			fmt.Sprintf("%.1f ms", r.P50), fmt.Sprintf("%.1f ms", r.P99), unless0("%.0f µs", r.CPU),
		})
	}
	figures := [][]string{{"FIGURE", "MEASURED", "AGAINST", ""}}
	for _, f := range report.Figures {
		row := []string{f.Name, fmt.Sprintf("%.1f %s", f.Value, f.Unit), "", ""}
		if f.Reference != 0 {
			row[2], row[3] = fmt.Sprintf("%.1f (%s)", f.Reference, f.Against), fmt.Sprintf("%.2f ×", f.Value/f.Reference)
		}
		figures = append(figures, row)
	}
	for _, rows := range [][][]string{results, figures} {
		if len(rows) > 1 {
			terminal.Table(w, rows)
			fmt.Fprintln(w)
		}
	}
	fmt.Fprintf(w, "Peak memory of a node: %.0f MiB%s. Elections under load: %d.\n",
		report.PeakMiB, unless0(", from %.0f idle", report.IdleMiB), report.Elections)
}
