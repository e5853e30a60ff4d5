package conformance

import (
	"context"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

func TestGettingRoundAServersRuleIsGraveAtEveryDoor(t *testing.T) {
	t.Setenv("PAY_TOKEN", "Bearer bank")
	t.Setenv("MIND_KEY", "model")
	c := layCrew(t, "one", 1, obey, "")
	c.startWith(`
minds: [{name: local, url: MODEL, model: scripted, key_env: MIND_KEY}]
mcp_servers: [{name: bank, url: BANK, headers_env: {Authorization: PAY_TOKEN}, four_eyes: true}]
`)
	c.found()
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
		c.want(text, c.apply(text, false).Hold.Class, class)
	}
	owner := c.owner()
	wantWords(t, owner.hold(owner.held("toolkeeper, add the MCP server at "+c.bankURL+" as twin")).Words, "grave, since it has the address or a variable of server bank")
	owner.expect(200, "grave, since it sends $PAY_TOKEN", "POST /v1/servers", fields{"name": "mine", "url": elsewhere, "headers_env": fields{"Key": "PAY_TOKEN"}})
}

func TestATrialMakesOnlyTheRoutineCallsThatAreReadOnly(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, staffed, "")
	done := func(context.Context, []byte) (string, error) { return "done", nil }
	c.bank.Set(scripted.Tool{Name: "look", ReadOnly: true, Run: done}, scripted.Tool{Name: "tip", Idempotent: true, Run: done})
	c.startWith("minds: [{name: local, url: MODEL, model: scripted}]\nmcp_servers: [{name: bank, url: BANK, classes: {look: routine, tip: routine}}]")
	c.found()
	owner := c.owner()
	owner.draft(`{name: waiter, tools: [bank/*], cases: [{name: tips, ask: "call bank/look {}\ncall bank/tip {}", calls: [bank/tip]}]}`, nil)
	e := owner.try("waiter")
	c.want("the calls", list(len(c.calls("look")), len(c.calls("tip")), e.Trials[0].Withheld), "[1 0 [bank/tip]]")
}
