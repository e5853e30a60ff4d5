package worldcmd

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
)

func newContract() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "contract",
		Short: "List the operations, checks, modules and limits that a template has",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			contract := world.Kernel{}.Contract()
			if asJSON {
				return printJSON(cmd.OutOrStdout(), contract)
			}
			var b strings.Builder
			fmt.Fprintf(&b, "contract_version: %s\n", contract.Version)
			for _, kind := range slices.Sorted(maps.Keys(contract.Names)) {
				fmt.Fprintf(&b, "\n%s:\n  %s\n", kind, cmp.Or(strings.Join(contract.Names[kind], " "), "(none built in)"))
			}
			b.WriteString("\nlimits:\n")
			for _, name := range slices.Sorted(maps.Keys(contract.Limits)) {
				fmt.Fprintf(&b, "  %-17s %d\n", name, contract.Limits[name])
			}
			_, err := io.WriteString(cmd.OutOrStdout(), b.String())
			return err
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
