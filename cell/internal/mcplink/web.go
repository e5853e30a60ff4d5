package mcplink

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// transport takes no proxy from the environment, and gives each request a new
// HTTP/1 connection. net/http sends a request again only on a connection that it
// has reused; and a server that is gone then fails the dial, which proves that
// nothing was sent, where a stale connection would leave that unknown.
var transport = &http.Transport{
	DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
	TLSHandshakeTimeout: dialTimeout,
	DisableKeepAlives:   true,
}

// web is the wire to a streamable HTTP server: the SDK's, over a RoundTripper of ours.
type web struct {
	mcp.StreamableClientTransport
	headers map[string]string
	life    context.Context
	end     context.CancelFunc
}

func newWeb(spec Spec) (*web, error) {
	u, err := url.Parse(strings.TrimSpace(spec.URL))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("an MCP server's URL should look like http://127.0.0.1:9000/mcp")
	}
	w := &web{headers: spec.Headers}
	w.life, w.end = context.WithCancel(context.Background())
	w.StreamableClientTransport = mcp.StreamableClientTransport{
		Endpoint:     u.String(),
		MaxEventSize: maxMessage,
		HTTPClient: &http.Client{
			Transport:     w,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	return w, nil
}

func (w *web) hangUp() { w.end() }

func (w *web) explain(err error) string {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	return plainly(err)
}

func (w *web) RoundTrip(req *http.Request) (*http.Response, error) {
	if w.life.Err() != nil {
		return nil, errClosed
	}
	ctx, cancel := context.WithCancel(req.Context())
	forget := context.AfterFunc(w.life, cancel)
	release := func() { forget(); cancel() }

	// A GET with an exchange resumes its response; it does not repeat its request.
	x, post := exchangeOf(ctx), req.Method == http.MethodPost
	if x == nil || post && x.posted.Swap(true) {
		x = new(exchange)
	}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) }})
	req = req.Clone(ctx)
	req.GetBody = nil
	for name, value := range w.headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		release()
		return nil, err
	}
	b := &body{closer: resp.Body, release: release, lines: newLineReader(resp.Body)}
	resp.Body = b
	b.events = strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
	switch code := resp.StatusCode; {
	case code >= 200 && code < 300:
		b.onResponse = x.response.Store
	case post && refuses(code):
		status := fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
		x.response.Store(&jsonrpc.Response{Error: errors.New(status)})
		b.onResponse = func(r *jsonrpc.Response) {
			if r.Error != nil {
				x.response.Store(&jsonrpc.Response{Error: fmt.Errorf("%s: %w", status, r.Error)})
			}
		}
	}
	return resp, nil
}

// refuses reports whether a status says that the request was not acted on. A
// timeout or a 5xx may come from a proxy whose server is still at work.
func refuses(code int) bool {
	return code >= 400 && code <= http.StatusUnavailableForLegalReasons && code != http.StatusRequestTimeout
}
