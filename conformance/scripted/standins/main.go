// Standins serves a scripted model and an MCP server named bank on loopback, for
// the page's tests, until its input ends. It prints its URL.
//
// The model says its words back, or for "pay ARGUMENTS" calls bank/pay. A reply
// to "slowly …" stays unfinished until POST /finish. GET /calls lists the bank's calls.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/cellward/cellward/conformance/scripted"
)

func main() {
	finish := make(chan struct{}, 1)
	model := scripted.NewModel(func(req scripted.Request) scripted.Reply {
		reply := scripted.Reply{Text: req.Asked(), TokensIn: 420, TokensOut: 64}
		if results := req.Results(); len(results) > 0 {
			reply.Text = "The bank says: **" + results[0].Text + "**."
		} else if arguments, ok := strings.CutPrefix(req.Asked(), "pay "); ok {
			reply.Text, reply.Calls = "", []scripted.Call{{Tool: "bank/pay", Arguments: arguments}}
		} else if words, ok := strings.CutPrefix(req.Asked(), "slowly "); ok {
			reply.Text, reply.Pause = words, finish
		}
		return reply
	})
	bank := scripted.NewMCP(scripted.Tool{Name: "pay", Description: "Pays someone.", Run: func(ctx context.Context, arguments []byte) (string, error) {
		if strings.Contains(string(arguments), `"nobody"`) { // so that its outcome can be made unknown
			<-ctx.Done()
		}
		return "paid", nil
	}})

	mux := http.NewServeMux()
	mux.Handle("/v1/", model)
	mux.Handle("/mcp", bank)
	mux.HandleFunc("POST /finish", func(http.ResponseWriter, *http.Request) { finish <- struct{}{} })
	mux.HandleFunc("GET /calls", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(append([]scripted.Call{}, bank.Calls()...))
	})
	fmt.Println(httptest.NewServer(mux).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
