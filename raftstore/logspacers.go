package raftstore

import "github.com/hashicorp/raft"

// Bolt writes a leaf whole at each change, and splits none that has fewer than five keys, however large their values.
// So entries that were only appended would each be written three or four times. Spacers are empty entries that stand
// at the indexes to come. With them a leaf splits as soon as it takes a large entry, which is written once or twice.

const (
	spacersAhead  = 24 // which fit in one page
	fewestSpacers = 3  // with an entry and the end marker, they make five
)

// No entry of Raft's own is of term zero.
func isSpacer(entry *raft.Log) bool { return entry.Term == 0 && entry.Type == raft.LogNoop }

// spacers returns those that are due to follow the last entry, as they are stored.
func (f *logFile) spacers() (due []*raft.Log) {
	last := f.held.last
	if f.spaced >= last+fewestSpacers {
		return nil
	}
	for index := max(f.spaced, last) + 1; index <= last+spacersAhead; index++ {
		due = append(due, withSum(&raft.Log{Index: index, Type: raft.LogNoop}))
	}
	f.spaced = last + spacersAhead
	return due
}
