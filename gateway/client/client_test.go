package client

import (
	"net"
	"testing"
)

func TestParseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"http://127.0.0.1:4600/":   "127.0.0.1:4600",
		"localhost:4600":           "localhost:4600",
		"HTTPS://cell.example.com": "cell.example.com:443 over TLS",
		"http://[::1]:4600":        "[::1]:4600",
		"":                         "refused",
		"ftp://cell.example.com":   "refused",
		"http://localhost/v1/asks": "refused",
	} {
		got, secure, err := parseURL(raw)
		if err != nil {
			got = "refused"
		} else if secure {
			got += " over TLS"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("https://cell.example.com:1/")
	f.Fuzz(func(t *testing.T, raw string) {
		address, _, err := parseURL(raw)
		if _, _, splitErr := net.SplitHostPort(address); err == nil && splitErr != nil {
			t.Fatalf("%q gave %q: %v", raw, address, splitErr)
		}
	})
}
