package worldcmd

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

func newSmoke() *cobra.Command {
	var (
		strategy string
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:   "smoke FILE",
		Short: "Try a template for 20 rounds and report crashes and unused actions",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains([]string{"random", "first", "round_robin"}, strategy) {
				return command.Usagef("unknown strategy %q; use random, first or round_robin", strategy)
			}
			var k world.Kernel
			t, err := compile(cmd, k, args[0])
			if err != nil {
				return err
			}
			report, err := k.Smoke(cmd.Context(), t, strategy)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), report)
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), terminal.Printable(describeSmoke(t, report)))
			}
			if report.Crash != "" {
				return fmt.Errorf("stopped in round %d: %s", report.Rounds, report.Crash)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&strategy, "strategy", "random", "how agents choose: random, first or round_robin")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func describeSmoke(t *world.Template, r *world.SmokeReport) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s with strategy %s", t.Name(), plural(r.Rounds, "round"), r.Strategy)
	if r.TerminatedBy != "" {
		fmt.Fprintf(&b, ", ended by %s", r.TerminatedBy)
	}
	fmt.Fprintf(&b, "; %.0f%% of its actions resolved.\n", 100*r.Coverage)
	section := func(title string, counts map[string]int) {
		if len(counts) > 0 {
			fmt.Fprintln(&b, title)
		}
		for _, key := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&b, "%6d  %s\n", counts[key], key)
		}
	}
	section("Actions resolved:", r.Actions)
	section("Decisions refused:", r.Refused)
	section("Effects dropped:", r.Dropped)
	return b.String()
}
