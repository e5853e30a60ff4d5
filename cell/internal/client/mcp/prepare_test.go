package mcp

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPrepareRefusesInWords(t *testing.T) {
	schema := []byte(
		`{"type":"object","required":["to"],"additionalProperties":false,"properties":{"to":{"type":"string"},"n":{"type":"integer"}}}`)
	for arguments, words := range map[string]string{
		``:                             "missing property 'to'",
		`{"to":1,"n":1.5}`:             "n: got number, want integer; to: got number, want string",
		`{"to":"a","too":1}`:           "'too' not allowed",
		`{"to":"a","t\u006f":"b"}`:     `the key "to" appears twice`,
		`{"to":"a"`:                    "ends too soon",
		`{"to":"a"]`:                   "invalid character ']'",
		`{amount:1}`:                   "invalid character 'a'",
		`{"to":"a",}`:                  "invalid character ','",
		`{to:"a"}`:                     "a key must be in double quotes",
		`{'to':'a'}`:                   `invalid character '\''`,
		`{"to":"a"}{}`:                 "more text after",
		`["a"]`:                        "one JSON object",
		"{\"to\":\"\xff\"}":            "not UTF-8",
		`{"to":"a","n":1e999999999}`:   "more than 1000 digits",
		strings.Repeat(`{"a":`, 65):    "more than 64 levels",
		strings.Repeat(" ", 256<<10+1): "longer than 256 KiB",
	} {
		_, err := Prepare(schema, arguments)
		fails(t, err, words)
	}
}

func TestSchemasAsServersWriteThem(t *testing.T) {
	for _, schema := range []string{
		`{"properties":{"a":{"items":[{"type":"string","pattern":"^(?!x)"}]}}}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"$ref":"#/definitions/l"}},"definitions":{"l":{"items":{"type":"string"}}}}`,
		`{"properties":{"a":{"items":{"maximum":1,"exclusiveMaximum":true}}}}`,
	} {
		_, err := Prepare([]byte(schema), `{"a":["b"]}`)
		equal(t, err, nil)
		_, err = Prepare([]byte(schema), `{"a":[1]}`)
		fails(t, err, "a.0: ")
	}
}

func TestNoReferenceIsFetched(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	equal(t, os.WriteFile(file, []byte("{}"), 0o600), nil)
	url := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("fetched") })).URL
	for _, ref := range []string{url, "file://" + file} {
		for _, word := range []string{"$ref", "$schema"} {
			_, err := Prepare([]byte(`{"`+word+`":"`+ref+`"}`), "{}")
			fails(t, err, "never fetched")
		}
	}
}

func FuzzPrepare(f *testing.F) {
	f.Add(`{"b":[1.0,null,true,{}],"a":"\ud83d\ude00\udb40\udc41\u007f<\n"}`)
	f.Add(`{"a":1,}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		exact, err := Prepare(nil, arguments)
		arguments = strings.TrimSpace(arguments)
		if err != nil || arguments == "" {
			return
		}
		var compact bytes.Buffer
		equal(t, json.Valid([]byte(arguments)) && json.Compact(&compact, exact) == nil, true)
		equal(t, compact.String(), string(exact))
		meant, _ := decode(arguments)
		sent, _ := decode(string(exact))
		equal(t, sent, meant)
	})
}

func FuzzShortenedLinesAreStillJSON(f *testing.F) {
	for limit := range 20 {
		f.Add("a\"\\\x01é<\n\\\\\"", limit)
	}
	f.Fuzz(func(t *testing.T, text string, limit int) {
		line, _ := json.Marshal([]any{text, text, 7})
		r := newLineReader(bytes.NewReader(line))
		r.maxString = limit
		short, _ := r.next()
		var got []any
		if json.Unmarshal(short, &got) != nil || len(got) != 3 || got[0] != got[1] ||
			limit > len(line) && !bytes.Equal(short, line) {
			t.Errorf("%s became %s", line, short)
		}
	})
}
