package gateway

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// origins closes the door to pages from elsewhere. A foreign page shows itself
// by its Origin or, if it has pointed its own name at this address, by its Host.
type origins struct {
	hosts  []string
	public string // empty, or as a browser would write it
	tls    bool
}

func newOrigins(cfg Config) (origins, error) {
	o := origins{hosts: []string{"localhost"}, tls: cfg.TLS != nil}
	for _, host := range cfg.Hosts {
		o.hosts = append(o.hosts, hostname(host))
	}
	if cfg.PublicURL == "" {
		return o, nil
	}
	u, err := url.Parse(cfg.PublicURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return o, fmt.Errorf("--public-url %q is not a URL such as https://cell.example.com", cfg.PublicURL)
	}
	o.hosts, o.public = append(o.hosts, hostname(u.Host)), origin(u.Scheme, u.Host)
	return o, nil
}

func hostname(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

func origin(scheme, hostPort string) string {
	usual := map[string]string{"http": ":80", "https": ":443"}[scheme]
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(hostPort), usual)
}

// knowsHost reports whether a request's Host is one of the door's own. An IP
// address is nobody else's name. certified says whether the door's certificate
// covers a name.
func (o origins) knowsHost(hostPort string, certified func(name string) bool) bool {
	name := hostname(hostPort)
	if slices.Contains(o.hosts, name) {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil || certified(name)
}

func (o origins) isPublic(from string) bool { return from != "" && strings.EqualFold(from, o.public) }

// allows reports whether a page at from may call the door at a Host.
func (o origins) allows(from, hostPort string) bool {
	scheme := "http"
	if o.tls {
		scheme = "https"
	}
	return o.isPublic(from) || strings.EqualFold(from, origin(scheme, hostPort))
}
