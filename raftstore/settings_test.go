package raftstore

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/wrapperspb"
)

var settings = NewSettings("setting", func(m *wrapperspb.StringValue) Key { return Text(keyOf(m)) })

func scanSettingsInto(tx *Tx, r Range) map[string]string {
	got := map[string]string{}
	for m := range settings.Scan(tx, r) {
		got[keyOf(m)] = valueOf(m)
	}
	return got
}

// A scan that is kept must not outlive a write, nor take in one that is taken back.
func TestScansOfSettingsMatchAModel(t *testing.T) {
	s, rng, model := newCluster(t, 1, nil).nodes[0].open(), newRand(5), map[string]string{}
	word := func() string { return string(rune('a' + rng.IntN(4))) }
	compare := func(tx *Tx) {
		after, want := []string{"", "b"}[rng.IntN(2)], maps.Clone(model)
		maps.DeleteFunc(want, func(key, _ string) bool { return key <= after })
		if got := scanSettingsInto(tx, Range{After: Text(after)}); !maps.Equal(got, want) {
			t.Errorf("after %q the scan has %v, want %v", after, got, want)
		}
	}
	var play func(tx *Tx) error
	mayFail := func(do func() error) {
		before := maps.Clone(model)
		if err := do(); errors.Is(err, errAborted) {
			model = before
		} else if err != nil {
			t.Error(err)
		}
	}
	play = func(tx *Tx) error {
		for range rng.IntN(4) {
			switch key, value := word(), word(); rng.IntN(8) {
			case 0:
				settings.Put(tx, row(key, value))
				model[key] = value
			case 1:
				settings.Delete(tx, Text(key))
				delete(model, key)
			case 2:
				mayFail(func() error { return tx.Savepoint(func() error { return play(tx) }) })
			default:
				compare(tx)
			}
		}
		return []error{nil, nil, errAborted}[rng.IntN(3)]
	}
	for range 500 {
		mayFail(func() error { return s.Update(t.Context(), play) })
		check(t, s.Peek(func(tx *Tx) error { compare(tx); return nil }))
	}
}

func TestAScanOfSettingsSeesItsOwnLoopsWrites(t *testing.T) {
	s := newCluster(t, 1, nil).nodes[0].open()
	check(t, s.Update(t.Context(), func(tx *Tx) error {
		for _, key := range []string{"a", "b", "c"} {
			settings.Put(tx, row(key, "old"))
		}
		return nil
	}))
	var got []string
	check(t, s.Update(t.Context(), func(tx *Tx) error {
		for m := range settings.Scan(tx, Range{}) {
			got = append(got, m.GetValue())
			settings.Delete(tx, Text("b"))
			settings.Put(tx, row("c", "new"))
		}
		return nil
	}))
	if want := []string{"a=old", "c=new"}; !slices.Equal(got, want) {
		t.Errorf("the scan has %v, want %v", got, want)
	}
}

func TestSettingsTooLargeToKeepAreScannedWhole(t *testing.T) {
	const count = 5
	s := newCluster(t, 1, nil).nodes[0].open()
	check(t, s.Update(t.Context(), func(tx *Tx) error {
		for i := range count {
			settings.Put(tx, row(fmt.Sprint(i), strings.Repeat("x", overlayBytes/2)))
		}
		return nil
	}))
	check(t, s.Update(t.Context(), func(tx *Tx) error {
		if got, kept := len(scanSettingsInto(tx, Range{})), tx.overlay.scans.bytes; got != count || kept != 0 {
			t.Errorf("the scan has %d rows and keeps %d bytes, want %d and none", got, kept, count)
		}
		return nil
	}))
}
