// Package web is the one way in which a cell makes an HTTP request.
//
// A request reaches only the host that was configured, by the Route that was configured. No proxy
// is taken from HTTPS_PROXY, and no redirect is followed, since that could carry a key elsewhere.
package web

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second // for the dial, and again for TLS
	idleTimeout    = 30 * time.Second
	idlePerHost    = 256 // as many calls as a mind has at once by default
	warmTimeout    = time.Second
)

// Dial opens each connection. A test may replace it before the first request.
var Dial = (&net.Dialer{Timeout: connectTimeout}).DialContext

var (
	// Pooled reuses its connections. net/http may send a request again on one that has gone stale.
	Pooled = newTransport(true)

	// Fresh gives each request a new HTTP/1 connection, so none is ever sent twice. A server that is
	// gone fails the dial, which proves that nothing was sent, where a stale connection would leave that unknown.
	Fresh = newTransport(false)

	// Warm is Fresh, but keeps its connections for less time than any server does.
	Warm = newWarmTransport()
)

func newWarmTransport() *http.Transport {
	t := newTransport(false)
	t.DisableKeepAlives = false
	t.IdleConnTimeout = warmTimeout
	return t
}

func newTransport(reuse bool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return Dial(ctx, network, address)
		},
		TLSHandshakeTimeout: connectTimeout,
		DisableKeepAlives:   !reuse,
		ForceAttemptHTTP2:   reuse,
		MaxIdleConnsPerHost: idlePerHost,
		IdleConnTimeout:     idleTimeout,
	}
}

// Client returns a client that sends by way of a transport, which is one of those above or wraps one.
// The timeout is for a whole exchange, and zero is none.
func Client(by http.RoundTripper, timeout time.Duration) *http.Client {
	return &http.Client{
		Transport:     by,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// RetryAfter returns how long a response asks its client to wait, or 0.
func RetryAfter(h http.Header, now time.Time) time.Duration {
	asked := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(asked, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if at, err := http.ParseTime(asked); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}

// Origin returns a URL's scheme, host and port, in one spelling.
func Origin(u *url.URL) string {
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual)
}
