package allowance

import (
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/raftstore"
)

var (
	limits = raftstore.NewTable("allowance.limits", func(*Limits) raftstore.Key { return "" })

	// Changes is the topic of the limits.
	Changes = limits.All()
)

// Defaults returns the limits of a cell that has set none.
func Defaults() *Limits {
	return &Limits{AsksPerRoot: 128, PeerTokensPerDay: 1_000_000, PeerUsdPerDay: 2}
}

// Get returns the cell's limits.
func Get(tx *raftstore.Tx) *Limits {
	l, err := limits.Get(tx, "")
	if err != nil { // any fault but a missing row is kept by the transaction
		return Defaults()
	}
	return l
}

// Set replaces the cell's limits.
func Set(tx *raftstore.Tx, l *Limits) {
	if proto.Equal(l, Defaults()) {
		limits.Delete(tx, "")
		return
	}
	limits.Put(tx, l)
}

// Asks returns how many asks bodies and markers may cause under one root.
func Asks(tx *raftstore.Tx) uint32 { return Get(tx).AsksPerRoot }
