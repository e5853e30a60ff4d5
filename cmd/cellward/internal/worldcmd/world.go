// Package worldcmd is the `cellward world` command tree.
package worldcmd

import (
	"fmt"

	"github.com/spf13/cobra"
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
				return usagef("unknown command %q; see %s --help", args[0], cmd.CommandPath())
			}
			return usagef("world needs one of run, lint, smoke, replay, pack, contract, start, ls, show, play, export")
		},
	}
	cmd.AddCommand(newRun(), newLint(), newSmoke(), newReplay(), newPack(), newContract())
	return cmd
}

// usageError is a mistake on the command line, for which the exit status is 2.
type usageError string

func (e usageError) Error() string { return string(e) }
func (usageError) Usage() bool     { return true }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }
