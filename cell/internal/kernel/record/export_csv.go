package record

import (
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/sheet"
)

var columns = []string{
	"seq", "at", "kind", "scope", "who", "asked_by", "confirmed_by", "act", "class", "words", "arguments", "digest",
	"ref", "marker", "chain", "subject", "result",
}

// A csvExport writes an export for people.
type csvExport struct{ sheet.Writer }

func newCSVExport(to io.Writer) (csvExport, error) {
	w, err := sheet.NewWriter(to, columns...)
	return csvExport{w}, err
}

func (s csvExport) Add(f audit.Fact, _ tlog.HashReader) error {
	var subject map[string]json.RawMessage
	if err := json.Unmarshal(f.Subject, &subject); err != nil {
		return err
	}
	field := func(name string) string { return cmp.Or(f.Attached[name].Text, plain(subject[name])) }
	who, askedBy := "", field("asked_by")
	if len(f.Chain) > 0 {
		who = f.Chain[len(f.Chain)-1]
	}
	if f.Kind == "ask.asked" {
		askedBy = who
	}
	row := []string{
		strconv.FormatUint(f.Seq, 10), f.At, f.Kind, f.Scope, who, askedBy, field("confirmed_by"),
		cmp.Or(field("act"), field("tool")), field("class"), field("words"), field("arguments"), field("digest"),
		f.Ref, f.Marker, strings.Join(f.Chain, " > "), string(f.Subject), field("result"),
	}
	return s.Write(row...)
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
