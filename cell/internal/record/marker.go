package record

import (
	"strconv"

	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/raftstore"
)

var (
	markers = raftstore.NewTable("marker", func(m *Marker) raftstore.Key { return raftstore.Num(m.Seq) })
	minted  = raftstore.NewCounter("marker#")
)

// upkeepMarker is the first marker of every cell, which Begin mints.
const upkeepMarker = "m1"

// Mint makes a marker of a kind for the thing at ref, under parent if one is given.
func Mint(tx *raftstore.Tx, kind, parent, ref string) string {
	m := &Marker{Seq: minted.Add(tx, "", 1), Kind: kind, Parent: parent, Ref: ref}
	markers.Put(tx, m)
	return "m" + strconv.FormatUint(m.Seq, 10)
}

// Begin writes a cell's first marker and its first fact.
func Begin(tx *raftstore.Tx, cell *self.Cell) error {
	Mint(tx, "upkeep", "", "cell")
	return Upkeep(tx, cell, "cell.founded", "cell", Subject{"name": cell.Name, "did": string(cell.Key.DID())})
}
