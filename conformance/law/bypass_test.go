package law

import (
	"context"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
)

func TestGettingRoundAServersRuleIsGraveAtEveryDoor(t *testing.T) {
	t.Setenv("PAY_TOKEN", "Bearer bank")
	t.Setenv("MIND_KEY", "model")
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith(`
minds: [{name: local, url: MODEL, model: scripted, key_env: MIND_KEY}]
mcp_servers: [{name: bank, url: BANK, headers_env: {Authorization: PAY_TOKEN}, four_eyes: true}]
`)
	c.Found()
	const elsewhere = "http://localhost:9/mcp" // nothing is confirmed, so nothing dials it
	for text, class := range map[string]string{
		"mcp_servers: [{name: twin, url: BANK}]":                                                             "grave",
		"mcp_servers: [{name: twin, url: BANK, four_eyes: true, headers_env: {Authorization: PAY_TOKEN}}]":   "consequential",
		"mcp_servers: [{name: bank, url: " + elsewhere + ", headers_env: {Authorization: PAY_TOKEN}}]":       "grave",
		"mcp_servers: [{name: mine, url: " + elsewhere + ", four_eyes: true, headers_env: {Key: MIND_KEY}}]": "grave",
		"mcp_servers: [{name: docs, url: " + elsewhere + ", headers_env: {Authorization: DOCS_TOKEN}}]":      "consequential",
		"minds: [{name: mine, url: " + elsewhere + ", model: any, key_env: PAY_TOKEN}]":                      "grave",
		"minds: [{name: local, url: " + elsewhere + ", model: scripted, key_env: MIND_KEY}]":                 "grave",
		"minds: [{name: large, url: MODEL, model: larger, key_env: MIND_KEY}]":                               "consequential",
	} {
		c.Want(text, c.Apply(text, false).Hold.Class, class)
	}
	owner := c.Owner()
	harness.WantWords(t, owner.Hold(owner.Held("toolkeeper, add the MCP server at "+c.BankURL+" as twin")).Words,
		"grave, since it has the address or a variable of server bank")
	owner.Expect(200, "grave, since it sends $PAY_TOKEN", "POST /v1/servers", harness.Fields{
		"name": "mine", "url": elsewhere, "headers_env": harness.Fields{"Key": "PAY_TOKEN"},
	})
}

func TestATrialMakesOnlyTheRoutineCallsThatAreReadOnly(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Staffed, "")
	done := func(context.Context, []byte) (string, error) { return "done", nil }
	c.Bank.Set(scripted.Tool{Name: "look", ReadOnly: true, Run: done},
		scripted.Tool{Name: "tip", Idempotent: true, Run: done})
	c.StartWith("minds: [{name: local, url: MODEL, model: scripted}]\nmcp_servers: [{name: bank, url: BANK, classes: " +
		"{look: routine, tip: routine}}]")
	c.Found()
	owner := c.Owner()
	owner.Draft(
		`{name: waiter, tools: [bank/*], cases: [{name: tips, ask: "call bank/look {}\ncall bank/tip {}", calls: [bank/tip]}]}`, nil)
	e := owner.Try("waiter")
	c.Want("the calls", harness.List(len(c.Calls("look")), len(c.Calls("tip")), e.Trials[0].Withheld), "[1 0 [bank/tip]]")
}
