package canon

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
)

// vectors returns pairs of a JSON text and the bytes that Python gave for it.
func vectors(t testing.TB) (pairs [][2]string) {
	file, err := os.ReadFile("testdata/vectors.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(file) {
		var pair [2]string
		if err := json.Unmarshal(line, &pair); err != nil {
			t.Fatal(err)
		}
		pairs = append(pairs, pair)
	}
	if len(pairs) == 0 {
		t.Fatal("no vectors")
	}
	return pairs
}

func TestAgreesWithPython(t *testing.T) {
	for _, v := range vectors(t) {
		text, want := v[0], v[1]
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
	for _, c := range [][2]string{
		{``, "expected a value but the text ends at offset 0"},
		{`{"a":1, "\u0061":2}`, `duplicate key "a" at offset 8`},
		{`[NaN]`, "NaN is not a JSON number at offset 1"},
		{`-Infinity`, "-Infinity is not a JSON number at offset 0"},
		{`[1e999]`, "number overflows to Infinity at offset 1"},
		{`"a\ud800"`, "lone surrogate at offset 2"},
		{`"\udc00\ud800"`, "lone surrogate at offset 1"},
		{`"\ud800\u0041"`, "lone surrogate at offset 1"},
		{"\"a\xed\xa0\x80\"", "invalid UTF-8 at offset 2"},
		{"[\xff]", "invalid UTF-8 at offset 1"},
		{"\xff\xfe1\x00", "the text must be saved as UTF-8, but has a UTF-16 byte order mark at offset 0"},
		{`{} x`, "trailing text after the value at offset 3"},
		{`01`, "trailing text after the value at offset 1"},
		{`1.`, "expected a digit but the text ends at offset 2"},
		{`[1,]`, "expected a value but found ']' at offset 3"},
		{`[1 2]`, "expected ',' or ']' but found '2' at offset 3"},
		{`{"a":1,}`, "expected a string in double quotes but found '}' at offset 7"},
		{`{"a" 1}`, "expected ':' but found '1' at offset 5"},
		{`"\x"`, "invalid escape at offset 1"},
		{`"\u12"`, "invalid escape at offset 1"},
		{`"\`, "invalid escape at offset 1"},
		{`"a`, "expected a closing quote but the text ends at offset 2"},
		{"\"\n\"", `unescaped control character '\n' in a string at offset 1`},
		{strings.Repeat("[", 65), "nesting is deeper than 64 at offset 64"},
	} {
		if got, err := FromJSON([]byte(c[0])); err == nil || err.Error() != c[1] {
			t.Errorf("FromJSON(%q) = %s, %v; want the error %q", c[0], got, err, c[1])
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
	for _, v := range vectors(f) {
		f.Add([]byte(v[0]))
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
