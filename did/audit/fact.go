// Package audit is the part of a cell's record that a stranger can check: the
// leaf of a fact, the signed checkpoint, and the export that carries both. It
// needs no cell. docs/record.md gives the format.
package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/did/token"
)

// A Fact is one change to a cell, as the record holds it.
type Fact struct {
	Seq     uint64
	Kind    string
	At      string // as Time writes it
	Scope   string
	Chain   []string
	Marker  string
	Ref     string
	Subject []byte // canonical JSON

	// Attached has the texts that the subject commits to, but for any that were erased.
	Attached map[string]Text
}

// Time returns t as the record writes it. The width is fixed, so that the text
// sorts as the times do.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000000Z") }

// Leaf returns the bytes that stand for f in the Merkle log.
func (f Fact) Leaf() ([]byte, error) {
	sum := sha256.Sum256(f.Subject)
	object := f.object()
	object["subject_sha256"] = hex.EncodeToString(sum[:])
	return canon.Marshal(object)
}

// object returns the fields that a leaf and a line of an export share.
func (f Fact) object() map[string]any {
	return map[string]any{
		"seq": f.Seq, "kind": f.Kind, "at": f.At, "scope": f.Scope, "chain": f.Chain, "marker": f.Marker, "ref": f.Ref,
	}
}

// A Selection says which facts an export has. An empty field rules out nothing.
type Selection struct {
	Scope token.Scope `json:"scope"` // at or below this level
	Since string      `json:"since"` // at or after this Time
	Until string      `json:"until"` // before this Time
	// Pruned is how many facts the cell has deleted for their age, whatever their scope and time.
	Pruned uint64 `json:"pruned"`
}

// Whole reports whether s is the whole record.
func (s Selection) Whole() bool { return s == Selection{} }

// Has reports whether s selects f.
func (s Selection) Has(f Fact) bool {
	return (s.Scope == "" || s.Scope.Contains(token.Scope(f.Scope))) &&
		f.At >= s.Since && (s.Until == "" || f.At < s.Until)
}
