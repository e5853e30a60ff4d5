package record

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did/audit"
)

// cellBytes keeps a cell within Excel's 32,767 characters.
const cellBytes = 32_000

var columns = []string{
	"seq", "at", "kind", "scope", "who", "asked_by", "confirmed_by", "act", "class", "words", "arguments", "digest",
	"ref", "marker", "chain", "subject",
}

// A sheet writes an export as CSV, for people.
type sheet struct{ rows *csv.Writer }

func newSheet(to io.Writer) (sheet, error) {
	s := sheet{csv.NewWriter(to)}
	if _, err := io.WriteString(to, "\ufeff"); err != nil { // or Excel does not read it as UTF-8
		return s, err
	}
	return s, s.rows.Write(columns)
}

func (s sheet) Add(f audit.Fact, _ tlog.HashReader) error {
	var subject map[string]json.RawMessage
	if err := json.Unmarshal(f.Subject, &subject); err != nil {
		return err
	}
	field := func(name string) string { return plain(subject[name]) }
	who, askedBy := "", field("asked_by")
	if len(f.Chain) > 0 {
		who = f.Chain[len(f.Chain)-1]
	}
	if f.Kind == "ask.asked" {
		askedBy = who
	}
	row := []string{
		strconv.FormatUint(f.Seq, 10), f.At, f.Kind, f.Scope, who, askedBy, field("confirmed_by"),
		field("act"), field("class"), field("words"), field("arguments"), field("digest"),
		f.Ref, f.Marker, strings.Join(f.Chain, " > "), string(f.Subject),
	}
	for i := range row {
		row[i] = inert(row[i])
	}
	return s.rows.Write(row)
}

func (s sheet) Close() error {
	s.rows.Flush()
	return s.rows.Error()
}

// plain returns a JSON string or list of strings as text, and anything else as it is.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var list []string
	if json.Unmarshal(value, &list) == nil {
		return strings.Join(list, ", ")
	}
	return string(value)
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
