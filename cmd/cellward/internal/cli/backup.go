package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/did/atomicfile"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewBackup returns `cellward backup`.
func NewBackup() *cobra.Command {
	cmd := withSession(&cobra.Command{
		Use:   "backup FILE",
		Short: "Write the whole cell to one file, while it runs",
		Long: `Write the whole cell, as of one instant, to a file, which appears only once it is
whole; - is standard output. It is encrypted under the cell's secret, which a restore needs too.`,
		Args: command.Takes("a file to write"),
	}, func(ctx context.Context, s Session, args []string) error {
		stream, err := s.Backup(ctx, &cellwardv1.BackupRequest{})
		if err != nil {
			return err
		}
		backup := &chunkReader[*cellwardv1.BackupResponse]{receive: stream.Recv}
		copyTo := func(w io.Writer) error {
			_, err := io.Copy(w, backup)
			return err
		}
		if args[0] == "-" {
			err = copyTo(s.Cmd.OutOrStdout())
		} else {
			err = atomicfile.Write(args[0], atomicfile.Private, copyTo)
		}
		if err != nil {
			return fmt.Errorf("the backup failed: %w", err)
		} else if args[0] == "-" {
			return nil
		}
		return s.Say(map[string]any{"file": args[0], "bytes": backup.size},
			"Wrote %s, %d bytes. A restore needs it and the cell's secret.", args[0], backup.size)
	})
	cmd.AddCommand(newBackupVerify())
	return cmd
}

func newBackupVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE --secret-file FILE",
		Short: "Check that a backup is whole and that a secret opens it, without restoring it",
		Args:  command.Takes("a backup file"),
	}
	out := command.NewPrinter(cmd)
	secretFile := cmd.Flags().String("secret-file", "", "the cell's secret when the backup was taken")
	_ = cmd.MarkFlagRequired("secret-file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		secret, err := cell.ReadSecret(*secretFile)
		if err != nil {
			return err
		}
		from := cmd.InOrStdin()
		if args[0] != "-" {
			f, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer f.Close()
			from = f
		}
		report, err := cell.VerifyBackup(from, secret, func(_, _ []byte) {})
		if err != nil {
			return fmt.Errorf("%s does not verify: %w", args[0], err)
		}
		state := "It is encrypted."
		if !report.Encrypted {
			state = "It is not encrypted, since the first release took it."
		}
		return out.Say(report, "Verified: a whole backup of cell %s (%s) in epoch %d, with %d rows. %s",
			report.Cell, report.DID, report.Epoch, report.Rows, state)
	}
	return cmd
}
