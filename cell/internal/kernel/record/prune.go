package record

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/raftstore"
)

// These tables are for erasure and retention to read.
var (
	Entries = entries
	Markers = markers
	Texts   = texts
)

var pruned = raftstore.NewCounter("fact.pruned#")

const (
	prunedCount  raftstore.Key = "count"
	prunedLatest raftstore.Key = "latest"
	// hashFloor is the size of the record below which no proof can begin.
	hashFloor raftstore.Key = "floor"

	hashBatch = 4096
)

// wordsAttached names the texts that are people's words.
var wordsAttached = []string{"words", "arguments", "result", "receipt", "reason"}

// EraseWords deletes the people's words that are attached to the fact.
func (e *Entry) EraseWords(tx *raftstore.Tx) {
	for name, commitment := range audit.Commitments(e.Subject) {
		if slices.Contains(wordsAttached, name) {
			Detach(tx, commitment)
		}
	}
}

// Prune deletes the fact and its texts. Its hashes stay, so every other fact can still be proved.
func (e *Entry) Prune(tx *raftstore.Tx) {
	Detach(tx, slices.Collect(maps.Values(audit.Commitments(e.Subject)))...)
	if e.Hashes != nil {
		treeHashes.Put(tx, &Hashes{Seq: e.Seq, Hashes: e.Hashes})
	}
	entries.Delete(tx, raftstore.Num(e.Seq))
	pruned.Add(tx, prunedCount, 1)
	raise(tx, prunedLatest, e.Seq)
}

func raise(tx *raftstore.Tx, key raftstore.Key, to uint64) {
	if now := pruned.Get(tx, key); to > now {
		pruned.Add(tx, key, int64(to-now))
	}
}

// PruneHashes deletes a batch of the hashes that no fact needs any more, nor any witness, which will ask for a proof
// from the size that it holds. Of a prefix that is gone, proofs need only the roots of its largest subtrees, and
// those lie with the facts that completed them. It reports whether there may be more.
func PruneHashes(tx *raftstore.Tx, witnesses []did.DID) (more bool) {
	was := pruned.Get(tx, hashFloor)
	floor := min(pruned.Get(tx, prunedLatest), was+hashBatch)
	for e := range entries.Scan(tx, raftstore.Range{After: raftstore.Num(was)}) {
		floor = min(floor, e.Seq-1)
		break
	}
	for _, witness := range witnesses {
		c, _ := cosignatures.Get(tx, raftstore.Text(string(witness))) // the transaction keeps any fault but a missing row
		floor = min(floor, c.GetSize())
	}
	if floor <= was {
		return false
	}
	unneeded := subtreeEnds(was)
	for seq := was + 1; seq <= floor; seq++ {
		unneeded = append(unneeded, seq)
	}
	needed := subtreeEnds(floor)
	for _, seq := range unneeded {
		if !slices.Contains(needed, seq) {
			treeHashes.Delete(tx, raftstore.Num(seq))
		}
	}
	raise(tx, hashFloor, floor)
	return floor == was+hashBatch
}

// subtreeEnds returns the last fact of each of the largest subtrees of a record of some size.
func subtreeEnds(size uint64) (ends []uint64) {
	for ; size > 0; size -= 1 << bits.TrailingZeros64(size) {
		ends = append(ends, size)
	}
	return ends
}

// provable reports whether the record still has the hashes to prove what it was at a size.
func provable(tx *raftstore.Tx, size uint64) bool { return size >= pruned.Get(tx, hashFloor) }

// mayBePruned reports whether it is no fault that a fact is missing.
func mayBePruned(tx *raftstore.Tx, seq uint64) bool { return seq <= pruned.Get(tx, prunedLatest) }

// EraseWords takes the words out of a marker.
func (m *Marker) EraseWords(tx *raftstore.Tx) {
	if m.Words != "" && m.Words != Forgotten {
		m.Words = Forgotten
		markers.Put(tx, m)
	}
}

// DeleteMarker deletes a marker, if there is one with that id.
func DeleteMarker(tx *raftstore.Tx, id string) {
	if m, err := FindMarker(tx, id); err == nil && id != upkeepMarker {
		markers.Delete(tx, m.Key())
	}
}
