package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/bench"
)

func newBench() *cobra.Command {
	var plan bench.Plan
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure finished asks a second, on cells started for the purpose",
		Long: `Start cells in a temporary directory, with fsync, signatures, the seat check and the
record all on. Each client asks echo over gRPC, waits for the reply, checks it and asks
again; the clients are spread evenly over the nodes. Figures are medians of the rounds.`,
		Args: takes(),
	}
	out := newPrinter(cmd)
	f := cmd.Flags()
	f.IntSliceVar(&plan.Clients, "clients", []int{1, 64}, "how many clients ask at once; each number is measured")
	f.DurationVar(&plan.Duration, "duration", 3*time.Second, "how long each measurement lasts")
	f.IntVar(&plan.Rounds, "rounds", 1, "how often each is measured, in turn with the others")
	f.IntVar(&plan.Bytes, "bytes", 500, "the size of each ask's words")
	f.IntVar(&plan.Nodes, "nodes", 3, "nodes in each cell")
	f.StringVar(&plan.Dir, "dir", "", "a directory on the disk to measure (default: the temporary one)")
	f.StringVar(&plan.Etcd, "etcd", "", "an etcd binary, to measure its puts in the same run")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := plan.Check(); err != nil {
			return usageError{err}
		}
		report, err := bench.Run(cmd.Context(), plan, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return out.result(report, func(w io.Writer) { printBench(w, report) })
	}
	return cmd
}

func printBench(w io.Writer, report *bench.Report) {
	rows := [][]string{{"LOAD", "CLIENTS", "PER SECOND", "RANGE", "P50", "P99", ""}}
	for _, r := range report.Results {
		row := []string{
			r.Load, fmt.Sprint(r.Clients), fmt.Sprintf("%.0f", r.PerSecond), fmt.Sprintf("%.0f-%.0f", r.Slowest, r.Fastest),
			fmt.Sprintf("%.1f ms", r.P50), fmt.Sprintf("%.1f ms", r.P99), "",
		}
		if r.VersusEtcd > 0 {
			row[6] = fmt.Sprintf("%.2f × etcd", r.VersusEtcd)
		}
		rows = append(rows, row)
	}
	table(w, rows)
	fmt.Fprintf(w, "\nPeak memory of a node: %.0f MiB. Elections under load: %d.\n", report.PeakMiB, report.Elections)
}
