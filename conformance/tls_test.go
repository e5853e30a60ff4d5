package conformance

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cellward/cellward/gateway"
	"github.com/cellward/cellward/gateway/client"
)

// certify writes a new self-signed certificate, and returns a client's trust in it.
func certify(t *testing.T, certFile, keyFile string) *tls.Config {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"cell.example.com"},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	check(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	return &tls.Config{RootCAs: roots}
}

func TestOneTLSPortServesGRPCAndRESTAndTakesANewCertificate(t *testing.T) {
	c := layCell(t, "one", 1)
	n := c.nodes[0]
	certFile, keyFile := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	_, err := gateway.LoadTLS(certFile, keyFile, n.door.Logger)
	wantWords(t, err, "load the door's certificate")
	first := certify(t, certFile, keyFile)
	n.door.TLS = must(gateway.LoadTLS(certFile, keyFile, n.door.Logger))
	c.found()

	ask := func(trust *tls.Config) error {
		door := must(client.New(client.Config{URLs: []string{"https://" + n.http}, Seat: c.seat, TLS: trust}))
		defer door.Close()
		_, err := door.Ask(t.Context(), "echo, hi")
		return err
	}
	check(t, ask(first))
	for major, transport := range map[int]*http.Transport{1: {TLSClientConfig: first.Clone()}, 2: {TLSClientConfig: first.Clone(), ForceAttemptHTTP2: true}} {
		req := n.request("GET /v1/cell", "", "Host", "cell.example.com", "Origin", "https://cell.example.com")
		req.URL.Scheme = "https"
		response, err := transport.RoundTrip(req)
		check(t, err)
		check(t, response.Body.Close())
		transport.CloseIdleConnections()
		if response.StatusCode != http.StatusOK || response.ProtoMajor != major {
			t.Errorf("HTTP/%d got %s over %s", major, response.Status, response.Proto)
		}
	}
	n.expect(400, "use https://", "GET /v1/cell", "")

	check(t, os.WriteFile(keyFile, []byte("half replaced"), 0o600))
	check(t, ask(first))
	second := certify(t, certFile, keyFile)
	check(t, ask(second))
	wantWords(t, ask(first), "unknown authority")
}
