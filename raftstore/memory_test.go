package raftstore

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func openMemory(t *testing.T, m *Memory) *Store {
	s := must(m.Open(Config{Cell: "one", Node: "only"}))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func TestAMemoryKeepsWhatWasCommittedAndItsLeadEndsAtClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory()
		s := openMemory(t, m)
		if members := must(s.Members()); !s.Ready() || len(members) != 1 || !members[0].Voter {
			t.Fatalf("ready: %t, with the members %v", s.Ready(), members)
		}
		changed := s.Watch(rows.All())
		defer changed.Close()
		check(t, s.Update(t.Context(), func(tx *Tx) error { rows.Put(tx, row("a", "kept")); return nil }))
		check(t, changed.Wait(t.Context()))
		err := s.Update(t.Context(), func(tx *Tx) error { rows.Put(tx, row("a", "dropped")); return errAborted })
		if !errors.Is(err, errAborted) {
			t.Fatalf("a failed update returned %v", err)
		}

		led, cancel, err := s.Lead(t.Context())
		check(t, err)
		defer cancel()
		check(t, s.Close())
		<-led.Done()

		check(t, openMemory(t, m).View(t.Context(), func(tx *Tx) error {
			if got := must(rows.Get(tx, Text("a"))).Value; got != "a=kept" {
				t.Errorf("after it is opened again, the row is %q", got)
			}
			return nil
		}))
	})
}

func TestAFrozenMemoryAnswersOnlyAfterTheThaw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const month = 30 * 24 * time.Hour
		m := NewMemory()
		s := openMemory(t, m)
		nothing := func(*Tx) error { return nil }
		for name, use := range map[string]func() error{
			"a read":    func() error { return s.Peek(nothing) },
			"an update": func() error { return s.Update(t.Context(), nothing) },
		} {
			began := time.Now()
			time.AfterFunc(month, m.Freeze())
			check(t, use())
			if waited := time.Since(began); waited != month {
				t.Errorf("%s waited %v", name, waited)
			}
		}
	})
}
