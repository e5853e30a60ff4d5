package raftstore

import (
	"bytes"
	"slices"
)

// An overlay is what a term's updates see before they look in the database: the
// writes in flight, and rows that were lately written or read. Nothing else writes
// to the database while the term's entries are accepted, so all that it has is current.
type overlay struct {
	packs   []*pack // oldest first
	applied int     // how many of them the database is known to have

	fetched      map[string][]byte // from the database, and kept up since; nil for a row that is absent
	fetchedBytes int

	scans    scans
	ceilings map[string]*ceiling // by table
}

const rowOverhead = 64 // bytes that keeping a row takes, beside its key and value

func newestWrite(packs []*pack, key string) (value []byte, ok bool) {
	for _, p := range slices.Backward(packs) {
		if value, ok = p.writes[key]; ok {
			break
		}
	}
	return value, ok
}

// inFlight returns the packs that the database may lack. A view, with no overlay, has none.
func (o *overlay) inFlight() []*pack {
	if o == nil {
		return nil
	}
	return o.packs[o.applied:]
}

// get returns a row's value, which is nil if it is absent, unless the database must be asked.
func (o *overlay) get(key string) (value []byte, ok bool) {
	if o == nil {
		return nil, false
	}
	if value, ok = o.fetched[key]; ok {
		return value, true
	}
	return newestWrite(o.packs, key)
}

// remember keeps a copy of what the database had for a key that get did not know.
func (o *overlay) remember(key string, value []byte) {
	if o == nil || len(value) > overlayBytes/64 {
		return
	}
	o.fetchedBytes += len(key) + len(value) + rowOverhead
	if o.fetchedBytes > overlayBytes || o.fetched == nil {
		o.fetched, o.fetchedBytes = make(map[string][]byte, len(o.fetched)), 0
	}
	o.fetched[key] = bytes.Clone(value)
}

// put adds a write to the newest pack.
func (o *overlay) put(key string, value []byte) {
	o.packs[len(o.packs)-1].put(key, value)
	o.ceilingOf(tableOf(key)).raise(key)
	if was, ok := o.fetched[key]; ok && len(value) <= len(was) {
		o.fetched[key] = value
	} else if ok {
		delete(o.fetched, key)
	}
}

// settle notes that the oldest pack in flight has been applied. The latest few
// are kept, since the next step of an ask reads what the last one wrote.
func (o *overlay) settle() {
	o.applied++
	keep, size := 0, 0
	for _, p := range slices.Backward(o.packs[:o.applied]) {
		size += p.size
		if size > overlayBytes || keep == overlayPacks {
			break
		}
		keep++
	}
	o.packs, o.applied = slices.Delete(o.packs, 0, o.applied-keep), keep
}
