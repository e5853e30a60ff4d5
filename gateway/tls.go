package gateway

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// LoadTLS returns a configuration that serves the certificate in two PEM files,
// and takes up a new one at the first connection after they change. A pair that
// cannot be loaded, such as one half replaced, leaves the last in use.
func LoadTLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile}
	if _, err := c.load(); err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			cert, err := c.load()
			if err != nil {
				log.Warn("still serving the earlier certificate", "error", err)
			}
			return cert, nil
		},
	}, nil
}

type certificate struct {
	certFile, keyFile string

	mu     sync.Mutex
	stamp  string // of the files when they were last tried
	loaded *tls.Certificate
}

func (c *certificate) load() (*tls.Certificate, error) {
	stamp := stampOf(c.certFile) + stampOf(c.keyFile)
	c.mu.Lock()
	defer c.mu.Unlock()
	if stamp == c.stamp {
		return c.loaded, nil
	}
	c.stamp = stamp
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return c.loaded, fmt.Errorf("load the door's certificate from %s and %s: %w", c.certFile, c.keyFile, err)
	}
	c.loaded = &pair
	return c.loaded, nil
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "missing;"
	}
	return fmt.Sprint(info.ModTime().UnixNano(), " ", info.Size(), ";")
}

// certifies reports whether the door's certificate is good for a host name.
func (s *Server) certifies(name string) bool {
	config := s.cfg.TLS
	if config == nil {
		return false
	}
	certs := config.Certificates
	if config.GetCertificate != nil {
		if cert, err := config.GetCertificate(&tls.ClientHelloInfo{ServerName: name}); err == nil && cert != nil {
			certs = []tls.Certificate{*cert}
		}
	}
	for _, cert := range certs {
		if cert.Leaf != nil && cert.Leaf.VerifyHostname(name) == nil {
			return true
		}
	}
	return false
}
