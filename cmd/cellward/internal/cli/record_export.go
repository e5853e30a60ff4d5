package cli

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/did/atomicfile"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newRecordExport() *cobra.Command {
	var file, since, until string
	req := &cellwardv1.ExportRecordRequest{}
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the record, or a scope or period of it, for an auditor",
		Long: `Write the facts that the seat may see, as of one instant. JSON Lines is signed, and
"cellward record verify" checks it. CSV is for a spreadsheet, and is not signed.

A time is 2030-01-31T09:00:00Z; or 2030-01-31 09:00 or 2030-01-31 (its first moment) in
your own time zone; or how long ago, such as 90m, 24h or 7d.`,
		Args: command.Takes(),
		PreRunE: func(*cobra.Command, []string) (err error) {
			if req.Format, err = exportFormat(req.Format, file); err != nil {
				return err
			}
			now := time.Now()
			if req.Since, err = parseMoment("--since", since, now); err != nil {
				return err
			}
			req.Until, err = parseMoment("--until", until, now)
			return err
		},
	}
	f := cmd.Flags()
	f.StringVarP(&file, "output", "o", "-", "the file to write, which appears only once it is whole; - is standard output")
	f.StringVar(&req.Format, "format", "", "jsonl or csv (default jsonl, or csv for a file named *.csv)")
	f.StringVar(&req.Scope, "scope", "", "only facts at or below this level, such as f:ops")
	f.StringVar(&since, "since", "", "only facts at or after this time")
	f.StringVar(&until, "until", "", "only facts before this time")
	return withSession(cmd, func(ctx context.Context, s Session, _ []string) error {
		return exportRecord(ctx, s, req, file)
	})
}

func exportFormat(given, file string) (string, error) {
	switch format := strings.ToLower(given); {
	case format == "jsonl", format == "csv":
		return format, nil
	case format != "":
		return "", fmt.Errorf("--format is jsonl or csv, not %q", given)
	case strings.EqualFold(filepath.Ext(file), ".csv"):
		return "csv", nil
	}
	return "jsonl", nil
}

// parseMoment reads a time as people give one. It has now's zone unless it names another.
func parseMoment(flag, text string, now time.Time) (*timestamppb.Timestamp, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	} {
		t, err := time.ParseInLocation(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1)), now.Location())
		if err == nil {
			return timestamppb.New(t), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return timestamppb.New(now.Add(-ago)), nil
	}
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return timestamppb.New(now.AddDate(0, 0, -int(days))), nil
		}
	}
	return nil, fmt.Errorf("%s %q is not a time: write 2030-01-31, 2030-01-31T09:00:00Z, or how long ago, "+
		"such as 24h or 7d", flag, text)
}

func exportRecord(ctx context.Context, s Session, req *cellwardv1.ExportRecordRequest, file string) error {
	stream, err := s.ExportRecord(ctx, req)
	if err != nil {
		return err
	}
	arriving, check := &chunkReader[*cellwardv1.ExportRecordResponse]{receive: stream.Recv}, checkLines
	if req.Format == "csv" {
		check = checkRows
	}
	var facts uint64
	var words string
	copyTo := func(w io.Writer) (err error) {
		facts, words, err = check(io.TeeReader(arriving, w))
		return err
	}
	if file == "-" {
		err = copyTo(s.Cmd.OutOrStdout())
	} else {
		err = atomicfile.Write(file, atomicfile.Private, copyTo)
	}
	if arriving.err != nil && !errors.Is(arriving.err, io.EOF) {
		err = arriving.err
	}
	if err != nil {
		return fmt.Errorf("the export failed: %w", err)
	} else if file == "-" {
		return nil
	}
	return s.Say(map[string]any{"file": file, "format": req.Format, "facts": facts, "bytes": arriving.size},
		"Wrote %s: %s.", file, words)
}

// checkLines and checkRows read an export to its end, and say what it holds.
func checkLines(r io.Reader) (facts uint64, words string, err error) {
	report, err := audit.Verify(r, "")
	return report.Facts, describeExport(report), err
}

func checkRows(r io.Reader) (facts uint64, words string, err error) {
	rows := csv.NewReader(r)
	if _, err := rows.Read(); err != nil {
		return 0, "", err
	}
	for ; ; facts++ {
		if _, err := rows.Read(); errors.Is(err, io.EOF) {
			return facts, countFacts(facts) + " as CSV, which is not signed", nil
		} else if err != nil {
			return 0, "", err
		}
	}
}
