package erase

import (
	"strconv"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// This file is the Places of the record.

// Markers returns the Place of the words of markers.
func Markers() Place {
	return In(record.Markers, func(_ *raftstore.Tx, m *record.Marker, w sought.Words) *Found {
		if !w.InAny(m.Words) {
			return nil
		}
		return &Found{Kind: "marker", Name: m.ID(), For: m.ForPeer, Erase: func(tx *raftstore.Tx, _ record.Cause) error {
			m.EraseWords(tx)
			return nil
		}}
	})
}

// Texts returns the Place of what is attached to facts. Most of that goes earlier, with its hold or its call.
func Texts() Place {
	return In(record.Texts, func(_ *raftstore.Tx, t *record.Text, w sought.Words) *Found {
		if !w.In(t.Bytes) {
			return nil
		}
		return &Found{Kind: "text", Name: t.Commitment, Evidence: true, Erase: func(tx *raftstore.Tx, _ record.Cause) error {
			record.Detach(tx, t.Commitment)
			return nil
		}}
	})
}

// Facts returns the Place of what facts say in clear. That can only be pruned.
func Facts() Place {
	return In(record.Entries, func(_ *raftstore.Tx, e *record.Entry, w sought.Words) *Found {
		if !w.In(e.Subject) && !w.InAny(e.Chain...) && !w.InAny(e.Ref) {
			return nil
		}
		return &Found{Kind: "fact", Name: strconv.FormatUint(e.Seq, 10)}
	})
}
