package cli

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
)

// NewRecord returns `cellward record`.
func NewRecord() *cobra.Command {
	return command.NewGroup("record", "Export the signed record, and verify an export",
		newRecordExport(), newRecordVerify())
}

func countFacts(n uint64) string {
	if n == 1 {
		return "1 fact"
	}
	return fmt.Sprint(n, " facts")
}

// describeExport says what a verified export holds.
func describeExport(r audit.Report) string {
	s := r.Selection
	if s.Whole() {
		return fmt.Sprintf("the whole record of cell %s, %s", r.Cell, countFacts(r.Facts))
	}
	words := fmt.Sprintf("%d of the %s of cell %s, those", r.Facts, countFacts(r.Checkpoint.Size), r.Cell)
	for _, part := range [][2]string{{" within ", string(s.Scope)}, {" from ", s.Since}, {" before ", s.Until}} {
		if part[1] != "" {
			words += part[0] + strings.Replace(part[1], ".000000000Z", "Z", 1)
		}
	}
	return words
}

func newRecordVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check an export, with no cell",
		Long: `Check every byte of a JSON Lines export, and name the first fact that is wrong; - is
standard input. Give --did, or compare the key that is printed: anyone can sign a file with a key of their own.
With --witness, a peer must have cosigned all of it, which shows that not even the cell's owner rewrote it.`,
		Args: command.Takes("a file to check"),
	}
	out := command.NewPrinter(cmd)
	given := cmd.Flags().String("did", "", "the cell's DID, which must have signed the file, or named the key that did")
	named := cmd.Flags().StringArray("witness", nil, "a peer's DID, which must have cosigned every fact; may be repeated")
	allowLoss := cmd.Flags().Bool("allow-loss", false,
		"with --witness, pass a record that has lost facts which a witness saw, as a restore from a backup does")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		witnesses, err := parseWitnesses(*named)
		if err != nil {
			return err
		}
		var signer did.DID
		if cmd.Flags().Changed("did") { // an unset variable in a script must not turn the check off
			if signer, err = did.Parse(*given); err != nil {
				return command.Usagef("--did: %w", err)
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
		for _, witness := range witnesses {
			err = cmp.Or(err, report.Require(witness, *allowLoss))
		}
		if fault, ok := errors.AsType[*audit.Fault](err); ok {
			shown := map[string]any{"ok": false, "line": fault.Line, "fact": fault.Fact, "error": fault.Cause}
			return cmp.Or(out.Result(shown, func(io.Writer) {}), fmt.Errorf("%s does not verify: %w", name, fault))
		} else if err != nil {
			return err
		}
		return printReport(out, report, signer, witnesses)
	}
	return cmd
}

func parseWitnesses(texts []string) (witnesses []did.DID, err error) {
	for _, text := range texts {
		witness, err := did.Parse(text)
		if err != nil {
			return nil, command.Usagef("--witness: %w", err)
		}
		witnesses = append(witnesses, witness)
	}
	return witnesses, nil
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

func printReport(out *command.Printer, r audit.Report, given did.DID, required []did.DID) error {
	c, s := r.Checkpoint, r.Selection
	witnessed := []map[string]any{}
	for _, w := range r.Witnessed {
		witnessed = append(witnessed, map[string]any{
			"witness": w.By, "time": w.At.Unix(), "size": w.Size, "lost_epoch": w.Lost.Epoch, "lost_size": w.Lost.Size,
		})
	}
	return out.Result(map[string]any{
		"ok": true, "cell": r.Cell, "did": r.DID, "did_checked": given != "", "at": r.At, "facts": r.Facts,
		"epoch": c.Epoch, "size": c.Size, "root": hex.EncodeToString(c.Root[:]),
		"scope": s.Scope, "since": s.Since, "until": s.Until, "erased": r.Erased, "witnessed": witnessed,
		"pruned": s.Pruned, "signed": signersOf(r),
	}, func(w io.Writer) {
		fmt.Fprintf(w, "Verified: %s.\nExported at %s, in epoch %d.\n",
			terminal.OneLine(describeExport(r)), terminal.OneLine(r.At), c.Epoch)
		printSigners(w, r)
		if r.Erased > 0 {
			fmt.Fprintf(w, "It lacks %d of the texts that its facts commit to.\n", r.Erased)
		}
		if s.Pruned > 0 {
			fmt.Fprintf(w, "The cell says that it has pruned %s for their age.\n", countFacts(s.Pruned))
		}
		switch given {
		case r.DID:
			fmt.Fprintf(w, "Signed by %s, the key that you gave.\n", r.DID)
		case "":
			fmt.Fprintf(w, "Signed by %s.\nThat key comes from the file itself. Compare it with the cell's DID, "+
				"from `cellward status` or someone you trust, or give that as --did.\n", r.DID)
		default:
			fmt.Fprintf(w, "Signed by %s, which has succeeded the key that you gave.\n", r.DID)
		}
		for _, seen := range r.Witnessed {
			printWitnessed(w, seen, slices.Contains(required, seen.By))
		}
	})
}

func printWitnessed(w io.Writer, seen audit.Witnessed, required bool) {
	whose := "which the file itself names"
	if required {
		whose = "the witness that you gave"
	}
	fmt.Fprintf(w, "Cosigned up to fact %d at %s by %s, %s.\n",
		seen.Size, seen.At.UTC().Format(time.RFC3339), seen.By, whose)
	if seen.Lost.Size > 0 {
		fmt.Fprintf(w, "It saw %s in epoch %d, and this record does not begin with them.\n",
			countFacts(seen.Lost.Size), seen.Lost.Epoch)
	}
}
