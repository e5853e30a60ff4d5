package raftstore

import (
	"maps"
	"slices"
	"strings"
)

// A pack gathers the writes of the transactions that will share one entry. They no longer change once it is sealed.
type pack struct {
	writes    map[string][]byte
	keys      map[string][]string // of the writes, by their table's prefix
	size      int
	sealed    chan struct{}
	committed chan struct{} // closed only if the entry was accepted
}

func newPack(writes int) *pack {
	return &pack{
		writes: make(map[string][]byte, writes), keys: make(map[string][]string),
		sealed: make(chan struct{}), committed: make(chan struct{}),
	}
}

func (p *pack) put(key string, value []byte) {
	before := len(p.writes)
	p.writes[key] = value
	if len(p.writes) > before {
		table := tableOf(key)
		p.keys[table] = append(p.keys[table], key)
	}
}

// tableOf returns the prefix that a key shares with the rest of its table.
func tableOf(key string) string { return key[:strings.IndexByte(key, '/')+1] }

// sorted returns the writes in key order. No table's prefix begins another's, so their keys do not mingle.
func (p *pack) sorted() []write {
	size := 0
	for key := range p.writes {
		size += len(key)
	}
	writes, joined := make([]write, 0, len(p.writes)), make([]byte, 0, size)
	var keys []string
	for _, table := range slices.Sorted(maps.Keys(p.keys)) {
		keys = append(keys[:0], p.keys[table]...) // scans still read the pack's own
		slices.Sort(keys)
		for _, key := range keys {
			joined = append(joined, key...)
			writes = append(writes, write{joined[len(joined)-len(key):], p.writes[key]})
		}
	}
	return writes
}
