// Package record keeps a cell's facts as an RFC 6962 Merkle log, and the
// markers that they wear.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/raftstore"
)

var (
	entries    = raftstore.NewSeries("fact", func(e *Entry) raftstore.Key { return raftstore.Num(e.Seq) })
	treeHashes = raftstore.NewSeries("fact.hash", func(h *Hashes) raftstore.Key { return raftstore.Num(h.Seq) })
	size       = raftstore.NewCounter("fact#")
)

// A Fact is one change to a cell.
type Fact struct {
	Kind   string
	Scope  string
	Chain  []string // who
	Marker string   // why
	Ref    string   // what it is about, as "asks/ID"

	// Subject says what happened. People's words go in only as a Hash, or as the commitment
	// that Attach gave, so that they can be erased and the record still hold.
	Subject Subject
}

// A Subject is a JSON object, of the values that package canon takes.
type Subject = map[string]any

// Hash returns the SHA-256 of text, in hex.
func Hash[T string | []byte](text T) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Append adds a fact to the record. Its kind must be one of FactKinds.
func Append(tx *raftstore.Tx, f Fact) error {
	if !listed[f.Kind] {
		return fmt.Errorf("append %q: no such kind of fact is in record.FactKinds", f.Kind)
	}
	subject, err := canon.Marshal(f.Subject)
	if err != nil {
		return fmt.Errorf("append %s: %w", f.Kind, err)
	}
	e := &Entry{
		Seq: size.Add(tx, "", 1), Kind: f.Kind, At: tx.Now().UnixNano(),
		Scope: f.Scope, Chain: f.Chain, Marker: f.Marker, Ref: f.Ref, Subject: subject,
	}
	leaf, err := e.leaf()
	if err != nil {
		return fmt.Errorf("append %s: %w", f.Kind, err)
	}
	hashes, err := hashesFor(tx, e.Seq, leaf)
	if err != nil {
		return fmt.Errorf("append %s: %w", f.Kind, err)
	}
	if tx.Format() < ApartFormat {
		e.Hashes = hashes
	} else {
		treeHashes.Put(tx, &Hashes{Seq: e.Seq, Hashes: hashes})
	}
	entries.Put(tx, e)
	return nil
}

// AppendOwn records what the cell did or noticed by itself.
func AppendOwn(tx *raftstore.Tx, cell *identity.Cell, kind, ref string, subject Subject) error {
	return OwnCause(cell).Append(tx, kind, ref, subject)
}

// OwnCause returns the cause of what the cell does or notices by itself.
func OwnCause(cell *identity.Cell) Cause {
	return Cause{Scope: string(cell.Scope), Chain: cell.Chain(), Marker: upkeepMarker}
}

// A Cause is where, by whom and why something is done. Its facts share these.
type Cause struct {
	Scope  string
	Chain  []string
	Marker string
	// Initiators pass to whatever this sets up to run later.
	Initiators []string
}

// Append records a fact of this cause.
func (c Cause) Append(tx *raftstore.Tx, kind, ref string, subject Subject) error {
	return Append(tx, Fact{Kind: kind, Scope: c.Scope, Chain: c.Chain, Marker: c.Marker, Ref: ref, Subject: subject})
}

// DirectCause returns the cause of something that is done to the whole cell with no
// ask, under a marker of its own. what says it in a few words, for the Analyzer.
func DirectCause(tx *raftstore.Tx, cell *identity.Cell, who []string, ref, what string) Cause {
	marker := Mint(tx, &Marker{
		Kind: Act, Ref: ref, Scope: string(cell.Scope), Words: what, By: who[0], At: tx.Now().UnixNano(),
	})
	return Cause{Scope: string(cell.Scope), Chain: cell.Chain(who...), Marker: marker}
}

// AppendBy records the one fact of something that is done to the whole cell with no ask.
func AppendBy(tx *raftstore.Tx, cell *identity.Cell, who []string, kind, ref string, subject Subject) error {
	return DirectCause(tx, cell, who, ref, kind+" "+ref).Append(tx, kind, ref, subject)
}

// Size returns how many facts there are.
func Size(tx *raftstore.Tx) uint64 { return size.Get(tx, "") }

// leaf returns the bytes that stand for a fact in the Merkle log.
func (e *Entry) leaf() ([]byte, error) { return e.fact().Leaf() }

func (e *Entry) fact() audit.Fact {
	return audit.Fact{
		Seq: e.Seq, Kind: e.Kind, At: audit.Time(time.Unix(0, e.At)),
		Scope: e.Scope, Chain: e.Chain, Marker: e.Marker, Ref: e.Ref, Subject: e.Subject,
	}
}
