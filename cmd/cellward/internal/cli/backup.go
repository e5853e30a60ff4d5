package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/did/atomicfile"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewBackup returns `cellward backup`.
func NewBackup() *cobra.Command {
	return withSession(&cobra.Command{
		Use:   "backup FILE",
		Short: "Write the whole cell to one file, while it runs",
		Long: `Write the whole cell, as of one instant, to a file, which appears only once it is
whole; - is standard output. Keys in it are sealed, so a restore needs the cell's secret too. Asks and notes are not.`,
		Args: command.Takes("a file to write"),
	}, func(ctx context.Context, s Session, args []string) error {
		stream, err := s.Backup(ctx, &cellwardv1.BackupRequest{})
		if err != nil {
			return err
		}
		backup := &chunkReader[*cellwardv1.BackupResponse]{receive: stream.Recv}
		copyTo := func(w io.Writer) error { return cell.CheckBackup(io.TeeReader(backup, w)) }
		if args[0] == "-" {
			err = copyTo(s.Cmd.OutOrStdout())
		} else {
			err = atomicfile.Write(args[0], atomicfile.Private, copyTo)
		}
		if backup.err != nil && !errors.Is(backup.err, io.EOF) {
			err = backup.err
		}
		if err != nil {
			return fmt.Errorf("the backup failed: %w", err)
		} else if args[0] == "-" {
			return nil
		}
		return s.Say(map[string]any{"file": args[0], "bytes": backup.size},
			"Wrote %s, %d bytes. A restore needs it and the cell's secret.", args[0], backup.size)
	})
}
