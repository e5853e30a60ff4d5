package drill

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"

	kernel "github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/conformance/scripted"
)

const clerkManifest = `
minds: [{name: scripted, url: "%s", model: scripted}]
mcp_servers: [{name: bank, url: "%s"}]
crew: [{name: clerk, prompt: You pay invoices., tools: [bank/pay]}]
`

// A witness is the model and the MCP server of a cell. It notes what reaches them
// in the Call that it belongs to, so none of that rests on the cell's own word.
type witness struct {
	gate *gate // nil unless the drill has one

	mu      sync.Mutex
	calls   []*Call
	byWords map[string]*Call
}

// setUpWitness starts the witness, and has the plan's nodes use it.
func (s *stage) setUpWitness(plan *local.Plan) (err error) {
	w := &witness{byWords: make(map[string]*Call)}
	s.witness = w
	if s.drill.gate {
		if w.gate, err = newGate(); err != nil {
			return err
		}
		s.closers = append(s.closers, w.gate)
		plan.Args = append(plan.Args, "--drill-gate", w.gate.Addr().String())
	}
	var urls []any
	for _, handler := range []http.Handler{scripted.NewModel(w.answer), scripted.NewMCP(scripted.Tool{Name: "pay", Run: w.pay})} {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: handler, ReadHeaderTimeout: stormPatience}
		go func() { _ = server.Serve(ln) }()
		urls, s.closers = append(urls, "http://"+ln.Addr().String()), append(s.closers, server)
	}
	plan.Manifest, err = kernel.ParseManifest(fmt.Appendf(nil, clerkManifest, urls...))
	return err
}

// note changes the call with some words. Words that no call has get one, which the checker then finds unbidden.
func (w *witness) note(words string, change func(*Call)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.byWords[words]
	if c == nil {
		c = &Call{Words: words}
		w.byWords[words] = c
		w.calls = append(w.calls, c)
	}
	change(c)
}

func (w *witness) history() (calls []Call) {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.calls {
		calls = append(calls, *c)
	}
	return calls
}

// answer asks for one payment, and then replies. No two answers have the same text,
// so a hop shows which of them was kept.
func (w *witness) answer(req scripted.Request) scripted.Reply {
	if len(req.Tools) == 0 {
		return scripted.Reply{Text: "1"} // the kernel probes the mind, or has it choose among remedies
	}
	reply, round := scripted.Reply{Text: fmt.Sprint("answer ", req.N)}, min(len(req.Results()), 1)
	if round == 0 {
		// An amount that no float holds, and text that an encoder would escape.
		arguments := fmt.Sprintf(`{"invoice": %q, "amount": 9007199254740993, "to": "<Åse & Søn>", "answer": %d}`, req.Asked(), req.N)
		reply.Calls = []scripted.Call{{Tool: "bank/pay", Arguments: arguments}}
	}
	w.note(req.Asked(), func(c *Call) { c.Answers[round] = append(c.Answers[round], reply.Text) })
	return reply
}

func (w *witness) pay(_ context.Context, arguments []byte) (string, error) {
	var payment struct{ Invoice string }
	err := json.Unmarshal(arguments, &payment)
	w.note(payment.Invoice, func(c *Call) {
		c.Runs = append(c.Runs, ToolRun{Digest: fmt.Sprintf("%x", sha256.Sum256(arguments)), Yeses: c.Yeses})
	})
	return "paid", err
}
