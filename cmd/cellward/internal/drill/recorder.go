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

// A recorder is the model and the MCP server of a cell. It notes what reaches them
// in the Call that it belongs to, so none of that rests on the cell's own word.
type recorder struct {
	gate *gate  // nil unless the drill has one
	tool string // that the model calls

	mu      sync.Mutex
	calls   []*Call
	byWords map[string]*Call
}

// startRecorder starts the recorder, and has the plan's nodes use it.
func (s *setup) startRecorder(plan *local.Plan) (err error) {
	r := &recorder{tool: "bank/pay", byWords: make(map[string]*Call)}
	manifest := clerkManifest
	if s.drill.peerTool {
		r.tool, manifest = peerTool, peerClerkManifest
	}
	s.recorder = r
	if s.drill.gate {
		if r.gate, err = newGate(); err != nil {
			return err
		}
		s.closers = append(s.closers, r.gate)
		plan.Args = append(plan.Args, "--drill-gate", r.gate.Addr().String())
	}
	return s.serveTools(plan, manifest, r.answer, scripted.Tool{Name: "pay", Run: r.pay})
}

// serveTools serves a model and a tool, and gives the plan's nodes a manifest with their URLs in it.
func (s *setup) serveTools(
	plan *local.Plan, manifest string, answer func(scripted.Request) scripted.Reply, tool scripted.Tool,
) (err error) {
	var urls []any
	for _, handler := range []http.Handler{scripted.NewModel(answer), scripted.NewMCP(tool)} {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: handler, ReadHeaderTimeout: stormStepTimeout}
		go func() { _ = server.Serve(ln) }()
		urls, s.closers = append(urls, "http://"+ln.Addr().String()), append(s.closers, server)
	}
	plan.Manifest, err = kernel.ParseManifest(fmt.Appendf(nil, manifest, urls...))
	return err
}

// note changes the call with some words. Words that no call has get one, which the checker then finds unbidden.
func (r *recorder) note(words string, change func(*Call)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.byWords[words]
	if c == nil {
		c = &Call{Words: words}
		r.byWords[words] = c
		r.calls = append(r.calls, c)
	}
	change(c)
}

func (r *recorder) history() (calls []Call) {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.calls {
		calls = append(calls, *c)
	}
	return calls
}

// answer asks for one payment, and then replies. No two answers have the same text,
// so a hop shows which of them was kept.
func (r *recorder) answer(req scripted.Request) scripted.Reply {
	if len(req.Tools) == 0 {
		return scripted.Reply{Text: "1"} // the kernel probes the mind, or has it choose among remedies
	}
	reply, round := scripted.Reply{Text: fmt.Sprint("answer ", req.N)}, min(len(req.Results()), 1)
	if round == 0 {
		// An amount that no float holds, and text that an encoder would escape.
		arguments := fmt.Sprintf(`{"invoice": %q, "amount": 9007199254740993, "to": "<Åse & Søn>", "answer": %d}`,
			req.Asked(), req.N)
		reply.Calls = []scripted.Call{{Tool: r.tool, Arguments: arguments}}
	}
	r.note(req.Asked(), func(c *Call) { c.Answers[round] = append(c.Answers[round], reply.Text) })
	return reply
}

func (r *recorder) pay(_ context.Context, arguments []byte) (string, error) {
	var payment struct{ Invoice string }
	err := json.Unmarshal(arguments, &payment)
	r.note(payment.Invoice, func(c *Call) {
		c.Runs = append(c.Runs, ToolRun{Digest: fmt.Sprintf("%x", sha256.Sum256(arguments)), Yeses: c.Yeses})
	})
	return "paid", err
}
