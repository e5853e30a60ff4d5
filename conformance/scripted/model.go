// Package scripted has servers that stand in for the world outside a cell, in
// tests and drills: a model, an MCP server and a weather service.
package scripted

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Request is what a Model was asked, in the same form for every API.
type Request struct {
	N        int    // 1 for the model's first request
	API      string // "openai", "responses" or "anthropic"
	Model    string
	Key      string
	System   string
	Messages []Message
	Tools    []string // as on the wire: "files__write_file"
	Body     []byte
	Header   http.Header `json:"-"`

	query url.Values
}

// Last is the newest message.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Asked is the text of the newest user message.
func (r Request) Asked() string {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			return m.Text
		}
	}
	return ""
}

// Results are the tools' results since the newest user message.
func (r Request) Results() []Message {
	var results []Message
	for _, m := range r.Messages {
		switch m.Role {
		case "user":
			results = nil
		case "tool":
			results = append(results, m)
		}
	}
	return results
}

// A Message is one turn, or one tool's result.
type Message struct {
	Role    string // "user", "assistant" or "tool"
	Text    string
	Calls   []Call
	CallID  string
	IsError bool // only Anthropic's API carries it
	Images  int

	raw string // as it was sent, if it is the model's own
}

// Sealed reports whether a turn of calls came back with the state that its maker gave it.
func (r Request) Sealed(m Message) bool {
	return strings.Contains(m.raw, sealOf(m.Calls)) || strings.Contains(m.raw, sealOf(m.Calls, r.boundTo()...))
}

// A Call asks for a tool. In a Reply, an empty ID is filled in, and a slash in
// Tool is sent as the wire's two underscores.
type Call struct{ ID, Tool, Arguments string }

// A Reply is what a Model does about a request.
type Reply struct {
	Text  string
	Calls []Call

	Delay time.Duration   // before anything is sent
	Block <-chan struct{} // nothing is sent until it is closed
	Pause <-chan struct{} // the text is streamed, and the rest waits until it is closed

	Status     int // other than 0 or 200, an error with Text as its message
	RetryAfter string

	TokensIn, TokensOut int64  // none are reported if both are 0
	Cut                 bool   // ends as if out of tokens
	Ending              string // in place of the usual reason for stopping
	Break               bool   // the stream ends without saying that the answer has
	Plain               bool   // one JSON object, though a stream was asked for
}

// A Model is a model server that speaks OpenAI's chat completions and responses, and
// Anthropic's messages. Like theirs, it refuses a malformed conversation.
type Model struct {
	maker  *Maker
	script func(Request) Reply

	mu       sync.Mutex
	requests []Request
	waiting  int
}

// NewModel returns a Model that calls script for each request, concurrently.
func NewModel(script func(Request) Reply) *Model { return anyMaker.NewModel(script) }

// NewModel returns a Model with the maker's ways.
func (m *Maker) NewModel(script func(Request) Reply) *Model { return &Model{maker: m, script: script} }

// Requests returns every well-formed request so far, in order of arrival.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Count is the number of Requests.
func (m *Model) Count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.requests)
}

// Waiting is the number of requests that are neither answered nor abandoned.
func (m *Model) Waiting() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waiting
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if m.maker == Ollama && r.URL.Path == "/api/ps" {
		loaded := object{"name": "scripted:latest", "context_length": ContextBytes / 4}
		sendJSON(w, http.StatusOK, object{"models": []object{loaded}})
		return
	}
	api, ok := m.maker.paths[r.URL.Path]
	if !ok || r.Method != http.MethodPost {
		m.maker.refuse(w, http.StatusNotFound, "no such path")
		return
	}
	req := Request{API: api, Key: m.maker.key(api, r.Header), Header: r.Header, query: r.URL.Query()}
	var err error
	if req.Body, err = io.ReadAll(r.Body); err == nil {
		err = req.parse()
	}
	if err != nil {
		m.maker.refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	if why := m.maker.check(&req, r.Header); why != "" {
		m.maker.refuse(w, http.StatusBadRequest, why)
		return
	}
	m.mu.Lock()
	req.N = len(m.requests) + 1
	m.requests = append(m.requests, req)
	m.waiting++
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.waiting--
	}()

	reply := m.script(req)
	reply.Calls = slices.Clone(reply.Calls)
	for i, c := range reply.Calls {
		reply.Calls[i] = Call{
			cmp.Or(c.ID, fmt.Sprintf("call_%d_%d", req.N, i)), onWire.Replace(c.Tool), c.Arguments,
		}
	}
	out := &responder{w: w, gone: r.Context().Done(), Reply: reply, maker: m.maker, req: &req}
	out.respond(api)
}

// onWire spells a tool's name as a model is given it.
var onWire = strings.NewReplacer("/", "__", "@", "__at__")
