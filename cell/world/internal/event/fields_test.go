package event

import (
	"reflect"
	"testing"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// Work is counted by size, so a run stops at the same place whichever of the two a mechanic uses.
func TestFieldsAreReadAndCountedAsTheirMap(t *testing.T) {
	fields := Fields{
		Text("text", "é"), Text("empty", ""), TextOrNull("null", ""), Number("number", -2.5), Any("any", []any{true}),
		Object("object", Fields{Number("n", 1)}), List("list", []Fields{{Text("a", "b")}, nil}), List("none", nil),
	}
	want := map[string]any{
		"text": "é", "empty": "", "null": nil, "number": -2.5, "any": []any{true},
		"object": map[string]any{"n": 1.0}, "list": []any{map[string]any{"a": "b"}, map[string]any{}}, "none": []any{},
	}
	for _, fields := range []Fields{fields, FieldsOf(want)} {
		if got := (&reader{rest: putFields(nil, fields)}).object(); !reflect.DeepEqual(got, want) {
			t.Errorf("read back %v, want %v", got, want)
		}
		if fields.Size() != value.Size(want) {
			t.Errorf("the size is %d, want %d", fields.Size(), value.Size(want))
		}
	}
}
