package conformance

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func (c *crewCell) apply(text string, prune bool) *cellwardv1.ApplyManifestResponse {
	c.t.Helper()
	res, err := c.ApplyManifest(c.t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: c.manifest(text), Prune: prune})
	check(c.t, err)
	return res
}

func changes(res *cellwardv1.ApplyManifestResponse) (all []string) {
	for _, change := range res.Changes {
		all = append(all, change.Class+" "+change.Ref)
	}
	return all
}

func (c *testCell) crew() (all []string) {
	for _, b := range must(c.ListBodies(c.t.Context(), &cellwardv1.ListBodiesRequest{})).Bodies {
		all = append(all, b.Name+" "+b.Rung+" "+b.Scope)
	}
	return all
}

func TestAManifestIsAppliedAsOneHoldOfItsHighestClass(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	owner := c.enrolledOwner()
	if res := c.apply(crewManifest, false); len(res.Changes) > 0 || res.Hold != nil {
		t.Fatalf("the manifest that the cell started with would change %v", res)
	}
	more := "\ufefflevels:\r\n  - {scope: f:ops, mode: prod}\r\ncrew:\r\n  - {name: scout, scope: f:ops/r:den, tools: [bank/pay]}\r\n"
	dry := must(c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: more, DryRun: true}))
	res := c.apply(more, false)
	c.want("the changes", changes(res), "[consequential levels/u:one/f:ops consequential levels/u:one/f:ops/r:den grave bodies/scout]")
	c.want("a dry run", list(changes(dry), dry.Hold == nil, len(c.facts("hold.opened"))), fmt.Sprint(list(changes(res), true, 1)))
	wantWords(t, res.Hold.Words, "Seat scout at room den on floor ops; tools: bank/pay.")
	c.want("the crew before the Yes", len(c.crew()), "3")
	owner.yes(res.Hold.Id, owner.app.code(), "confirmed") // it seats a body in prod
	c.want("the crew", c.crew(), "[clerk active u:one echo active u:one librarian active u:one scout active u:one/f:ops/r:den]")
	c.want("the room's mode", must(c.ListLevels(t.Context(), &cellwardv1.ListLevelsRequest{Scope: "f:ops/r:den"})).Levels[0].Mode, "prod")

	for text, want := range map[string]string{
		"mcp_servers: [{name: bank, url: BANK, classes: {pay: routine}}]":  "[grave tools/bank/pay]",
		"mcp_servers: [{name: bank, url: BANK, classes: {pay: grave}}]":    "[consequential tools/bank/pay]",
		"mcp_servers: [{name: twin, url: BANK, classes: {pay: routine}}]":  "[consequential servers/twin grave tools/twin/pay]",
		"mcp_servers: [{name: local, command: [true]}]":                    "[grave servers/local]",
		"mcp_servers: [{name: bank, url: BANK}]\nlevels: [{scope: f:ops}]": "[]",
	} {
		res := c.apply(text, false)
		if c.want(text, changes(res), want); strings.Contains(want, "grave") != (res.Hold.GetClass() == "grave") {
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
		wantWords(t, err, words)
	}

	// A Yes is for the changes that were shown.
	stale := c.apply("crew: [{name: a, prompt: one}, {name: b, prompt: two}]", false).Hold
	c.agree(c.apply("crew: [{name: a, prompt: other}]", false).Hold, nil)
	owner.expect(409, "has changed since it was held", confirm(stale.Id), nil)
}

func TestPruneTakesAwayWhatTheManifestLeavesOut(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "  - {name: echo, scope: f:ops}\nlevels: [{scope: f:ops, approvers: [ada]}]\n")
	owner := c.enrolledOwner()
	a := c.file("clerk, " + pay("ada"))
	h := c.nextHold(a, "open")
	res := c.apply("", true)
	c.want("the changes", changes(res), "[grave levels/u:one/f:ops consequential minds/local consequential servers/bank consequential bodies/clerk consequential bodies/echo]")
	owner.yes(res.Hold.Id, owner.app.code(), "open") // echo leaves ada's floor
	owner.enrol("ada", "f:ops").login().yes(res.Hold.Id, "", "confirmed")
	c.wantEnd(a, "failed", "clerk has left the crew")
	c.want("its hold", c.holdNow(h).Status, "cancelled")
	c.want("the crew", c.crew(), "[clerk decommissioned u:one echo active u:one librarian active u:one]")
	owner.expect(400, "no body named", "POST /v1/asks", fields{"text": "@clerk hello"})

	c.stop()
	c.start()
	c.want("the crew after a restart with the first manifest", c.crew()[0], "clerk decommissioned u:one")
}

func TestAFollowersNewManifestIsAppliedBeforeItIsReady(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 3, obey, "")
	_, followers := c.roles()
	restart := func(text string) {
		followers[0].close()
		followers[0].cfg.Manifest = must(cell.ParseManifest([]byte(c.manifest(text))))
		followers[0].open()
		c.awaitReady()
	}
	restart("crew: [{name: sage, prompt: " + strings.Repeat("wisdom ", 12_000) + "}]\nmcp_servers: [{name: twin, url: BANK}]")
	c.wantEnd(c.file("sage, hello"), "replied", "done")
	c.want("the new server's tool", c.tool("twin/pay").GetRung(), "healthy")

	restart("crew: [{name: fool, mind: missing}]")
	for _, n := range c.status().Nodes {
		if (n.Name == followers[0].cfg.Node) != strings.Contains(fmt.Sprint(n.Lacks), "its --manifest was not applied: fool names the mind missing") {
			t.Errorf("%s lacks %v", n.Name, n.Lacks)
		}
	}
}

func TestSecretsGoByNameAndEachNodeSaysWhatItLacks(t *testing.T) {
	const key = "sk-heron-0123456789"
	file := filepath.Join(t.TempDir(), "key")
	check(t, os.WriteFile(file, []byte(key+"\r\n"), 0o600))
	t.Setenv("HERON_KEY_FILE", file)
	c := layCrew(t, "one", 3, obey, "")
	c.startWith(`
minds: [{name: near, url: MODEL, model: m, key_env: HERON_KEY}, {name: far, api: anthropic, url: MODEL, model: m, key_env: HERON_UNSET}]
mcp_servers: [{name: gone, command: [no-such-command-anywhere]}]
crew: [{name: clerk}, {name: sage, mind: far}]
`)
	c.found()
	c.wantEnd(c.file("clerk, hello"), "replied", "done")
	c.want("the key", c.lastRequest().Key, key)
	c.wantEnd(c.file("sage, hello"), "failed", "neither HERON_UNSET nor HERON_UNSET_FILE is set")
	wantWords(t, c.awaitServer("gone", "unhealthy").Why, "no-such-command-anywhere is not found")
	eventually(t, "every node says what it lacks", func() bool {
		return !slices.ContainsFunc(c.status().Nodes, func(n *cellwardv1.Node) bool { return len(n.Lacks) != 2 })
	})
	if bytes.Contains(must(os.ReadFile(c.backup())), []byte(key)) {
		t.Fatal("the key is in the store")
	}
}
