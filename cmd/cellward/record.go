package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/did/audit"
)

func newRecord() *cobra.Command {
	return newGroup("record", "Export the signed record, and verify an export", newRecordExport(), newRecordVerify())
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
