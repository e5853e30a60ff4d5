package canon

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/fixtures"
)

type fixture struct {
	Accepted []struct{ Text, Canonical string }
	Refused  []struct {
		Bytes  fixtures.Hex
		Why    string
		Offset int
	}
}

func vectors(t testing.TB) (f fixture) {
	fixtures.Load(t, "canonical.json", &f)
	return f
}

func TestAgreesWithPython(t *testing.T) {
	for _, v := range vectors(t).Accepted {
		text, want := v.Text, v.Canonical
		for _, saved := range []string{text, "\uFEFF" + text + "\r\n"} {
			if got, err := FromJSON([]byte(saved)); err != nil || string(got) != want {
				t.Errorf("FromJSON(%q) = %s, %v; want %s", saved, got, err, want)
			}
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var value any
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		if got, err := Marshal(value); err != nil || string(got) != want {
			t.Errorf("Marshal(%s) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRefusalsNameCauseAndOffset(t *testing.T) {
	for _, c := range vectors(t).Refused {
		want := fmt.Sprint(c.Why, " at offset ", c.Offset)
		if got, err := FromJSON(c.Bytes); err == nil || err.Error() != want {
			t.Errorf("FromJSON(%q) = %s, %v; want the error %q", c.Bytes, got, err, want)
		}
	}
}

func TestMarshalGoTypes(t *testing.T) {
	got, err := Marshal([]any{
		-1, int64(math.MinInt64), uint64(math.MaxUint64), 2.0,
		[]string{"b", "a"}, []string(nil), []any(nil), map[string]any(nil),
	})
	want := `[-1,-9223372036854775808,18446744073709551615,2.0,["b","a"],[],[],{}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestMarshalRefuses(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = []any{cycle}
	for name, v := range map[string]any{
		"NaN":           math.NaN(),
		"infinity":      math.Inf(-1),
		"bad string":    []string{"\xff"},
		"bad key":       map[string]any{"\xff": 1},
		"empty number":  json.Number(""),
		"forged number": json.Number(`1,"a":2`),
		"other type":    []byte("a"),
		"cycle":         cycle,
	} {
		if got, err := Marshal(v); err == nil {
			t.Errorf("%s: got %s, want an error", name, got)
		}
	}
}

// What is accepted is JSON, keeps its meaning, and is its own canonical form.
func FuzzFromJSON(f *testing.F) {
	for _, v := range vectors(f).Accepted {
		f.Add([]byte(v.Text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got, err := FromJSON(text)
		if err != nil {
			return
		}
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
		if !json.Valid(text) {
			t.Fatalf("accepted %q, which is not JSON", text)
		}
		var before, after any
		// encoding/json fails on integers past a float64, before and after alike.
		errBefore, errAfter := json.Unmarshal(text, &before), json.Unmarshal(got, &after)
		if (errBefore == nil) != (errAfter == nil) || !reflect.DeepEqual(before, after) {
			t.Fatalf("%q became %s", text, got)
		}
		if again, err := FromJSON(got); err != nil || !bytes.Equal(again, got) {
			t.Fatalf("%s became %s, %v", got, again, err)
		}
	})
}

func BenchmarkMarshal(b *testing.B) {
	fact := map[string]any{
		"seq": uint64(123456), "kind": "ask-replied", "time": int64(1790000000000), "scope": "u:one/f:ops",
		"chain": []string{"ada", "clerk"}, "marker": "0123456789abcdef", "hash": strings.Repeat("ab", 32),
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Marshal(fact); err != nil {
			b.Fatal(err)
		}
	}
}
