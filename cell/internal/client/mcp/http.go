package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cellward/cellward/cell/internal/client/web"
)

// httpWire is the wire to a streamable HTTP server: the SDK's, over a RoundTripper of ours.
type httpWire struct {
	sdk.StreamableClientTransport
	headers map[string]string
	life    context.Context
	end     context.CancelFunc
}

func newHTTPWire(spec Spec) (*httpWire, error) {
	u, err := url.Parse(strings.TrimSpace(spec.URL))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("an MCP server's URL should look like http://127.0.0.1:9000/mcp")
	}
	w := &httpWire{headers: spec.Headers}
	w.life, w.end = context.WithCancel(context.Background())
	w.StreamableClientTransport = sdk.StreamableClientTransport{
		Endpoint:     u.String(),
		MaxEventSize: maxMessage,
		HTTPClient:   web.Client(w, 0),
	}
	return w, nil
}

func (w *httpWire) hangUp() { w.end() }

func (w *httpWire) explain(err error) string {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	return plainly(err)
}

func (w *httpWire) RoundTrip(req *http.Request) (*http.Response, error) {
	if w.life.Err() != nil {
		return nil, errClosed
	}
	ctx, cancel := context.WithCancel(req.Context())
	forget := context.AfterFunc(w.life, cancel)
	release := func() { forget(); cancel() }

	x := exchangeFor(req)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) },
	})
	req = req.Clone(ctx)
	req.GetBody = nil
	for name, value := range w.headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	resp, err := web.Fresh.RoundTrip(req)
	if err != nil {
		release()
		return nil, err
	}
	b := &body{closer: resp.Body, release: release, lines: newLineReader(resp.Body)}
	resp.Body = b
	b.events = strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
	switch code := resp.StatusCode; {
	case code >= 200 && code < 300:
		b.onResponse = func(r *jsonrpc.Response) bool {
			return x.id.IsValid() && r.ID == x.id && x.response.CompareAndSwap(nil, r)
		}
	case req.Method == http.MethodPost && refuses(code):
		status := fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
		x.response.Store(&jsonrpc.Response{Error: errors.New(status)})
		b.onResponse = func(r *jsonrpc.Response) bool {
			if r.Error != nil {
				x.response.Store(&jsonrpc.Response{Error: errors.New(status + ": " + r.Error.Error())})
			}
			return true
		}
	}
	return resp, nil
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
