package people

import (
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/web"
)

// A Site is where people open the cell's page.
type Site struct {
	PageURL string
	// Doors returns the HOST:PORT of each node's door.
	Doors func() ([]string, error)
}

// withHostName returns a URL on loopback under the name localhost, since no passkey works at an IP address.
func withHostName(u url.URL) *url.URL {
	if net.ParseIP(u.Hostname()).IsLoopback() {
		u.Host = strings.TrimSuffix("localhost:"+u.Port(), ":")
	}
	return &u
}

// Origins lists those of the page, with the one for links first.
func (s Site) Origins() (origins []string, err error) {
	page, err := url.Parse(s.PageURL)
	if err != nil {
		return nil, err
	}
	doors, err := s.Doors()
	for _, host := range append([]string{page.Host}, doors...) {
		at := url.URL{Scheme: page.Scheme, Host: host}
		for _, origin := range []string{web.Origin(withHostName(at)), web.Origin(&at)} {
			if host != "" && !slices.Contains(origins, origin) {
				origins = append(origins, origin)
			}
		}
	}
	return origins, err
}
