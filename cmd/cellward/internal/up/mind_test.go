package up

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
)

func TestTheMindOfUp(t *testing.T) {
	const librarian = `"crew":[{"name":"librarian","mind":"default"}]`
	for _, test := range []struct{ url, manifest, want string }{
		{"https://api.openai.com/v1", "",
			`"api":"responses","url":"https://api.openai.com/v1","model":"m","key_env":"OPENAI_API_KEY"}],` + librarian},
		{"api.anthropic.com", "",
			`"api":"anthropic","url":"https://api.anthropic.com","model":"m","key_env":"ANTHROPIC_API_KEY"}`},
		{"api.deepseek.com", "", `"api":"openai","url":"https://api.deepseek.com","model":"m","key_env":"DEEPSEEK_API_KEY"}`},
		{"https://a.openai.azure.com", "", `"model":"m","key_env":"AZURE_OPENAI_API_KEY"}`},
		{"https://api.openai.com.example", "", `"model":"m"}`},
		{"http://api.openai.com", "", `"model":"m"}`},
		{"localhost:11434/v1", "", `"url":"http://localhost:11434/v1","model":"m"}`},
		{"[::1]:1", "minds: [{name: a, url: 'http://a.example', model: a}]",
			`"url":"http://[::1]:1","model":"m"},{"name":"a"`},
		{"[::1]:1", "crew: [{name: librarian, mind: a}]", `"crew":[{"name":"librarian","mind":"a"}]`},
		{"[::1]:1", "{weather: true, crew: [{name: librarian, expose: [two]}]}",
			`"mind":"default","expose":["two"]}],"weather":{}`},
	} {
		m, err := cell.ParseManifest([]byte(test.manifest))
		if err != nil {
			t.Fatal(err)
		}
		if m, err = (mindFlags{url: test.url, model: "m"}).addTo(m); err != nil {
			t.Fatal(err)
		}
		if got, err := m.MarshalJSON(); err != nil || !strings.Contains(string(got), test.want) {
			t.Errorf("%s with %q gives %s, %v; want %s in it", test.url, test.manifest, got, err, test.want)
		}
	}
}
