package mcp

import "testing"

func TestASecretIsFoundHoweverJSONSpellsIt(t *testing.T) {
	l := &Link{wire: new(stdio), secrets: secretsOf(Spec{Secrets: []string{"key/1234", "99887766"}})}
	for raw, want := range map[string]string{
		`{"z": 1.10, "a": "plain"}`: `{"z": 1.10, "a": "plain"}`,
		`{"a":"key\/1234"}`:         `{"a":"[redacted]"}`,
		`{"\u006bey/1234":1}`:       `{"[redacted]":1}`,
		`{"a":99887766}`:            "",
		`{"a":"key/1234","a":""}`:   "",
	} {
		equal(t, string(l.whole([]byte(raw))), want)
	}
}
