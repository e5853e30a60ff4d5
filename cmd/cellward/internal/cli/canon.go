package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/did/canon"
)

// NewCanon returns `cellward canon`.
func NewCanon() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "canon",
		Short: "Turn JSON on standard input into canonical bytes",
		Args:  command.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := io.ReadAll(cmd.InOrStdin())
			if err != nil {
				return fmt.Errorf("read standard input: %w", err)
			}
			b, err := canon.FromJSON(text)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(b)
			}
			return err
		},
	}
	cmd.Flags().Bool("json", false, "changes nothing: canonical bytes are JSON")
	return cmd
}
