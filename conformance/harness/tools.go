package harness

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// AskBody returns the words that make Obey ask another body.
func AskBody(body, text string) string {
	return "call ask " + JSONOf(Fields{"body": body, "text": text})
}

// CallTo returns the words that make Obey call a tool.
func CallTo(tool string, arguments Fields) string { return "call " + tool + " " + JSONOf(arguments) }

// BankWithBalance returns a bank whose balance is so many bytes long.
func BankWithBalance(bytes int) *scripted.MCP {
	balance := strings.Repeat("9", bytes)
	return scripted.NewMCP(scripted.Tool{
		Name: "balance", Run: func(context.Context, []byte) (string, error) { return balance, nil },
	})
}

// Pay returns the words that make Obey pay someone.
func Pay(to string) string { return `call bank/pay {"to":"` + to + `"}` }

// Resolve gives an unknown outcome as the owner.
func (c *Cell) Resolve(h *cellwardv1.Hold, outcome string) *cellwardv1.Hold {
	c.T.Helper()
	h, err := c.ResolveHold(c.T.Context(), &cellwardv1.ResolveHoldRequest{Id: h.Id, Outcome: outcome})
	Check(c.T, err)
	return h
}

// HoldNow returns a hold as it is now.
func (c *Cell) HoldNow(h *cellwardv1.Hold) *cellwardv1.Hold {
	return Must(c.GetHold(c.T.Context(), &cellwardv1.GetHoldRequest{Id: h.Id}))
}

// Tool returns a tool of the shelf.
func (c *Cell) Tool(name string) *cellwardv1.Tool {
	for _, t := range Must(c.ListTools(c.T.Context(), &cellwardv1.ListToolsRequest{})).Tools {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// AwaitServer returns an MCP server once it is on a rung.
func (c *Cell) AwaitServer(name, rung string) (found *cellwardv1.Server) {
	c.T.Helper()
	Eventually(c.T, "server "+name+" is "+rung, func() bool {
		for _, s := range Must(c.ListServers(c.T.Context(), &cellwardv1.ListServersRequest{})).Servers {
			if s.Name == name {
				found = s
			}
		}
		return found.GetRung() == rung
	})
	return found
}

// StallPayments makes each payment wait, once it has begun, until release is called.
func (c *AgentCell) StallPayments() (release func()) {
	gate := make(chan struct{})
	release = sync.OnceFunc(func() { close(gate) })
	c.T.Cleanup(release)
	c.Bank.Set(scripted.Tool{Name: "pay", Description: "Pays someone.", Schema: PaySchema, ReadOnly: true,
		Run: func(context.Context, []byte) (string, error) {
			<-gate
			return "paid", nil
		}})
	return release
}

// AwaitPayments returns once so many payments have reached the bank.
func (c *AgentCell) AwaitPayments(n int) {
	c.T.Helper()
	Eventually(c.T, fmt.Sprint(n, " payments have begun"), func() bool { return len(c.Calls("pay")) == n })
}
