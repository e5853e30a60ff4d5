package raftstore

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/big"
)

const protocol = "cellward-cluster/1"

// clusterTLS returns the configuration of both ends of the cluster port. Every
// node of a cell has the same key, and trusts that key alone, so there are no
// authorities, host names or expiry dates to keep.
func clusterTLS(key ed25519.PrivateKey, node string) (*tls.Config, error) {
	public := key.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		return nil, fmt.Errorf("make the cluster certificate: %w", err)
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		// The second name is never chosen. It shows a relay or a packet capture
		// who is dialling, which is how a drill cuts one pair of nodes apart.
		NextProtos:             []string{protocol, "from/" + node},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // replaced by VerifyConnection
		VerifyConnection: func(cs tls.ConnectionState) error {
			if len(cs.PeerCertificates) == 0 || !public.Equal(cs.PeerCertificates[0].PublicKey) {
				return ErrWrongKey
			}
			return nil
		},
	}, nil
}
