package scenario

import (
	"context"
	"net"
	"slices"
	"sync"

	"github.com/cellward/cellward/conformance/scripted"
)

const paySchema = `{"type":"object","required":["to"],"properties":{
	"to":{"type":"string"},"amount":{"type":"number"},"memo":{"type":"string","default":"none"}}}`

// A bank is an MCP server whose calls a scenario can stall.
type bank struct {
	server   *scripted.MCP
	listener net.Listener
	shown    int // how many calls have been

	mu      sync.Mutex
	stalled chan struct{} // nil unless calls must wait for it to close
}

func newBank() *bank {
	b := &bank{server: scripted.NewMCP()}
	b.offer(scripted.Tool{Name: "pay", Description: "Pays someone.", Schema: paySchema, ReadOnly: true}, "paid")
	b.offer(scripted.Tool{Name: "balance"}, "100")
	return b
}

func (b *bank) offer(tool scripted.Tool, result string) {
	tool.Run = func(context.Context, []byte) (string, error) {
		b.mu.Lock()
		stalled := b.stalled
		b.mu.Unlock()
		if stalled != nil {
			<-stalled
		}
		return result, nil
	}
	b.server.Set(tool)
}

func (b *bank) stall() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stalled == nil {
		b.stalled = make(chan struct{})
	}
}

func (b *bank) answer() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stalled != nil {
		close(b.stalled)
		b.stalled = nil
	}
}

func (b *bank) news() (news []string) {
	calls := b.server.Calls()
	for _, call := range calls[b.shown:] {
		news = append(news, "the bank is called: "+call.Tool+" "+call.Arguments)
	}
	b.shown = len(calls)
	slices.Sort(news) // those of one step may arrive in any order
	return tally(news)
}

func (r *runner) directBank(command string) {
	switch verb, rest := cut(command); verb {
	case "offers":
		name, hint := cut(rest)
		r.bank.offer(scripted.Tool{Name: name, ReadOnly: hint == "read-only", Idempotent: hint == "idempotent"}, "done")
	case "stalls":
		r.bank.stall()
	case "answers":
		r.bank.answer()
	case "closes":
		r.check(r.bank.listener.Close())
	default:
		r.failf("the bank cannot do that; see the package's comment")
	}
}
