package cli

import (
	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// NewRestore returns `cellward restore`.
func NewRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE --dir DIR --secret-file FILE",
		Short: "Rebuild a cell of one node from a backup",
		Long: `Rebuild a cell of one node in an empty directory. The cell keeps its DID. Its epoch
rises, so peers fence off the old copy, every seat ends, and everyone but the owner is
suspended. The node takes its name and addresses from the next serve, which writes a
new DIR/owner.seat.`,
		Args: command.Takes("a backup file"),
	}
	return rebuilds(cmd, func(dir, secretFile string, args []string) (string, error) {
		return cell.Restore(args[0], dir, secretFile)
	})
}

// rebuilds gives a command the flags and the last words of restore and recover.
func rebuilds(
	cmd *cobra.Command, rebuild func(dir, secretFile string, args []string) (cell string, err error),
) *cobra.Command {
	var dir, secretFile string
	out := command.NewPrinter(cmd)
	cmd.Flags().StringVar(&dir, "dir", "", "the node's data directory")
	cmd.Flags().StringVar(&secretFile, "secret-file", "", "the cell's secret (default DIR/"+cell.SecretFile+")")
	_ = cmd.MarkFlagRequired("dir")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name, err := rebuild(dir, secretFile, args)
		if err != nil {
			return err
		}
		serve := []string{"serve", "--dir", dir}
		if secretFile != "" {
			serve = append(serve, "--secret-file", secretFile)
		}
		return out.Say(map[string]string{"cell": name, "dir": dir},
			"Cell %s is rebuilt in %s as one node. Start it with `%s`, and the addresses that it is to have; "+
				"then join new nodes to it from empty directories.\n"+
				"Everyone but the owner is suspended until you reinstate them, as `cellward person reinstate --help` says.",
			name, dir, terminal.Pasteable(serve...))
	}
	return cmd
}
