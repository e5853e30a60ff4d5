package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
)

func newRecordVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check an export, with no cell",
		Long: `Check every byte of a JSON Lines export, and name the first fact that is wrong; - is
standard input. Give --did, or compare the key that is printed: anyone can sign a file with a key of their own.`,
		Args: takes("a file to check"),
	}
	out := newPrinter(cmd)
	given := cmd.Flags().String("did", "", "the cell's DID, which must have signed the file")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var signer did.DID
		if cmd.Flags().Changed("did") { // an unset variable in a script must not turn the check off
			if signer, err = did.Parse(*given); err != nil {
				return usagef("--did: %w", err)
			}
		}
		name, from := "standard input", cmd.InOrStdin()
		if args[0] != "-" {
			f, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer f.Close()
			name, from = args[0], f
		}
		report, err := verifyExport(cmd.Context(), from, signer)
		if fault, ok := errors.AsType[*audit.Fault](err); ok {
			shown := map[string]any{"ok": false, "line": fault.Line, "fact": fault.Fact, "error": fault.Cause}
			return cmp.Or(out.result(shown, func(io.Writer) {}), fmt.Errorf("%s does not verify: %w", name, fault))
		} else if err != nil {
			return err
		}
		return printReport(out, report, signer != "")
	}
	return cmd
}

// verifyExport returns when ctx ends, even if a read is blocked.
func verifyExport(ctx context.Context, from io.Reader, signer did.DID) (audit.Report, error) {
	var report audit.Report
	done := make(chan error, 1)
	go func() {
		var err error
		report, err = audit.Verify(from, signer)
		done <- err
	}()
	select {
	case err := <-done:
		return report, err
	case <-ctx.Done():
		return audit.Report{}, errors.New("interrupted")
	}
}

func printReport(out *printer, r audit.Report, didChecked bool) error {
	c, s := r.Checkpoint, r.Selection
	return out.result(map[string]any{
		"ok": true, "cell": r.Cell, "did": r.DID, "did_checked": didChecked, "at": r.At, "facts": r.Facts,
		"epoch": c.Epoch, "size": c.Size, "root": hex.EncodeToString(c.Root[:]), "scope": s.Scope, "since": s.Since, "until": s.Until,
	}, func(w io.Writer) {
		fmt.Fprintf(w, "Verified: %s.\nExported at %s, in epoch %d.\n", oneLine(describeExport(r)), oneLine(r.At), c.Epoch)
		if didChecked {
			fmt.Fprintf(w, "Signed by %s, the key that you gave.\n", r.DID)
		} else {
			fmt.Fprintf(w, "Signed by %s.\nThat key comes from the file itself. Compare it with the cell's DID, from `cellward status` or someone you trust, or give that as --did.\n", r.DID)
		}
	})
}
