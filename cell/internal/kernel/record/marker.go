package record

import (
	"errors"
	"iter"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

var (
	markers = raftstore.NewTable("marker", (*Marker).Key)
	minted  = raftstore.NewCounter("marker#")

	// A thought that is its own origin, as most markers are, is in neither index.
	byParent = markers.Index("marker.parent", func(m *Marker) raftstore.Key {
		if m.Parent == "" {
			return ""
		}
		return raftstore.Text(m.Parent).Num(m.Seq)
	})
	originsByKind = markers.Index("marker.kind", func(m *Marker) raftstore.Key {
		if m.Parent != "" || m.Kind == thought {
			return ""
		}
		return raftstore.Text(m.Kind).Num(m.Seq)
	})
)

// upkeepMarker is the first marker of every cell, which Begin mints.
const upkeepMarker = "m1"

// Mint stores a new marker and returns its id.
func Mint(tx *raftstore.Tx, m *Marker) string {
	m.Seq = minted.Add(tx, "", 1)
	markers.Add(tx, m)
	return m.ID()
}

// ID returns the name by which facts wear the marker.
func (m *Marker) ID() string { return "m" + strconv.FormatUint(m.Seq, 10) }

// Key orders markers by age.
func (m *Marker) Key() raftstore.Key { return raftstore.Num(m.Seq) }

// FindMarker returns the marker with an id, or a 404.
func FindMarker(tx *raftstore.Tx, id string) (*Marker, error) {
	seq, _ := strconv.ParseUint(strings.TrimPrefix(id, "m"), 10, 64) // no marker has the place 0
	m, err := markers.Get(tx, raftstore.Num(seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil, NoMarker(id)
	}
	return m, err
}

// NoMarker is the error for a marker that does not exist, or may not be seen.
func NoMarker(id string) error { return rpc.Missing("there is no marker %s", rpc.Quote(id)) }

// A Listing is where to find some markers, newest first. It may yield others too.
type Listing struct {
	Scan  func(*raftstore.Tx, raftstore.Range) iter.Seq[*Marker]
	Range raftstore.Range
}

// Beneath lists the children of a marker.
func Beneath(parent string) Listing {
	return Listing{byParent.Scan, raftstore.Range{Prefix: raftstore.Text(parent), Reverse: true}}
}

// Origins lists the markers of a kind, or of any, that have no parent.
func Origins(kind string) Listing {
	if kind == "" || kind == thought {
		return Listing{markers.Scan, raftstore.Range{Reverse: true}}
	}
	return Listing{originsByKind.Scan, raftstore.Range{Prefix: raftstore.Text(kind), Reverse: true}}
}

// Begin writes a cell's first marker and its first fact.
func Begin(tx *raftstore.Tx, cell *identity.Cell) error {
	Mint(tx, &Marker{
		Kind: upkeep, Ref: "cell", Scope: string(cell.Scope),
		Words: "what the cell does and notices by itself", At: tx.Now().UnixNano(),
	})
	return AppendOwn(tx, cell, "cell.founded", "cell", Subject{"name": cell.Name, "did": string(cell.Key.DID())})
}
