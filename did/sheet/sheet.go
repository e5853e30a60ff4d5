// Package sheet writes CSV that a spreadsheet takes as text, whatever is in it.
package sheet

import (
	"encoding/csv"
	"io"
	"strings"
	"unicode"
)

// cellBytes keeps a cell within Excel's 32,767 characters.
const cellBytes = 32_000

// A Writer writes rows.
type Writer struct{ rows *csv.Writer }

// NewWriter begins a file with the names of its columns.
func NewWriter(to io.Writer, columns ...string) (Writer, error) {
	w := Writer{csv.NewWriter(to)}
	if _, err := io.WriteString(to, "\ufeff"); err != nil { // or Excel does not read it as UTF-8
		return w, err
	}
	return w, w.rows.Write(columns)
}

// Write adds a row.
func (w Writer) Write(cells ...string) error {
	row := make([]string, len(cells))
	for i, text := range cells {
		row[i] = inert(text)
	}
	return w.rows.Write(row)
}

// Close writes what is buffered.
func (w Writer) Close() error {
	w.rows.Flush()
	return w.rows.Error()
}

// inert returns text that a spreadsheet takes as text, and as one cell. It puts
// an apostrophe before a formula's sign wherever a cell may start: a spreadsheet
// that is set to split at semicolons or tabs does not heed our quotes.
func inert(text string) string {
	var out strings.Builder
	starts := true // nothing that shows has come since a cell may have started
	for _, r := range text {
		if starts && strings.ContainsRune("=+-@＝＋－＠", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		starts = strings.ContainsRune(";\t\r\n", r) || starts && (r == '"' || unicode.In(r, unicode.Z, unicode.C))
	}
	text = out.String()
	if len(text) > cellBytes {
		text = strings.ToValidUTF8(text[:cellBytes], "") + "… (cut; the JSON Lines export has it all)"
	}
	return text
}
