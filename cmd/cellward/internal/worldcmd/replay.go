package worldcmd

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

func newReplay() *cobra.Command {
	var (
		template string
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:   "replay RECORDING",
		Short: "Play a recorded run again and name the first step that differs",
		Long: `Replay feeds in the decisions that "world run --record" saved, and checks the
events of each step and the final state against the recording.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			recording, err := readFile(args[0])
			if err != nil {
				return err
			}
			k := world.Kernel{ForgetEvents: !asJSON, Edition: world.EditionOf(recording)}
			var t *world.Template
			if template != "" {
				if t, err = compile(cmd, k, template); err != nil {
					return err
				}
			}
			w, err := k.Replay(cmd.Context(), recording, t)
			out := cmd.OutOrStdout()
			if divergence, ok := errors.AsType[*world.Divergence](err); ok && asJSON {
				return errors.Join(err, printJSON(out, map[string]any{"differs": divergence}))
			}
			if err != nil {
				return err
			}
			if asJSON {
				return printResult(out, w)
			}
			hash, err := w.Hash()
			if err == nil {
				_, err = io.WriteString(out,
					terminal.Printable(w.Summary())+"The run matches its recording. State hash: "+hash+"\n")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&template, "template", "", "replay against this `FILE` in place of the recorded template")
	addJSONFlag(cmd, &asJSON)
	return cmd
}
