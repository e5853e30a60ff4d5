package law

import (
	"bytes"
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

func crew(c *harness.Cell) (all []string) {
	for _, b := range harness.Must(c.ListBodies(c.T.Context(), &cellwardv1.ListBodiesRequest{})).Bodies {
		all = append(all, b.Name+" "+b.Rung+" "+b.Scope)
	}
	return all
}

func TestAManifestIsAppliedAsOneHoldOfItsHighestClass(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	owner := c.EnrolledOwner()
	if res := c.Apply(harness.AgentManifest, false); len(res.Changes) > 0 || res.Hold != nil {
		t.Fatalf("the manifest that the cell started with would change %v", res)
	}
	more := "\ufefflevels:\r\n  - {scope: f:ops, mode: prod}\r\ncrew:\r\n  - {name: scout, scope: f:ops/r:den, tools: " +
		"[bank/pay]}\r\n"
	dry := harness.Must(c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: more, DryRun: true}))
	res := c.Apply(more, false)
	c.Want("the changes", harness.Changes(res),
		"[consequential levels/u:one/f:ops consequential levels/u:one/f:ops/r:den grave bodies/scout]")
	c.Want("a dry run", harness.List(harness.Changes(dry), dry.Hold == nil, len(c.Facts("hold.opened"))),
		fmt.Sprint(harness.List(harness.Changes(res), true, 1)))
	harness.WantWords(t, res.Hold.Words, "Seat scout at room den on floor ops; tools: bank/pay.")
	c.Want("the crew before the Yes", len(crew(c.Cell)), "3")
	owner.Yes(res.Hold.Id, owner.App.Code(), "confirmed") // it seats a body in prod
	c.Want("the crew", crew(c.Cell),
		"[clerk active u:one echo active u:one librarian active u:one scout active u:one/f:ops/r:den]")
	c.Want("the room's mode",
		harness.Must(c.ListLevels(t.Context(), &cellwardv1.ListLevelsRequest{Scope: "f:ops/r:den"})).Levels[0].Mode, "prod")

	for text, want := range map[string]string{
		"mcp_servers: [{name: bank, url: BANK, classes: {pay: routine}}]": "[grave tools/bank/pay]",
		"mcp_servers: [{name: bank, url: BANK, classes: {pay: grave}}]":   "[consequential tools/bank/pay]",
		"mcp_servers: [{name: twin, url: BANK, classes: " +
			"{pay: routine}}]": "[consequential servers/twin grave tools/twin/pay]",
		"mcp_servers: [{name: local, command: [true]}]":                    "[grave servers/local]",
		"mcp_servers: [{name: bank, url: BANK}]\nlevels: [{scope: f:ops}]": "[]",
	} {
		res := c.Apply(text, false)
		c.Want(text, harness.Changes(res), want)
		if strings.Contains(want, "grave") != (res.Hold.GetClass() == "grave") {
			t.Errorf("%s gave the hold %v", text, res.Hold)
		}
	}
	for text, words := range map[string]string{
		"levels: [{scope: f:ops, mode: dev}]":         "cannot be made dev",
		"levels: [{scope: f:ops/r:loose, mode: dev}]": "cannot be dev",
		"levels: [{scope: u:two/f:ops}]":              "not within this cell",
		"crew: [{name: x, mind: other}]":              "neither the manifest nor the cell has",
		"crew:\n  - name: x\n    promt: hi":           "line 3",
	} {
		_, err := c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: text})
		harness.WantWords(t, err, words)
	}

	// A Yes is for the changes that were shown.
	stale := c.Apply("crew: [{name: a, prompt: one}, {name: b, prompt: two}]", false).Hold
	c.Agree(c.Apply("crew: [{name: a, prompt: other}]", false).Hold, nil)
	owner.Expect(409, "has changed since it was held", harness.Confirm(stale.Id), nil)
}

func TestPruneTakesAwayWhatTheManifestLeavesOut(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey,
		"  - {name: echo, scope: f:ops}\nlevels: [{scope: f:ops, approvers: [ada]}]\n")
	owner := c.EnrolledOwner()
	a := c.File("clerk, " + harness.Pay("ada"))
	h := c.NextHold(a, "open")
	res := c.Apply("", true)
	c.Want("the changes", harness.Changes(res),
		"[grave levels/u:one/f:ops consequential minds/local consequential servers/bank consequential bodies/clerk "+
			"consequential bodies/echo]")
	owner.Yes(res.Hold.Id, owner.App.Code(), "open") // echo leaves ada's floor
	owner.Enrol("ada", "f:ops").Login().Yes(res.Hold.Id, "", "confirmed")
	c.WantEnd(a, "failed", "clerk has left the crew")
	c.Want("its hold", c.HoldNow(h).Status, "cancelled")
	c.Want("the crew", crew(c.Cell), "[clerk decommissioned u:one echo active u:one librarian active u:one]")
	owner.Expect(400, "no body named", "POST /v1/asks", harness.Fields{"text": "@clerk hello"})

	c.Stop()
	c.Start()
	c.Want("the crew after a restart with the first manifest", crew(c.Cell)[0], "clerk decommissioned u:one")
}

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
	if bytes.Contains(harness.Must(os.ReadFile(c.TakeBackup())), []byte(key)) {
		t.Fatal("the key is in the store")
	}
}
