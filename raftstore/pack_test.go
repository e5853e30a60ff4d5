package raftstore

import (
	"maps"
	"slices"
	"testing"
)

// Readers search an entry's writes, so they must be in key order however tables' names begin one another.
func TestAPacksWritesAreSorted(t *testing.T) {
	rng := newRand(3)
	tables := []string{"a/", "a#/", "a.b/", "ab/", "a0/", "~a/"}
	for range 100 {
		p, model := newPack(0), map[string]bool{}
		for range rng.IntN(60) {
			key := tables[rng.IntN(len(tables))] + []string{"", "/", "a", "a/b", "\x00", "\xff"}[rng.IntN(6)]
			p.put(key, nil)
			model[key] = true
		}
		var got []string
		for _, w := range p.sorted() {
			got = append(got, string(w.key))
		}
		if want := slices.Sorted(maps.Keys(model)); !slices.Equal(got, want) {
			t.Fatalf("the writes are %q, want %q", got, want)
		}
	}
}
