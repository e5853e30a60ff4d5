package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var full = string(must(os.ReadFile("testdata/full.yaml")))

func TestAFullManifest(t *testing.T) {
	clerk := Member{
		Name: "clerk", Scope: "f:ops", Prompt: "You pay invoices for the café.",
		Tools:     []string{"bank/pay", "files/*", "now"},
		Interests: []string{"watch-red"}, Expose: []string{"two"}, USDPerDay: new(0.0),
	}
	deputy := clerk
	deputy.Name = "deputy"
	clerk.Graph = []Node{
		{Name: "read", Tools: &[]string{"files/read_text_file"}, Next: []string{"pay", "refuse"}},
		{Name: "pay"}, {Name: "refuse", Tools: &[]string{}},
	}
	want := &Manifest{
		Levels: []Level{
			{HoldFor: Duration(24 * time.Hour)},
			{Scope: "f:ops", Mode: "prod", Approvers: []string{"ada", "lin"}, FourEyes: true},
			{Scope: "u:one/f:lab/r:bob", Experiment: true},
		},
		Minds: []Mind{{
			Name: "local", API: "openai", URL: "http://127.0.0.1:11434/v1", Model: "3.10",
			KeyEnv: "OPENAI_API_KEY", USDPerMTokIn: 0.25, MaxTokens: 4096,
		}},
		Servers: []Server{
			{
				Name: "files", Command: []string{"npx", "-y", "@modelcontextprotocol/server-filesystem", "/srv/notes"},
				Env: []string{"NOTES_TOKEN"}, Classes: map[string]string{"read_text_file": "routine"},
			},
			{
				Name: "bank", URL: "http://127.0.0.1:9000/mcp", Headers: map[string]string{"Authorization": "BANK_TOKEN"},
				Timeout: Duration(90 * time.Second),
			},
		},
		Crew: []Member{clerk, deputy, {Name: "librarian", Duties: []Duty{
			{"every hour", "review the notes"}, {"every 5 minutes", "review the notes"},
			{"every weekday at 09:00 in Europe/Oslo", "say good morning"},
		}}, {Name: "scout", Outside: true, DID: "did:key:z6MkhaXgBZDvotDkL5257faiztiGiC2QtKLGpbnnEGta2doK"}},
		MarkerKinds: []string{"watch-red"}, Weather: &Weather{}, Webhook: &Webhook{URLEnv: "HOLD_WEBHOOK"},
	}
	for name, text := range map[string]string{
		"clean":          full,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(full, "\n", "\r"),
		"markers":        "---\n" + full + "---\n# nothing more\n",
		"UTF-16":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(full)),
		"UTF-16BE":       must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(full)),
		"JSON":           string(must(json.Marshal(want))),
		"JSON with tabs": string(must(json.MarshalIndent(want, "\t", "\t"))),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %s, %v", name, must(json.Marshal(got)), err)
		}
	}
}

func TestEmptyManifests(t *testing.T) {
	for _, text := range []string{"", "\ufeff", "# later\n", "---\n", "{}", "null", "crew:\nminds: []\nweather: false"} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, &Manifest{}) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestFaults(t *testing.T) {
	const mind, server = "minds:\n- {name: m, model: x, ", "mcp_servers:\n- {name: s, "
	bomb := "crew:\n- &m0 {name: a}\n"
	for i := range 40 {
		bomb += fmt.Sprintf("- &m%d {<<: [*m%d, *m%[2]d]}\n", i+1, i)
	}
	for _, c := range [][2]string{
		{"crew:\n- name: a\n  promt: x", `line 3: crew[0]: unknown key "promt": did you mean "prompt"?`},
		{"{\n\"servers\": []}", `line 2: unknown key "servers": did you mean "mcp_servers"?`},
		{"crew: []\ncrew: []", `line 2: the key "crew" is on line 1 already`},
		{"{\"crew\": [],\n\"crew\": []}", `line 2: the key "crew" is on line 1 already`},
		{"// ours\n{\n\"crew\": []\n}", "neither JSON nor YAML has // comments"},
		{"crew:\n\t- name: a", "line 2: YAML does not allow a tab"},
		{"```yaml\ncrew: []\n```", "line 1: this is a Markdown fence"},
		{"crew:\n- name:\u00a0a\n  prompt: b", "no-break space"},
		{"crew:\n- name: caf\xe9", "line 2: this is not plain UTF-8"},
		{"{\x00}\x00", "line 1: this is not plain UTF-8"}, // UTF-16 with no byte order mark
		{"crew:\n- name: a\n  prompt: \x1b", "line 3: "},
		{"crew: []\n---\nminds: []", "line 2: a second document"},
		{"crew:\n- prompt: Note: pay", "line 2: mapping values"},
		{"crew: " + strings.Repeat("[", 64) + strings.Repeat("]", 64), "line 1: values are nested more than 64"},
		{strings.Repeat("[", 100_000), "line 1: "},
		{strings.Repeat(" ", maxSize+1), "larger than 1 MiB"},
		{bomb, "with its aliases written out"},
		{"crew:\n- &a {<<: *a}", "line 2: "},
		{"- a", "line 1: write keys and values"},
		{"crew:\n-\n", "line 2: crew[0]: this item is empty"},
		{"crew:\n- {name: a, prompt: !include x}", "has no tags"},
		{"levels:\n- mode: prod", "line 2: levels[0].scope: this is required"},
		{"levels:\n- scope: ops", `"ops" is not a scope`},
		{"levels:\n- scope: universe\n- scope: 'u:'", "line 3: levels[1].scope: this repeats levels[0].scope, on line 2"},
		{"levels:\n- {scope: f:a, mode: production}", `did you mean "prod"?`},
		{"levels:\n- {scope: f:a, experiment: true}", "only a room"},
		{"levels:\n- {scope: f:a, hold_for: 5}", "with its unit"},
		{"levels:\n- {scope: f:a, hold_for: -5s}", "negative"},
		{"levels:\n- {scope: f:a, four_eyes: maybe}", "true or false"},
		{mind + "url: localhost:80}", "minds[0].url: write a URL"},
		{mind + "url: 'http://a:hunter2@h'}", "user or password"},
		{mind + "url: 'http://h', key_env: sk-hunter2}", "looks like a secret"},
		{mind + "url: 'http://h', key_env: gsk_hunter2abcdefghijk}", "looks like a secret"},
		{mind + "url: 'http://h', usd_per_mtok_in: .nan}", "0 or more"},
		{mind + "url: 'http://h', usd_per_mtok_in: -1}", "0 or more"},
		{mind + "url: 'http://h', max_tokens: 1.5}", "whole number"},
		{server + "}", "command or url"},
		{server + "command: [a], url: 'http://h'}", "command or url"},
		{server + "command: npx -y x}", "mcp_servers[0].command: write a list"},
		{server + "command: [a], env: [TOKEN=hunter2]}", "env[0]: this looks like a secret"},
		{server + "command: [a, --api-key, hunter2hunter2]}", "has a password or a key"},
		{server + "command: [docker, -e, DB_PASSWORD=hunter2hunter2]}", "has a password or a key"},
		{server + "command: [a, 'Authorization: Bearer hunter2hunter2']}", "has a password or a key"},
		{server + "command: [a], classes: {read: rutine}}", `classes.read: "rutine" is not known: did you mean "routine"?`},
		{server + "url: 'http://h', headers_env: {Authorization: Bearer hunter2}}", "write only the name"},
		{server + "url: 'http://h', headers_env: {Authorization:Bearer hunter2}}", "write a header"},
		{"crew:\n- name: Clerk", `"Clerk" is not a name`},
		{"crew:\n- name: kernel", "the cell's own"},
		{"crew:\n- {name: echo, prompt: x}", "crew[0].prompt: echo is built in"},
		{"crew:\n- {name: planner, tools: [now]}", "takes only mind, prompt, usd_per_day"},
		{"crew:\n- {name: a, outside: true, mind: m}", "brings its own"},
		{"crew:\n- {name: a, outside: true, did: hunter2}", "did:key:"},
		{"crew:\n- {name: a, tools: [recal]}", `did you mean "recall"?`},
		{"crew:\n- {name: a, tools: [files/read*]}", "names no tool"},
		{"crew:\n- {name: a, duties: [{every: 0s, ask: x}]}", "duties[0].every: \"every 0s\": the shortest"},
		{"crew:\n- {name: a, tools: [f/a], graph: [{name: n, tools: [f/*]}]}", "never widen"},
		{"crew:\n- {name: a, graph: [{name: n, next: [n]}]}", "only runs forward"},
		{"crew:\n- {name: a, graph: [{name: n, next: [o]}]}", `no node "o"`},
		{"crew:\n- {name: a, graph: [{name: n}, {name: o}]}", "nothing leads"},
		{"webhook: {}", "url or url_env"},
	} {
		_, err := Parse([]byte(c[0]))
		got := fmt.Sprint(err)
		if err == nil || !strings.Contains(got, c[1]) || strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
			t.Errorf("%.80q: got %.300s; want one fault with %s", c[0], got, c[1])
		}
	}
}

func TestAllFaultsComeAtOnceInOrder(t *testing.T) {
	_, err := Parse(
		[]byte("crew:\n- name: a\n  max_rounds: many\n- name: a\nminds:\n- {name: m, url: 'http://h'}\nwether: true"))
	want := `line 3: crew[0].max_rounds: write a whole number from 0 to 2147483647
line 4: crew[1].name: this repeats crew[0].name, on line 2
line 6: minds[0].model: this is required
line 7: unknown key "wether": did you mean "weather"?`
	if fmt.Sprint(err) != want {
		t.Fatalf("got\n%v", err)
	}
}

func TestMatches(t *testing.T) {
	for tool, want := range map[string]bool{
		"files/a": true, "files/*": true, "bank/pay": true, "now": true, "files2/a": false,
		"files/": false, "bank/*": false, "ask": false,
	} {
		if Matches([]string{"files/*", "bank/pay", "now"}, tool) != want {
			t.Errorf("%s: want %v", tool, want)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"90s": "90s", "24h": "24h", "1h 30m": "90m", "7d": "168h", "1.5s": "1.5s", "0": "0s",
	} {
		var d Duration
		if err := d.UnmarshalText([]byte(text)); err != nil || d.String() != want {
			t.Errorf("%s: got %s, %v", text, d, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full)
	f.Add(`{"crew": [{"name": "a", "prompt": "\ud83d\ude00 \u007f \u0085 \/"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse([]byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("no line in %v", err)
			}
			return
		}
		if again, err := Parse(must(json.Marshal(m))); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v parses back as %+v, %v", m, again, err)
		}
	})
}
