package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewApply returns `cellward apply`.
func NewApply() *cobra.Command {
	var (
		file string
		req  cellwardv1.ApplyManifestRequest
	)
	cmd := &cobra.Command{
		Use:   "apply -f FILE",
		Short: "Bring the cell to a manifest",
		Long: "Show what would bring the cell to a manifest, and file all of that as one hold, " +
			"which needs all that each change would need alone.",
		Example: "  cellward apply -f manifest.yaml --dry-run\n  cellward apply -f manifest.yaml --yes",
	}
	flags := newYesFlags(cmd)
	f := cmd.Flags()
	f.StringVarP(&file, "file", "f", "", "the manifest, in YAML or JSON; - is standard input")
	f.BoolVar(&req.Prune, "prune", false, "take away what the manifest leaves out")
	f.BoolVar(&req.DryRun, "dry-run", false, "show the changes, and file nothing")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case file == "":
			return command.Usagef("apply needs -f and a manifest, as in `cellward apply -f manifest.yaml`")
		case req.DryRun && flags.yes:
			return command.Usagef("--dry-run files no hold, so it does not go with --yes")
		}
		return command.Takes()(cmd, args)
	}
	return withSession(cmd, func(ctx context.Context, s Session, _ []string) (err error) {
		name, from := "standard input", cmd.InOrStdin()
		if file != "-" {
			opened, err := os.Open(file)
			if err != nil {
				return fmt.Errorf("read the manifest: %w", err)
			}
			defer opened.Close()
			name, from = file, opened
		}
		_, req.Manifest, err = command.ReadManifest(name, from)
		if err != nil {
			return err
		}
		err = s.apply(ctx, &req, flags)
		if fault := status.Convert(err).Message(); command.FaultLine.MatchString(fault) {
			return command.FaultsIn(name, fault)
		}
		return err
	})
}

func (s Session) apply(ctx context.Context, req *cellwardv1.ApplyManifestRequest, flags *yesFlags) error {
	res, err := s.ApplyManifest(ctx, req)
	if err != nil {
		return err
	}
	var refusal error
	if res.Hold != nil {
		res.Hold, refusal = flags.give(ctx, s, res.Hold)
	}
	if err := s.Result(res, func(w io.Writer) {
		for _, warning := range res.Warnings {
			fmt.Fprintf(w, "%-13s  %s\n", "warning", terminal.OneLine(warning))
		}
		if len(res.Changes) == 0 {
			fmt.Fprintln(w, "The cell is as the manifest says already.")
			return
		}
		for _, c := range res.Changes {
			fmt.Fprintf(w, "%-13s  %s\n", terminal.OneLine(c.Class), verbatim(c.Words))
		}
		fmt.Fprintln(w)
		if res.Replay != nil {
			printReplay(w, res.Replay)
		}
		switch {
		case req.DryRun:
			fmt.Fprintln(w, "This was a dry run, so nothing is filed.")
		case res.Hold == nil:
			fmt.Fprintln(w, "The manifest is applied. Its changes are routine, and needed no Yes.")
		default:
			s.printHoldAndOutcome(ctx, w, res.Hold)
		}
	}); err != nil {
		return err
	}
	return refusal
}
