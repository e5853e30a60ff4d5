package conformance

import (
	"strings"
	"testing"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestMisspeltToolsAndApproversAreRefusedOrShown(t *testing.T) {
	t.Parallel()
	// At its first start the cell cannot know, so it starts, and says what matches nothing.
	c := newCrew(t, 1, obey, "  - {name: teller, prompt: x, tools: [bank/blaance]}\nlevels: [{scope: 'f:ap', approvers: [max]}]\n")
	c.awaitServer("bank", "healthy")
	me := c.owner()
	warnings := func() string { return strings.Join(c.status().Warnings, "\n") }
	wantWords(t, warnings(), `teller names the tool bank/blaance, but server bank has no such tool; did you mean "balance"?`)
	wantWords(t, warnings(), `floor ap names the approver "max", who is not enrolled`)
	his := me.enrol("max", "").login()
	c.want("once he is enrolled", len(c.status().Warnings), "1")
	c.want("what others are told", decode[cellwardv1.Cell](his.do("GET /v1/cell", nil)).Warnings, "[]")

	for manifest, meant := range map[string]string{
		"mcp_servers: [{name: bank, url: BANK, classes: {pya: grave}}]":  `did you mean "pay"?`,
		"mcp_servers: [{name: bank, url: BANK, classes: {wire: grave}}]": "has no such tool",
		"mcp_servers: [{name: bank, url: BANK, approvers: [mxa]}]":       `did you mean "max"?`,
		"levels: [{scope: 'f:ap', approvers: [mxa]}]":                    `did you mean "max"?`,
		"crew: [{name: clerk, prompt: x, tools: [bank/pya]}]":            `did you mean "pay"?`,
		"crew: [{name: clerk, prompt: x, tools: [bank2/pya]}]":           `did you mean "bank/pay"?`,
		"crew: [{name: clerk, prompt: x, tools: [bnak/*]}]":              `did you mean "bank/*"?`,
	} {
		me.expect(400, meant, "POST /v1/manifest:apply", fields{"manifest": c.manifest(manifest)})
	}
	for manifest, warning := range map[string]string{
		"mcp_servers: [{name: bank2, url: BANK, classes: {pya: grave}}]": "cannot be checked until server bank2 lists its tools",
		"crew: [{name: clerk, prompt: x, tools: [ledger/post]}]":         "no server named ledger",
		"levels: [{scope: 'f:ap', approvers: [max, mae, zoe]}]":          `"zoe", who is not enrolled`,
		"crew: [{name: teller, prompt: y, tools: [bank/blaance]}]":       `did you mean "balance"?`,
	} {
		res := decode[cellwardv1.ApplyManifestResponse](me.do("POST /v1/manifest:apply", fields{"manifest": c.manifest(manifest), "dry_run": true}))
		wantWords(t, strings.Join(res.Warnings, "\n"), warning)
	}

	me.expect(400, `did you mean "max"?`, "POST /v1/levels:rule", fields{"scope": "f:ap", "approvers": []string{"mxa"}})
	me.say("toolkeeper, make bank/pya grave", "refused", `did you mean "pay"?`)
	me.do("POST /v1/drafts", fields{"template": "{name: bob, prompt: x, tools: [bank/pya]}"})
	me.say("put bob to work", "refused", `did you mean "pay"?`)
}
