package raftstore

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"sync"
)

const protocol = "cellward-cluster/1"

// credentials are a node's key, and the keys that it accepts of others.
type credentials struct {
	mu       sync.Mutex
	own      *tls.Certificate
	private  ed25519.PrivateKey
	accepted []string
}

// set accepts own, and the others too.
func (c *credentials) set(own ed25519.PrivateKey, others []string) error {
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, own.Public(), own)
	if err != nil {
		return fmt.Errorf("make the cluster certificate: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.own = &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: own}
	c.private = own
	c.accepted = append([]string{publicText(own)}, others...)
	return nil
}

func (c *credentials) certificate() (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.own, nil
}

func (c *credentials) key() ed25519.PrivateKey {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.private
}

func (c *credentials) accepts(key string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Contains(c.accepted, key)
}

// config returns the configuration of both ends of the cluster port. The nodes of a
// cell have the same key, and trust that alone, so there are no authorities, host
// names or expiry dates to keep.
func (c *credentials) config(node string) *tls.Config {
	return &tls.Config{
		MinVersion:           tls.VersionTLS13,
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.certificate() },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c.certificate() },
		// The second name is never chosen. It shows a relay or a packet capture
		// who is dialling, which is how a drill cuts one pair of nodes apart.
		NextProtos:             []string{protocol, "from/" + node},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // replaced by VerifyConnection
		VerifyConnection: func(cs tls.ConnectionState) error {
			if !c.accepts(peerKey(cs)) {
				return ErrWrongKey
			}
			return nil
		},
	}
}

// peerKey returns the other end's key, or "" if it has none of the right kind.
func peerKey(cs tls.ConnectionState) string {
	if len(cs.PeerCertificates) == 0 {
		return ""
	}
	public, _ := cs.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	return hex.EncodeToString(public)
}

// clusterTLS returns the configuration of a port whose key never changes.
func clusterTLS(key ed25519.PrivateKey, node string) (*tls.Config, error) {
	c := &credentials{}
	return c.config(node), c.set(key, nil)
}
