package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const foreignBlock = `{
  // as an editor keeps it
  "mcpServers": {
    "AWS Docs": {
      "command": "uvx", "args": ["docs", "--port", 8080, "https://a.example//b"], "autoApprove": ["search"],
      "env": {"AWS_REGION": "us-east-1", "API_KEY": "hunter2", "MOTTO": "hunter3", "GH": "${env:GITHUB_TOKEN}"},
    },
    "db": {"command": "db", "env": {"API_KEY": "hunter4", "DATABASE_URL": "postgres://ada:hunter5@db/x"}},
    "far": {"type": "http", "url": "https://far.example/mcp", "headers": {"Authorization": "Bearer hunter6"}},
    "keyed": {"serverUrl": "https://keyed.example/mcp?api_key=hunter7"},
    "old": {"command": "old", "disabled": true}, /* no more */
  }
}`

func TestAnImportKeepsNoSecret(t *testing.T) {
	im, err := ImportServers(foreignBlock)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"mcp_servers":[{"name":"aws-docs","command":["uvx","docs","--port","8080","https://a.example//b"],` +
		`"env":["API_KEY","AWS_REGION=us-east-1","GH=$GITHUB_TOKEN","MOTTO"]},` +
		`{"name":"db","command":["db"],"env":["API_KEY=$DB_API_KEY","DATABASE_URL"]},` +
		`{"name":"far","url":"https://far.example/mcp","headers_env":{"Authorization":"FAR_AUTHORIZATION"}},` +
		`{"name":"keyed","url_env":"KEYED_URL"}]}`
	if got, _ := json.Marshal(im.Manifest); string(got) != want {
		t.Errorf("got %s", got)
	}
	if len(im.Needs) != 7 || im.Needs["DB_API_KEY"] != "for db, its API_KEY" ||
		strings.Contains(fmt.Sprint(im.Needs), "hunter") {
		t.Errorf("it needs %v", im.Needs)
	}
}

func TestAnImportTakesEachCommonShapeOrSaysWhyNot(t *testing.T) {
	const one = `{"a": {"command": "a"}}`
	for text, words := range map[string]string{
		one: "", `"a": {"command": "a"},`: "", `"mcpServers": ` + one: "", `{"servers": ` + one + `, "inputs": []}`: "",
		`{"mcp": {"servers": ` + one + `}}`: "",
		`{"mcpServers": {}}`:                "has no server",
		`mcpServers:`:                       "not a JSON object",
		`{"a": {"command": ["a"]}}`:         "cannot be read",
		`{"a": {"command": "a", "args": ["--key-file=of-2026.pem", "--auth=none", "--token=/run/t0ken-of-mine"]}}`: "",

		`{"a": {}}`: `server "a": give command or url`,
		`{"a": {"command": "a", "args": ["--token=hunter2hunter2"]}}`: "has a password or a key",
		`{"a": {"command": "a", "args": ["${workspaceFolder}"]}}`:     "nothing in a command is expanded",
	} {
		_, err := ImportServers(text)
		said := fmt.Sprint(err)
		if (err == nil) != (words == "") || !strings.Contains(said, words) || strings.Contains(said, "hunter") {
			t.Errorf("%s gives %v, want %q", text, err, words)
		}
	}
}

func FuzzImportServers(f *testing.F) {
	f.Add(foreignBlock)
	f.Fuzz(func(t *testing.T, text string) {
		im, err := ImportServers(text)
		if err != nil {
			return
		}
		if _, err := Check(im.Manifest); err != nil {
			t.Errorf("what was imported is no manifest: %v", err)
		}
	})
}

func TestAnObjectIsPassedOnInItsOrderWithItsTypes(t *testing.T) {
	const want = `{"z":[1,0.5,true,null,"2","<a>"],"a":9007199254740993}`
	for _, written := range []string{`{z: [1, .5, True, ~, "2", <a>], a: 9007199254740993}`, want, "'" + want + "'"} {
		m, err := Parse([]byte(`{"minds": [{"name": "m", "url": "http://m.example", "model": "m", "extra_body": ` + written + "}]}"))
		if err == nil {
			m, err = Check(m)
		}
		if err != nil || m.Minds[0].ExtraBody != want {
			t.Errorf("%s gives %+v, %v", written, m, err)
		}
	}
}

func TestTheKeysOfServersAndMindsAreChecked(t *testing.T) {
	for text, words := range map[string]string{
		"mcp_servers: [{name: a, command: [a], env: [API_KEY=hunter2]}]":   "looks like a secret",
		"mcp_servers: [{name: a, command: [a], env: [A, A=b]}]":            "this repeats",
		"mcp_servers: [{name: a, command: [a], sandbox: {read: [notes]}}]": "starts with / or ~/",
		"mcp_servers: [{name: a, url: 'http://a', sandbox: false}]":        "is for a command",

		"mcp_servers: [{name: a, url: 'http://a', oauth: {grant: client_credentials}}]": "secret_env: this is required",

		"minds: [{name: m, url: 'http://a', model: m, extra_body: [1]}]":    "a JSON object",
		"minds: [{name: m, url: 'http://a', model: m, context_tokens: 32}]": "at least 512",
		"crew: [{name: a, reply_schema: {type: objet}}]":                    "cannot be used",
	} {
		if _, err := Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("%s gives %v, want %q", text, err, words)
		}
	}
}
