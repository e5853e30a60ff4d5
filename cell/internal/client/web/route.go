package web

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// A Route is how this machine's requests get out of its network. The zero value goes straight to
// each host, and trusts the system's authorities.
type Route struct {
	// Proxy is an http, https or socks5 URL, which may have a user and a password. Loopback is never sent to it.
	Proxy string
	// NoProxy lists the hosts, domains and CIDR blocks that are reached directly, with commas between.
	NoProxy string
	// CAFile has PEM certificates of authorities that are trusted as well as the system's.
	CAFile string
}

// Check says what is wrong with the route. It never repeats the proxy's URL.
func (r Route) Check() error {
	_, proxyErr := r.proxy()
	_, trustErr := r.trust()
	return errors.Join(proxyErr, trustErr)
}

// Use sends every request of the process by the route. It is called before the first request.
func (r Route) Use() error {
	proxy, err := r.proxy()
	if err != nil {
		return err
	}
	trust, err := r.trust()
	if err != nil {
		return err
	}
	if trust != nil {
		authorities = trust.RootCAs
	}
	for _, t := range []*http.Transport{Pooled, Fresh, Warm} {
		t.Proxy = proxy
		t.TLSClientConfig = trust.Clone() // a transport adds its protocols to it
	}
	return nil
}

func (r Route) proxy() (func(*http.Request) (*url.URL, error), error) {
	text := strings.TrimSpace(r.Proxy)
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "socks5" {
		return nil, errors.New("the proxy should look like http://proxy.example:3128, or begin with https:// or socks5://")
	}
	choose := (&httpproxy.Config{HTTPProxy: text, HTTPSProxy: text, NoProxy: r.NoProxy}).ProxyFunc()
	return func(req *http.Request) (*url.URL, error) { return choose(req.URL) }, nil
}

func (r Route) trust() (*tls.Config, error) {
	if r.CAFile == "" {
		return nil, nil
	}
	text, err := os.ReadFile(r.CAFile)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("read the system's authorities: %w", err)
	}
	if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(text), "\ufeff"))) {
		return nil, fmt.Errorf("the CA file %s has no certificate in PEM, which begins with BEGIN CERTIFICATE", r.CAFile)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// Authorities returns those that the route trusts, or nil for the system's alone.
func Authorities() *x509.CertPool { return authorities }

var authorities *x509.CertPool
