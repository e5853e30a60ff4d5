package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewWatch returns `cellward watch`.
func NewWatch() *cobra.Command {
	rm := holding(&cobra.Command{
		Use: "rm NAME", Short: "Remove a watch; it holds for a Yes", Args: command.Takes("a watch's name"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RemoveWatch(ctx, &cellwardv1.RemoveWatchRequest{Name: args[0]})
	})
	return command.NewGroup("watch", "List, add, change and remove watches", newWatchLs(),
		newWatchMetrics(), newWatchAdd(), newWatchSet(), rm)
}

func (s Session) watches(ctx context.Context) ([]*cellwardv1.Watch, error) {
	return allPages(func(token string) (*cellwardv1.ListWatchesResponse, error) {
		return s.ListWatches(ctx, &cellwardv1.ListWatchesRequest{PageSize: largestPage, PageToken: token})
	}, (*cellwardv1.ListWatchesResponse).GetWatches)
}

func newWatchLs() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "ls", Short: "List the watches as they read now, and what came of their reds", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		watches, err := s.watches(ctx)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListWatchesResponse{Watches: watches}, func(out io.Writer) {
			rows, remedies := [][]string{{"WATCH", "STATE", "RED WHEN", "NOW"}},
				[][]string{{"RED AT", "WATCH", "WHAT CAME OF IT"}}
			for _, w := range watches {
				rows = append(rows, []string{w.Name, w.State, redWhen(w), strings.TrimPrefix(w.Words, "unknown: ")})
				for _, r := range w.Remedies {
					remedies = append(remedies, []string{command.LocalTime(r.BeganAt), w.Name, describeRemedy(r)})
				}
			}
			terminal.Table(out, rows)
			if len(remedies) > 1 {
				fmt.Fprintln(out)
				terminal.Table(out, remedies)
			}
		})
	})
}

func redWhen(w *cellwardv1.Watch) string {
	words := fmt.Sprint(strings.ReplaceAll(w.Comparison, "-", " "), " ", strconv.FormatFloat(w.Threshold, 'g', 10, 64))
	if w.Metric != w.Name {
		words = w.Metric + " " + words
	}
	if grace := w.Grace.AsDuration(); grace > 0 {
		words += " for " + grace.String()
	}
	return words
}

func describeRemedy(r *cellwardv1.Remedy) string {
	if r.HoldId != "" {
		return "A lever waits for a Yes, in hold " + r.HoldId + "."
	}
	return cmp.Or(r.Words, "Objective "+r.AskId+" is at work on it.")
}

// describeReds gives a line for each thing that a watch is red for.
func describeReds(w *cellwardv1.Watch) (lines []string) {
	for _, red := range w.Reds {
		line := "Watch " + w.Name + " is red: " + red.Words + "."
		for _, r := range w.Remedies {
			if r.Marker == red.Marker {
				line += " " + describeRemedy(r)
				break
			}
		}
		lines = append(lines, terminal.OneLine(line))
	}
	return lines
}

func newWatchMetrics() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "metrics", Short: "List what can be watched, each as it reads now", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		all, err := s.ListWatchMetrics(ctx, &cellwardv1.ListWatchMetricsRequest{PageSize: largestPage})
		if err != nil {
			return err
		}
		return s.Result(all, func(w io.Writer) {
			rows := [][]string{{"METRIC", "NOW", "WHAT IT IS"}}
			for _, m := range all.Metrics {
				rows = append(rows, []string{m.Name, describeValue(m.Value), m.About})
			}
			terminal.Table(w, append(rows, []string{
				"world:WORLD/VARIABLE", "", "A variable of a running world, which is named by its id or its template",
			}))
		})
	})
}

func describeValue(x *float64) string {
	if x == nil {
		return "unknown"
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.3f", *x), "0"), ".")
}

func newWatchAdd() *cobra.Command {
	var name string
	cmd := settingWatch(&cobra.Command{
		Use:   "add METRIC above|at-least|below|at-most THRESHOLD",
		Short: "Add a watch; it holds for a Yes",
		Example: `  cellward watch add parked-asks above 100 --for 1m --name backlog
  cellward watch add world:epidemic/infected above 500`,
		Args: command.Takes("a metric", "a comparison", "a threshold"),
	}, func(args []string) *cellwardv1.SetWatchRequest {
		return &cellwardv1.SetWatchRequest{Name: name, Metric: args[0], Comparison: args[1]}
	})
	cmd.Flags().StringVar(&name, "name", "", "its name; by default, the metric's")
	return cmd
}

func newWatchSet() *cobra.Command {
	return settingWatch(&cobra.Command{
		Use: "set NAME THRESHOLD", Short: "Change a watch's threshold; it holds for a Yes",
		Example: "  cellward watch set trust 0.9",
		Args:    command.Takes("a watch's name", "a threshold"),
	}, func(args []string) *cellwardv1.SetWatchRequest { return &cellwardv1.SetWatchRequest{Name: args[0]} })
}

// settingWatch completes a command whose last argument is a threshold.
func settingWatch(cmd *cobra.Command, request func(args []string) *cellwardv1.SetWatchRequest) *cobra.Command {
	grace := cmd.Flags().Duration("for", 0, "how long the comparison must hold before the watch is red")
	return holding(cmd, func(ctx context.Context, s Session, args []string) (_ *cellwardv1.Hold, err error) {
		req := request(args)
		if req.Threshold, err = readThreshold(args[len(args)-1]); err != nil {
			return nil, err
		}
		if cmd.Flags().Changed("for") {
			req.Grace = durationpb.New(*grace)
		}
		return s.SetWatch(ctx, req)
	})
}

func readThreshold(text string) (*float64, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if percent {
		digits += "e-2"
	}
	x, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return nil, command.Usagef("the threshold %q is not a number, such as 100, 0.9 or 90%%", text)
	}
	return &x, nil
}
