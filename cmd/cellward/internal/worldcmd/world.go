// Package worldcmd is the `cellward world` command tree.
package worldcmd

import (
	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
)

// New returns the `world` command with its subcommands.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "world",
		Short: "Run, check and package simulated worlds",
		Long: `A world is a JSON template of entities, actions and rules. The same template,
seed and decisions always give the same run. Only start, ls, show, play and
export need a cell.

Wherever a command takes FILE, it may be a template, a pack's folder or a
.simworld zip.`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return command.Usagef("unknown command %q; see %s --help", args[0], cmd.CommandPath())
			}
			return command.Usagef("world needs one of run, lint, smoke, replay, pack, contract, start, ls, show, play, export")
		},
	}
	cmd.AddCommand(newRun(), newLint(), newSmoke(), newReplay(), newPack(), newContract())
	return cmd
}
