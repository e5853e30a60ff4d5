package raftstore

import (
	"bytes"
	"iter"

	"google.golang.org/protobuf/proto"
)

// NewSettings declares a table that updates scan far more often than they write to it.
// The leader keeps what its scans found until the next write.
func NewSettings[M proto.Message](name string, key func(M) Key) *Table[M] {
	t := NewTable(name, key)
	t.settings = true
	return t
}

// A scanName is the table and the range of a scan.
type scanName struct {
	table string
	Range
}

type scannedRow struct {
	key   string
	value []byte
}

// scans is what a term's updates have found in tables of settings.
type scans struct {
	rows  map[scanName][]scannedRow
	bytes int
}

// noteSettingsWritten forgets every scan. The transaction keeps no more, since its writes may yet be taken back.
func (tx *Tx) noteSettingsWritten() {
	tx.wroteSettings = true
	if tx.overlay != nil {
		tx.overlay.scans = scans{}
	}
}

// scanSettings is scan for a table of settings.
func (tx *Tx) scanSettings(table string, r Range) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		rows, ok := tx.keptScan(scanName{table, r})
		if !ok {
			tx.scan(table, r)(yield)
			return
		}
		for _, row := range rows {
			value := row.value
			if tx.wroteSettings { // by the loop's own body
				if newer, written := tx.writes[row.key]; written {
					value = newer
				}
			}
			if value != nil && !yield(row.key, value) {
				return
			}
		}
	}
}

// keptScan returns all the rows of a scan, unless those cannot be kept.
func (tx *Tx) keptScan(name scanName) (rows []scannedRow, ok bool) {
	if tx.overlay == nil || tx.wroteSettings {
		return nil, false
	}
	kept := &tx.overlay.scans
	if rows, ok := kept.rows[name]; ok {
		return rows, true
	}
	size := len(name.Prefix) + len(name.After) + rowOverhead
	for key, value := range tx.scan(name.table, name.Range) {
		size += len(key) + len(value) + rowOverhead
		if size > overlayBytes {
			return nil, false
		}
		rows = append(rows, scannedRow{key, bytes.Clone(value)})
	}
	if tx.err != nil {
		return nil, false
	}
	if kept.rows == nil || kept.bytes+size > overlayBytes {
		*kept = scans{rows: make(map[scanName][]scannedRow)}
	}
	kept.rows[name] = rows
	kept.bytes += size
	return rows, true
}
