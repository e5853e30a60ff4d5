package raftstore

import (
	"errors"
	"maps"
	"testing"
)

// Writes under nested savepoints, some of which fail, must leave what a map would have.
func TestASavepointTakesBackItsWritesAndNoOthers(t *testing.T) {
	s, rng := newCluster(t, 1, nil).nodes[0].open(), newRand(11)
	const prefix = "savepoint/"
	model, refused := map[string]string{}, errors.New("refused")
	compare := func(tx *Tx) {
		got := map[string]string{}
		for key, value := range tx.scan(prefix, Range{}) {
			got[key] = string(value)
		}
		if !maps.Equal(got, model) {
			t.Errorf("the store has %v, want %v", got, model)
		}
	}
	var play func(tx *Tx, depth int)
	play = func(tx *Tx, depth int) {
		for range rng.IntN(6) {
			key, value := prefix+string(rune('a'+rng.IntN(6))), string(rune('a'+rng.IntN(26)))
			switch move := rng.IntN(4); {
			case move == 0:
				tx.delete(key)
				delete(model, key)
			case move == 1 && depth < 3:
				before, size := maps.Clone(model), tx.size
				err := tx.Savepoint(func() error {
					play(tx, depth+1)
					return []error{nil, refused}[rng.IntN(2)]
				})
				if err != nil {
					model = before
				}
				if err != nil && tx.size != size {
					t.Errorf("writes that were taken back still count %d bytes", tx.size-size)
				}
			default:
				tx.put(key, []byte(value))
				model[key] = value
			}
		}
		compare(tx)
	}
	for range 100 {
		check(t, s.Update(t.Context(), func(tx *Tx) error { play(tx, 0); return nil }))
		check(t, s.View(t.Context(), func(tx *Tx) error { compare(tx); return nil }))
	}
}
