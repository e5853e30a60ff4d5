package raftstore

import "github.com/hashicorp/raft"

// A span is the indexes of a run of entries, with both ends. The zero span is empty.
type span struct{ first, last uint64 }

func (s span) empty() bool { return s.last == 0 }

func (s span) has(index uint64) bool { return !s.empty() && s.first <= index && index <= s.last }

// with returns s and the entries that follow it.
func (s span) with(entries []*raft.Log) span {
	if s.empty() {
		s.first = entries[0].Index
	}
	s.last = entries[len(entries)-1].Index
	return s
}

// without returns what is left of s once a span at one of its ends is gone.
func (s span) without(gone span) span {
	if gone.first <= s.first {
		s.first = max(s.first, gone.last+1)
	} else {
		s.last = min(s.last, gone.first-1)
	}
	if s.first > s.last {
		return span{}
	}
	return s
}
