package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/cellward/cellward/cell/internal/client/web"
)

// httpWire is the wire to a server at a URL: the SDK's, over a RoundTripper of ours.
type httpWire struct {
	sdk.Transport
	endpoint *url.URL
	headers  map[string]string
	tokens   Tokens
	life     context.Context
	end      context.CancelFunc
	turns    *semaphore.Weighted // for large results

	legacy  bool
	waiting sync.Map // jsonrpc.ID to *exchange, for the answers that come on its one stream

	inSession atomic.Bool
	moved     atomic.Pointer[url.URL]    // where the greeting was redirected
	last      atomic.Pointer[refusal]    // of the latest request that asked something, unless that was taken
	noToken   atomic.Pointer[tokenError] // why a request that was refused could be given no better one
	token     atomic.Pointer[string]     // the latest that was sent
}

// A refusal is a request that got no answer of MCP's.
type refusal struct {
	status int
	err    error
}

func newHTTPWire(spec Spec, legacy bool) (*httpWire, error) {
	u, err := url.Parse(strings.TrimSpace(spec.URL))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("an MCP server's URL should look like http://127.0.0.1:9000/mcp")
	}
	w := &httpWire{endpoint: u, headers: spec.Headers, tokens: spec.Tokens, legacy: legacy}
	w.turns = semaphore.NewWeighted(linkLargeResults)
	w.life, w.end = context.WithCancel(context.Background())
	client := web.Client(w, 0)
	w.Transport = &sdk.StreamableClientTransport{Endpoint: u.String(), MaxEventSize: maxMessage, HTTPClient: client}
	if legacy {
		w.Transport = &sdk.SSEClientTransport{Endpoint: u.String(), MaxEventSize: maxMessage, HTTPClient: client}
	}
	return w, nil
}

func (w *httpWire) hangUp()  { w.end() }
func (w *httpWire) greeted() { w.inSession.Store(true) }

func (w *httpWire) lastStatus() int {
	if r := w.last.Load(); r != nil {
		return r.status
	}
	return 0
}

// failure says why a greeting failed. The SDK tries an older one after any refusal, and tells only of that.
func (w *httpWire) failure(err error) error {
	if lack := w.noToken.Load(); lack != nil {
		return *lack
	}
	if r := w.last.Load(); r != nil && r.err != nil {
		return r.err
	}
	return err
}

func (w *httpWire) explain(err error) string {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	return w.redact(plainly(err))
}

func (w *httpWire) redact(text string) string {
	if token := w.token.Load(); token != nil {
		return secretsOf(Spec{Secrets: []string{*token}}).redact(text)
	}
	return text
}

func (w *httpWire) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case w.life.Err() != nil:
		return nil, errClosed
	case web.Origin(req.URL) != web.Origin(w.endpoint):
		return nil, fmt.Errorf("it asks for its messages at %s, which is not where it was configured", web.Origin(req.URL))
	}
	ctx, cancel := context.WithCancel(req.Context())
	forget := context.AfterFunc(w.life, cancel)
	release := func() { forget(); cancel() }

	x := exchangeFor(req)
	if w.legacy && x.id.IsValid() {
		w.waiting.Store(x.id, x)
		context.AfterFunc(req.Context(), func() { w.waiting.Delete(x.id) })
	}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) },
	})
	resp, err := w.sendWithToken(req.WithContext(ctx), x)
	if req.Method == http.MethodPost || w.legacy {
		w.last.Store(refusalOf(resp, err, x))
	}
	if err != nil {
		release()
		return nil, err
	}
	b := &body{closer: resp.Body, release: release, lines: newLineReader(resp.Body)}
	b.events = strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
	b.onResponse = w.listener(req, resp.StatusCode, x)
	b.awaitTurn = func() (func(), error) { return x.room.awaitTurn(ctx, w.turns) }
	b.lines.growing = b.growing
	resp.Body = b
	return resp, nil
}

// refusalOf returns nil for a request that was taken.
func refusalOf(resp *http.Response, err error, x *exchange) *refusal {
	if err != nil {
		return &refusal{err: err}
	}
	r := &refusal{status: resp.StatusCode}
	switch code := resp.StatusCode; {
	case code < 300:
		return nil
	case code < 400:
		to, _ := resp.Location() // Without one, there is only less to say.
		r.err = fmt.Errorf("it redirects to %s, and only a redirect within its origin is followed; give the final URL",
			withoutQuery(to))
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout,
		code >= 500 && code != http.StatusNotImplemented:
		busy := &BusyError{Status: code, RetryAfter: web.RetryAfter(resp.Header, time.Now())}
		x.busy.Store(busy)
		r.err = busy
	}
	return r
}

func withoutQuery(u *url.URL) string {
	if u == nil {
		return "nowhere"
	}
	return web.Origin(u) + u.EscapedPath()
}

// sendWithToken sends a request once more if it was refused for its token, and there is a better one.
func (w *httpWire) sendWithToken(req *http.Request, x *exchange) (*http.Response, error) {
	if w.tokens == nil {
		return w.send(req, "")
	}
	for renewed := false; ; renewed = true {
		token, err := w.tokens.Token(req.Context())
		if err != nil {
			return nil, tokenError{err}
		}
		resp, err := w.send(req, token)
		if err != nil || renewed || resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
			return resp, err
		}
		better, err := w.tokens.Refused(req.Context(), token, resp)
		if !better && err == nil {
			return resp, nil
		}
		_ = resp.Body.Close()
		if req.Method == http.MethodPost { // A GET only resumes the answer to a call that did arrive.
			x.sent.Store(false)
		}
		if err != nil {
			w.noToken.Store(&tokenError{err})
			return nil, tokenError{err}
		}
	}
}

// send follows redirects within the origin during the greeting, and afterwards goes straight to where those led.
func (w *httpWire) send(given *http.Request, token string) (*http.Response, error) {
	for redirects := 0; ; redirects++ {
		req := given.Clone(given.Context())
		if moved := w.moved.Load(); moved != nil && *req.URL == *w.endpoint {
			req.URL = moved
		}
		if req.GetBody != nil {
			req.Body, _ = req.GetBody() // It is in memory, so this cannot fail.
			req.GetBody = nil           // or net/http might send it again
		}
		if token != "" {
			w.token.Store(&token)
			req.Header.Set("Authorization", "Bearer "+token)
		}
		for name, value := range w.headers {
			req.Header.Set(name, strings.TrimSpace(value))
		}
		by := web.Fresh
		if req.Context().Value(repeatableKey{}) != nil {
			by = web.Warm
		}
		resp, err := by.RoundTrip(req)
		if err != nil || w.inSession.Load() || redirects == maxRedirects || !isRedirect(resp.StatusCode) {
			return resp, err
		}
		to, err := req.URL.Parse(resp.Header.Get("Location"))
		if err != nil || web.Origin(to) != web.Origin(w.endpoint) {
			return resp, nil //nolint:nilerr // the redirect is the answer
		}
		_ = resp.Body.Close()
		w.moved.Store(to)
	}
}

func isRedirect(code int) bool {
	switch code {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

var aboutSessions = regexp.MustCompile(`(?i)session|not initialized`)

// listener returns what takes the JSON-RPC responses in a body, or nil.
func (w *httpWire) listener(req *http.Request, code int, x *exchange) func(*jsonrpc.Response) bool {
	switch {
	case code < 300 && w.legacy:
		return func(r *jsonrpc.Response) bool {
			if asked, ok := w.waiting.LoadAndDelete(r.ID); ok {
				asked.(*exchange).answerInTurn(r, w.turns)
			}
			return false
		}
	case code < 300:
		return func(r *jsonrpc.Response) bool {
			return x.id.IsValid() && r.ID == x.id && x.response.CompareAndSwap(nil, r)
		}
	case req.Method != http.MethodPost || !refuses(code):
		return nil
	}
	// MCP has a server answer 404 to a session that it does not know, and many answer 400.
	hasSession := w.legacy || req.Header.Get("Mcp-Session-Id") != ""
	x.sessionLost.Store(hasSession && (code == http.StatusNotFound || code == http.StatusBadRequest))
	status := fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
	x.response.Store(&jsonrpc.Response{Error: errors.New(status)})
	return func(r *jsonrpc.Response) bool {
		if r.Error == nil {
			return true
		}
		x.response.Store(&jsonrpc.Response{Error: errors.New(status + ": " + r.Error.Error())})
		if code == http.StatusBadRequest && r.ID == x.id && !aboutSessions.MatchString(r.Error.Error()) {
			x.sessionLost.Store(false)
		}
		return true
	}
}

// exchangeFor finds the exchange of a POST that makes a call, or of a GET that
// resumes its response. Any other request, such as the notice that cancels a
// call, gets one that nobody reads.
func exchangeFor(req *http.Request) *exchange {
	x := exchangeOf(req.Context())
	if x != nil && req.Method == http.MethodGet {
		return x
	}
	if x != nil && req.GetBody != nil {
		body, _ := req.GetBody() // It is in memory, so neither this nor the read fails.
		data, _ := io.ReadAll(body)
		msg, _ := jsonrpc.DecodeMessage(data)
		if call, ok := msg.(*jsonrpc.Request); ok && call.IsCall() {
			x.id = call.ID
			return x
		}
		return new(exchange)
	}
	if x != nil {
		x.sent.Store(true) // A request that cannot be told apart may be the call.
	}
	return new(exchange)
}

// refuses reports whether a status says that the request was not acted on. A
// timeout or a 5xx may come from a proxy whose server is still at work.
func refuses(code int) bool {
	return code >= 400 && code <= http.StatusUnavailableForLegalReasons && code != http.StatusRequestTimeout
}
