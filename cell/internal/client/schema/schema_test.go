package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func wantFault(t *testing.T, what string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("%.200s: got %v, want %q", what, err, words)
	}
}

func TestAToolsOlderSpellingsAreRead(t *testing.T) {
	const (
		positive = `{"type":"integer","minimum":0,"exclusiveMinimum":true}`
		nullable = `{"type":"string","enum":["x"],"nullable":true}`
		referred = `{"nullable":true,"allOf":[{"$ref":"#/$defs/word"}]}`
	)
	for _, c := range []struct{ property, value, fault string }{
		{positive, `{"a":1}`, ""}, {positive, `{"a":0}`, "exclusiveMinimum"},
		{`{"maximum":5,"exclusiveMaximum":false}`, `{"a":5}`, ""},
		{`{"type":"string","required":true}`, `{"a":"x"}`, ""}, {`{"required":true}`, `{}`, "missing property 'a'"},
		{`{"required":false}`, `{}`, ""},
		{nullable, `{"a":null}`, ""}, {nullable, `{"a":"y"}`, "must be one of"},
		{`{"type":"string","nullable":false}`, `{"a":null}`, "want string"},
		{referred, `{"a":null}`, ""}, {referred, `{"a":"x"}`, ""}, {referred, `{"a":1}`, "want string"},
		{`{"$ref":"#/definitions/gone"}`, `{"a":[1]}`, ""},
		{`{"pattern":"^(?!\\.)[a-z.]+@.+$"}`, `{"a":"a@b"}`, ""},
	} {
		// The exclusive bound of $defs is in the newer spelling, as in a schema that was put together from two.
		tool, err := OfTool([]byte(`{"properties":{"a":` + c.property +
			`},"$defs":{"word":{"type":"string"},"n":{"exclusiveMinimum":0}}}`))
		if err != nil {
			t.Fatalf("%s: %v", c.property, err)
		}
		value, _ := jsonschema.UnmarshalJSON(strings.NewReader(c.value))
		wantFault(t, c.property+" "+c.value, tool.Check(value), c.fault)
	}
}

func TestAReplysSchemaIsWhollyCheckedOrRefused(t *testing.T) {
	for text, words := range map[string]string{
		`{"type":"object"}`:              "",
		`[]`:                             "not a JSON object",
		`{"type":"objet"}`:               "type: value must be one of",
		`{"$ref":"#/$defs/gone"}`:        "is no part of it",
		`{"$ref":"file:///schema.json"}`: "is no part of it",
		`{"$ref":"#/x","x":{}}`:          "is no part of it",
		`{"pattern":"(?!a)"}`:            "pattern",
		`{"maximum":1e999999999}`:        "400 digits",
		strings.Repeat(`{"not":`, 70) + "{}" + strings.Repeat("}", 70): "levels deep",
		`{"title":"` + strings.Repeat("x", maxReplySchema) + `"}`:      "at most 32768",
	} {
		_, err := OfReply(text)
		wantFault(t, text, err, words)
	}
}

func TestAReplyIsChecked(t *testing.T) {
	tree, err := OfReply(`{"type":"object","required":["id"],"additionalProperties":false,
		"properties":{"id":{"type":["integer","string"]},"under":{"type":"array","items":{"$ref":"#"}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	for text, words := range map[string]string{
		`{"id":1,"under":[{"id":"1e99999"}]}`: "",
		`{"id":1,"under":[{}]}`:               "under.0: missing property 'id'",
		`{"id":1} and more`:                   "not JSON",
		`{"id":1e999999999}`:                  "400 digits",
		`{"id":1,"under":[` + strings.Repeat(`{"id":1},`, 25_000) + `{"id":1}]}`: "",
	} {
		wantFault(t, text, tree.Check(text), words)
	}
}

func TestACheckThatWouldNeverEndIsStopped(t *testing.T) {
	for _, word := range []string{"allOf", "anyOf"} {
		defs := Object{"0": Object{"type": map[string]string{"allOf": "number", "anyOf": "null"}[word]}}
		for i := range 60 {
			ref := Object{"$ref": fmt.Sprint("#/$defs/", i)}
			defs[fmt.Sprint(i+1)] = Object{word: []any{ref, ref}}
		}
		text, _ := json.Marshal(Object{"$defs": defs, "not": Object{"$ref": "#/$defs/60"}})
		r, err := OfReply(string(text))
		if err != nil {
			t.Fatal(err)
		}
		wantFault(t, word, r.Check("1"), "too long to check")
	}
}

func TestUnwrapFindsOneValueOrLeavesTheText(t *testing.T) {
	for text, want := range map[string]string{
		" {\"a\": 1.50}\n":                        `{"a":1.50}`,
		"Here [it is]:\n```JSON\n{\"a\": 1}\n```": `{"a":1}`,
		`Sure! {"a": "}"} Anything else?`:         `{"a":"}"}`,
		`{"a": 1} or {"a": 2}`:                    `{"a": 1} or {"a": 2}`,
		`{"a": [1, 2]`:                            `{"a": [1, 2]`,
	} {
		if got := Unwrap(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"properties":{"a":{"nullable":true,"$ref":"#","required":true}}}`, `{"a":{"a":null}}`)
	f.Add(`{"items":[{"enum":[{}],"nullable":true}],"exclusiveMinimum":true}`, "```\n[null]```")
	f.Fuzz(func(t *testing.T, schema, reply string) {
		r, err := OfReply(schema)
		if reply := Unwrap(reply); err == nil && r.Check(reply) == nil && !json.Valid([]byte(reply)) {
			t.Errorf("%q passes, and is not JSON", reply)
		}
	})
}
