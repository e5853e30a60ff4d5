package web

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// use gives the test transports of its own, which reach each name at the address listed and no other.
func use(t *testing.T, r Route, hosts map[string]string) {
	t.Helper()
	pooled, fresh, warm, dial := Pooled, Fresh, Warm, Dial
	t.Cleanup(func() { Pooled, Fresh, Warm, Dial = pooled, fresh, warm, dial })
	Pooled, Fresh, Warm = newTransport(true), newTransport(false), newWarmTransport()
	Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if hosts[address] == "" {
			return nil, fmt.Errorf("%s is not one of the test's servers", address)
		}
		return new(net.Dialer).DialContext(ctx, network, hosts[address])
	}
	if err := r.Use(); err != nil {
		t.Fatal(err)
	}
}

func get(by http.RoundTripper, address string) string {
	resp, err := Client(by, 0).Get(address)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return string(text)
}

func says(words string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, words, r.Header.Get("Proxy-Authorization"))
	})
}

func TestOnlyAConfiguredProxyIsUsed(t *testing.T) {
	proxy, origin := httptest.NewServer(says("proxy ")), httptest.NewServer(says("origin"))
	defer proxy.Close()
	defer origin.Close()
	direct := origin.Listener.Addr().String()
	hosts := map[string]string{
		"proxy.test:3128": proxy.Listener.Addr().String(), "far.test:80": direct, "a.near.test:80": direct, direct: direct,
	}

	t.Setenv("HTTP_PROXY", "http://proxy.test:3128")
	use(t, Route{}, hosts)
	if got := get(Pooled, "http://far.test"); got != "origin" {
		t.Errorf("with no route, got %q", got)
	}

	use(t, Route{Proxy: "ada:pw@proxy.test:3128", NoProxy: "near.test"}, hosts)
	for address, want := range map[string]string{
		"http://far.test": "proxy Basic YWRhOnB3", "http://a.near.test": "origin", origin.URL: "origin",
	} {
		for _, by := range []http.RoundTripper{Pooled, Fresh, Warm} {
			if got := get(by, address); got != want {
				t.Errorf("%s gives %q, want %q", address, got, want)
			}
		}
	}
}

func TestAnAuthorityOfOnesOwn(t *testing.T) {
	origin := httptest.NewUnstartedServer(says("origin"))
	origin.EnableHTTP2 = true
	origin.StartTLS()
	defer origin.Close()
	hosts := map[string]string{"example.com:443": origin.Listener.Addr().String()}

	use(t, Route{}, hosts)
	if got := get(Fresh, "https://example.com"); !strings.Contains(got, "unknown authority") {
		t.Errorf("with no CA file, got %q", got)
	}

	file := filepath.Join(t.TempDir(), "ca.pem")
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: origin.Certificate().Raw}))
	if err := os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	use(t, Route{CAFile: file}, hosts)
	for _, by := range []http.RoundTripper{Pooled, Fresh, Warm} {
		if got := get(by, "https://example.com"); got != "origin" {
			t.Errorf("with the CA file, got %q", got)
		}
	}
}

func TestABadRouteSaysWhy(t *testing.T) {
	for want, r := range map[string]Route{
		"should look like": {Proxy: "ftp://ada:hunter2@proxy.test"},
		"read the CA file": {CAFile: filepath.Join(t.TempDir(), "none")},
		"no certificate":   {CAFile: os.DevNull},
	} {
		if err := r.Check(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives %v, want %q", r, err, want)
		}
	}
}
