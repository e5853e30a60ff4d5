package worldcmd

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
)

func newPack() *cobra.Command {
	var (
		output string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "pack FILE",
		Short: "Check a template or a folder, and write it as one .simworld zip",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			if output == "" {
				output = strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)) + ".simworld"
			}
			if err := refuseOverwrite(output, source, filepath.Join(source, "template.json")); err != nil {
				return err
			}
			var archive bytes.Buffer
			if err := (world.Kernel{}).Pack(&archive, args[0]); err != nil {
				return inFile(args[0], err)
			}
			if err := writeFile(output, archive.Bytes()); err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), map[string]any{"path": output, "bytes": archive.Len()})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s (%d bytes).\n", output, archive.Len())
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "",
		"the `file` to write (default: FILE's name with .simworld, in this folder)")
	addJSONFlag(cmd, &asJSON)
	return cmd
}
