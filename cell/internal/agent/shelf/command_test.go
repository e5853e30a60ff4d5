package shelf

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did/token"
)

func TestReadServer(t *testing.T) {
	for text, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem@1.2 /srv": `filesystem ["npx" "-y" "@modelcontextprotocol/server-filesystem@1.2" "/srv"]`,
		"`uvx mcp-server-git --repo .`":                           `git ["uvx" "mcp-server-git" "--repo" "."]`,
		`"/opt/my tools/notes-mcp" "a b" ''`:                      `notes ["/opt/my tools/notes-mcp" "a b" ""]`,
		"python3 /srv/Bank_Server.py $HOME; rm":                   `bank ["python3" "/srv/Bank_Server.py" "$HOME;" "rm"]`,
		"<https://mcp.docs.example/mcp>":                          "docs [] https://mcp.docs.example/mcp",
		"http://127.0.0.1:9000/mcp":                               "local-9000 [] http://127.0.0.1:9000/mcp",
		`notes "open`:                                             "never closed",
	} {
		spec, err := readServer(text)
		got := strings.TrimSpace(fmt.Sprintf("%s %q %s", nameFor(spec), spec.Command, spec.URL))
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && got != want {
			t.Errorf("%s: got %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestAQuotedCommandReadsBackAndGetsAName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[^"\x00]{0,12}`), 1, 6).Draw(t, "words")
		got, err := splitCommand(`"` + strings.Join(words, `"  "`) + `"`)
		if err != nil || !slices.Equal(got, words) {
			t.Fatalf("got %q and %v", got, err)
		}
		if name := nameFor(manifest.Server{Command: words}); token.CheckName(name) != nil {
			t.Fatalf("the name is %q", name)
		}
	})
}
