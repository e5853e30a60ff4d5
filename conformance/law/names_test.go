package law

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestMisspeltToolsAndApproversAreRefusedOrShown(t *testing.T) {
	t.Parallel()
	// At its first start the cell cannot know, so it starts, and says what matches nothing.
	c := harness.NewAgentCell(t, 1, harness.Obey,
		"  - {name: teller, prompt: x, tools: [bank/blaance]}\nlevels: [{scope: 'f:ap', approvers: [max]}]\n")
	c.AwaitServer("bank", "healthy")
	me := c.Owner()
	warnings := func() string { return strings.Join(c.Status().Warnings, "\n") }
	harness.WantWords(t, warnings(),
		`teller names the tool bank/blaance, but server bank has no such tool; did you mean "balance"?`)
	harness.WantWords(t, warnings(), `floor ap names the approver "max", who is not enrolled`)
	his := me.Enrol("max", "").Login()
	c.Want("once he is enrolled", len(c.Status().Warnings), "1")
	c.Want("what others are told", harness.Decode[cellwardv1.Cell](his.Do("GET /v1/cell", nil)).Warnings, "[]")

	for manifest, meant := range map[string]string{
		"mcp_servers: [{name: bank, url: BANK, classes: {pya: grave}}]":  `did you mean "pay"?`,
		"mcp_servers: [{name: bank, url: BANK, classes: {wire: grave}}]": "has no such tool",
		"mcp_servers: [{name: bank, url: BANK, approvers: [mxa]}]":       `did you mean "max"?`,
		"levels: [{scope: 'f:ap', approvers: [mxa]}]":                    `did you mean "max"?`,
		"crew: [{name: clerk, prompt: x, tools: [bank/pya]}]":            `did you mean "pay"?`,
		"crew: [{name: clerk, prompt: x, tools: [bank2/pya]}]":           `did you mean "bank/pay"?`,
		"crew: [{name: clerk, prompt: x, tools: [bnak/*]}]":              `did you mean "bank/*"?`,
	} {
		me.Expect(400, meant, "POST /v1/manifest:apply", harness.Fields{"manifest": c.Manifest(manifest)})
	}
	for manifest, warning := range map[string]string{
		"mcp_servers: [{name: bank2, url: BANK, classes: " +
			"{pya: grave}}]": "cannot be checked until server bank2 lists its tools",
		"crew: [{name: clerk, prompt: x, tools: [ledger/post]}]":   "no server named ledger",
		"levels: [{scope: 'f:ap', approvers: [max, mae, zoe]}]":    `"zoe", who is not enrolled`,
		"crew: [{name: teller, prompt: y, tools: [bank/blaance]}]": `did you mean "balance"?`,
	} {
		res := harness.Decode[cellwardv1.ApplyManifestResponse](me.Do("POST /v1/manifest:apply",
			harness.Fields{"manifest": c.Manifest(manifest), "dry_run": true}))
		harness.WantWords(t, strings.Join(res.Warnings, "\n"), warning)
	}

	me.Expect(400, `did you mean "max"?`, "POST /v1/levels:rule",
		harness.Fields{"scope": "f:ap", "approvers": []string{"mxa"}})
	me.Say("toolkeeper, make bank/pya grave", "refused", `did you mean "pay"?`)
	me.Do("POST /v1/drafts", harness.Fields{"template": "{name: bob, prompt: x, tools: [bank/pya]}"})
	me.Say("put bob to work", "refused", `did you mean "pay"?`)
}
