package raftstore

import (
	"fmt"
	"testing"
)

// Each term begins by knowing no ceiling, and may write, delete or read first.
func TestUpdatesFindEveryRowWhateverATermDoesFirst(t *testing.T) {
	n := newCluster(t, 1, nil).nodes[0]
	rng, model := newRand(3), map[string]bool{}
	step := func(tx *Tx) error {
		key := string(rune('a' + rng.IntN(8)))
		switch rng.IntN(4) {
		case 0:
			model[key] = true
			rows.Put(tx, row(key, "v"))
		case 1:
			model[key] = false
			rows.Delete(tx, Text(key))
		}
		key = string(rune('a' + rng.IntN(8)))
		if has := rows.Has(tx, Text(key)); has != model[key] {
			return fmt.Errorf("row %s is there: %v", key, has)
		}
		return nil
	}
	for range 8 {
		for range 6 {
			check(t, n.atLeader(func(s *Store) error { return s.Update(t.Context(), step) }))
		}
		n.stop()
		n.start()
	}
}

func TestAKeyAfterAllOthersIsNotSought(t *testing.T) {
	c := newCluster(t, 1, nil)
	c.put("m", "v")
	c.nodes[0].stop()
	c.nodes[0].start()
	err := c.atLeader(func(s *Store) error {
		return s.Update(t.Context(), func(tx *Tx) error {
			if rows.Has(tx, Text("z")) || tx.seeker != nil {
				t.Error("the database was asked for a key above the ceiling")
			}
			if !rows.Has(tx, Text("m")) || rows.Has(tx, Text("a")) {
				t.Error("the rows beneath it are wrong")
			}
			return nil
		})
	})
	check(t, err)
}
