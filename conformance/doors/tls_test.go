package doors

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

	"github.com/cellward/cellward/conformance/harness"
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
	der := harness.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	harness.Check(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	harness.Check(t,
		os.WriteFile(keyFile,
			pem.EncodeToMemory(&pem.Block{
				Type: "PRIVATE KEY", Bytes: harness.Must(x509.MarshalPKCS8PrivateKey(private)),
			}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(harness.Must(x509.ParseCertificate(der)))
	return &tls.Config{RootCAs: roots}
}

func TestOneTLSPortServesGRPCAndRESTAndTakesANewCertificate(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	certFile, keyFile := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	_, err := gateway.LoadTLS(certFile, keyFile, n.Door.Logger)
	harness.WantWords(t, err, "load the door's certificate")
	first := certify(t, certFile, keyFile)
	n.Door.TLS = harness.Must(gateway.LoadTLS(certFile, keyFile, n.Door.Logger))
	c.Found()

	ask := func(trust *tls.Config) error {
		door := harness.Must(client.New(client.Config{URLs: []string{"https://" + n.HTTP}, Seat: c.Seat, TLS: trust}))
		defer door.Close()
		_, err := door.Ask(t.Context(), "echo, hi")
		return err
	}
	harness.Check(t, ask(first))
	for major, transport := range map[int]*http.Transport{
		1: {TLSClientConfig: first.Clone()}, 2: {TLSClientConfig: first.Clone(), ForceAttemptHTTP2: true},
	} {
		req := n.Request("GET /v1/cell", "", "Host", "cell.example.com", "Origin", "https://cell.example.com")
		req.URL.Scheme = "https"
		response, err := transport.RoundTrip(req)
		harness.Check(t, err)
		harness.Check(t, response.Body.Close())
		transport.CloseIdleConnections()
		if response.StatusCode != http.StatusOK || response.ProtoMajor != major {
			t.Errorf("HTTP/%d got %s over %s", major, response.Status, response.Proto)
		}
	}
	n.Expect(400, "use https://", "GET /v1/cell", "")

	harness.Check(t, os.WriteFile(keyFile, []byte("half replaced"), 0o600))
	harness.Check(t, ask(first))
	second := certify(t, certFile, keyFile)
	harness.Check(t, ask(second))
	harness.WantWords(t, ask(first), "unknown authority")
}
