package llm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/internal/client/schema"
)

var schemas = map[string]string{
	``:                  `{"properties":{},"type":"object"}`,
	`{"type":"object"}`: `{"properties":{},"type":"object"}`,
	`{"type":"object","properties":{"z":{},"a":{}}}`:                                                                             `{"type":"object","properties":{"z":{},"a":{}}}`,
	`{"properties":{"type":{"type":["array"],"maxItems":9007199254740993}}}`:                                                     `{"properties":{"type":{"items":{},"maxItems":9007199254740993,"type":["array"]}},"type":"object"}`,
	`{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["k","a"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`: `{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["k"],"type":"object"}`,
	`{"$ref":"#/$defs/a","$defs":{"a":{"properties":{"b":{}},"allOf":[{"$ref":"#/$defs/a"}]}}}`:                                  `{"$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}],"properties":{"b":{}}}},"properties":{"b":{}},"type":"object"}`,
	`{"type":"string"}`:                      "its arguments are not an object",
	`[`:                                      "its schema cannot be used: it is not a JSON object",
	`{"properties":{"a":{"$ref":"b.json"}}}`: "its schema refers to another document",
	`{"properties":{"a b":{}}}`:              `the API does not take an argument named "a b"`,
}

func TestSchemasAreAdaptedOrSetAside(t *testing.T) {
	for schema, want := range schemas {
		b := newToolbox([]Tool{{Name: "good"}, {Name: "s/t", Schema: []byte(schema)}}, &anthropic{})
		if len(b.offered) == 2 {
			equal(t, string(b.offered[1].Schema), want)
		} else {
			equal(t, b.notes, []string{"s/t was set aside: " + want})
		}
	}
}

func FuzzAdapt(f *testing.F) {
	for given := range schemas {
		f.Add([]byte(given))
	}
	f.Fuzz(func(t *testing.T, given []byte) {
		adapted, err := adapt(given, false)
		if err != nil {
			return
		}
		root, err := schema.Parse(adapted)
		if err != nil || root["type"] != "object" || root["properties"] == nil || root["oneOf"] != nil {
			t.Fatalf("got %s", adapted)
		}
	})
}

func TestEveryToolHasItsOwnWireName(t *testing.T) {
	long := "s/" + strings.Repeat("x", 70)
	tools := []Tool{
		{Name: "a/b"}, {Name: "a__b"}, {Name: "c/b"}, {Name: "c/d.e"}, {Name: "c/d e"}, {Name: long},
		{Name: long + "y"}, {Name: "now"}, {Name: "s/now"},
	}
	for i := range maxOpenAITools {
		tools = append(tools, Tool{Name: fmt.Sprint("many/t", i)})
	}
	b := newToolbox(tools, &chat{})
	for _, tool := range tools {
		if name := b.wireName(tool.Name); !wireSafe(name) || b.ownName(name) != tool.Name {
			t.Errorf("%s goes out as %s, and comes back as %s", tool.Name, name, b.ownName(name))
		}
	}
	equal(t, []string{b.wireName("a__b"), b.ownName("b"), b.ownName("d.e"), b.ownName("now")},
		[]string{"a__b", "b", "c/d.e", "now"})
	equal(t, []int{len(b.offered), len(b.notes)}, []int{maxOpenAITools, 9})
}

func TestTrimmingDropsWholeRoundsLast(t *testing.T) {
	messages := []Message{{Role: "user", Text: "ask"}}
	for _, id := range []string{"a", "b", "c"} {
		messages = append(messages, Message{Role: "assistant", Calls: []Call{{ID: id}}}, Message{Role: "tool", CallID: id})
	}
	want := []Message{messages[0], messages[5], messages[6]}
	for shorter, ok := trim(messages); ok; shorter, ok = trim(messages) {
		messages = shorter
	}
	equal(t, messages, want)
}
