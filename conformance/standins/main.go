// Standins serves a scripted model and an MCP server named bank on loopback, for
// the page's tests and docs/first-hour.md, until its input ends. It prints its URL.
//
// The model says its words back, or for "pay ARGUMENTS" calls bank/pay, at cell two if it has that. A reply
// to "slowly …", or after a payment to "slow", stays unfinished until POST /finish.
// The bank turns down a payment to "declined". GET /calls lists its calls.
// At /guarded is the bank again, for those who have logged in with OAuth.
// As the workshop it drafts a teller and puts that to work, and as a reviewer it passes everything.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/conformance/scripted"
)

const teller = `
name: teller
prompt: You settle invoices.
tools: [bank/pay]
graph:
  - {name: read, next: [settle, decline]}
  - {name: settle, tools: []}
  - {name: decline, tools: []}
cases:
  - {name: pays, ask: 'pay {"to": "bo"}', calls: [bank/pay]}
  - {name: talks, ask: good morning, contains: [morning]}
`

func workshop(req scripted.Request) scripted.Reply {
	draft, _ := json.Marshal(map[string]string{"template": teller})
	steps := []scripted.Call{
		{Tool: "draft", Arguments: string(draft)}, {Tool: "put_to_work", Arguments: `{"name": "teller"}`},
	}
	if done := len(req.Results()); done < len(steps) {
		return scripted.Reply{Calls: steps[done : done+1]}
	}
	return scripted.Reply{Text: req.Last().Text}
}

func main() {
	port := flag.Int("port", 0, "the port on 127.0.0.1; by default, any that is free")
	flag.Parse()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		log.Fatalf("%v; choose another --port", err)
	}

	finish := make(chan struct{}, 1)
	model := scripted.NewModel(func(req scripted.Request) scripted.Reply {
		if strings.Contains(req.System, "You are the workshop") {
			return workshop(req)
		} else if strings.Contains(req.System, "Begin your answer with PASS") {
			return scripted.Reply{Text: "PASS. It does what it says."}
		}
		reply := scripted.Reply{Text: req.Asked(), TokensIn: 420, TokensOut: 64}
		if results := req.Results(); len(results) > 0 {
			reply.Text = "The bank says: **" + results[0].Text + "**."
			if strings.Contains(req.Asked(), `"slow"`) {
				reply.Pause = finish
			}
		} else if arguments, ok := strings.CutPrefix(req.Asked(), "pay "); ok && len(req.Tools) > 0 {
			tool := "bank/pay"
			if slices.Contains(req.Tools, "bank__pay__at__two") {
				tool += "@two"
			}
			reply.Text, reply.Calls = "", []scripted.Call{{Tool: tool, Arguments: arguments}}
		} else if words, ok := strings.CutPrefix(req.Asked(), "slowly "); ok {
			reply.Text, reply.Pause = words, finish
		}
		return reply
	})
	bank := scripted.NewMCP(scripted.Tool{Name: "pay", Description: "Pays someone.",
		Run: func(ctx context.Context, arguments []byte) (string, error) {
			if strings.Contains(string(arguments), `"nobody"`) { // so that its outcome can be made unknown
				<-ctx.Done()
			}
			if strings.Contains(string(arguments), `"declined"`) {
				return "", errors.New("no funds")
			}
			if strings.Contains(string(arguments), `"=1+1"`) { // which a spreadsheet would take for a formula
				return "=1+1 is paid", nil
			}
			return "paid", nil
		}})

	mux := http.NewServeMux()
	mux.Handle("/v1/", model)
	mux.Handle("/mcp", bank)
	issuer := scripted.NewIssuer()
	guarded := issuer.Guard("http://"+listener.Addr().String(), bank)
	mux.Handle("/", issuer)
	mux.Handle("/guarded", guarded)
	mux.Handle("/.well-known/oauth-protected-resource", guarded)
	mux.HandleFunc("POST /finish", func(http.ResponseWriter, *http.Request) { finish <- struct{}{} })
	mux.HandleFunc("GET /calls", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(append([]scripted.Call{}, bank.Calls()...))
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { log.Fatal(server.Serve(listener)) }()
	fmt.Println("http://" + listener.Addr().String())
	_, _ = io.Copy(io.Discard, os.Stdin)
}
