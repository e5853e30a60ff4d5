package law

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestAFollowersNewManifestIsAppliedBeforeItIsReady(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Obey, "")
	_, followers := c.Roles()
	restart := func(text string) {
		followers[0].Close()
		followers[0].Config.Manifest = harness.Must(cell.ParseManifest([]byte(c.Manifest(text))))
		followers[0].Open()
		c.AwaitReady()
	}
	restart("crew: [{name: sage, prompt: " + strings.Repeat("wisdom ", 12_000) +
		"}]\nmcp_servers: [{name: twin, url: BANK}]")
	c.WantEnd(c.File("sage, hello"), "replied", "done")
	c.Want("the new server's tool", c.Tool("twin/pay").GetRung(), "healthy")

	restart("crew: [{name: fool, mind: missing}]")
	for _, n := range c.Status().Nodes {
		if (n.Name == followers[0].Config.Node) != strings.Contains(fmt.Sprint(n.Lacks),
			"its --manifest was not applied: fool names the mind missing") {
			t.Errorf("%s lacks %v", n.Name, n.Lacks)
		}
	}
}

func TestSecretsGoByNameAndEachNodeSaysWhatItLacks(t *testing.T) {
	const key = "sk-heron-0123456789"
	file := filepath.Join(t.TempDir(), "key")
	harness.Check(t, os.WriteFile(file, []byte(key+"\r\n"), 0o600))
	t.Setenv("HERON_KEY_FILE", file)
	c := harness.PlanAgentCell(t, "one", 3, harness.Obey, "")
	c.StartWith(`
minds: [{name: near, url: MODEL, model: m, key_env: HERON_KEY}, {name: far, api: anthropic, url: MODEL, model: m, key_env: HERON_UNSET}]
mcp_servers: [{name: gone, command: [no-such-command-anywhere]}]
crew: [{name: clerk}, {name: sage, mind: far}]
`)
	c.Found()
	c.WantEnd(c.File("clerk, hello"), "replied", "done")
	c.Want("the key", c.LastRequest().Key, key)
	c.WantEnd(c.File("sage, hello"), "failed", "neither HERON_UNSET nor HERON_UNSET_FILE is set")
	harness.WantWords(t, c.AwaitServer("gone", "unhealthy").Why, "no-such-command-anywhere is not found")
	harness.Eventually(t, "every node says what it lacks", func() bool {
		return !slices.ContainsFunc(c.Status().Nodes, func(n *cellwardv1.Node) bool { return len(n.Lacks) != 2 })
	})
	if c.RowsWith(key) != nil {
		t.Fatal("the key is in the store")
	}
}
