package shelf

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/notify"
	"github.com/cellward/cellward/cell/internal/org/signin"
	"github.com/cellward/cellward/raftstore"
)

// A server's rule guards nothing if one person can have its credential sent to them, or
// can put the same server on the shelf again with no rule. This file finds such changes,
// which are as grave as loosening the rule itself.

// Diversion returns why it is grave to give some variables to an address, or "": a server
// or a mind has one of them, and no host but its own has been trusted with it.
func Diversion(tx *raftstore.Tx, to secrets.Address, variables ...string) string {
	trusted := trustedHosts(tx)
	for _, name := range variables {
		if hosts := trusted[name]; len(hosts) > 0 && !slices.Contains(hosts, hostOf(to).Hostname()) {
			return "it sends $" + name + " to a host that has not had it"
		}
	}
	return ""
}

// trustedHosts returns, for each variable that a server, a notifier or a mind has, where it is sent.
func trustedHosts(tx *raftstore.Tx) map[string][]string {
	trusted := make(map[string][]string)
	trust := func(to secrets.Address, names ...string) {
		for _, name := range names {
			trusted[name] = append(trusted[name], hostOf(to).Hostname())
		}
	}
	for s := range Servers(tx) {
		spec := s.Spec()
		trust(spec.Address(), credentials(spec)...)
		if issuer, secret := issuerOf(spec); secret != nil {
			trust(issuer, secret...)
		}
	}
	for _, n := range notify.All(tx) {
		if variable := cmp.Or(n.PasswordEnv, n.URLEnv); variable != "" {
			trust(n.Address(), variable)
		}
	}
	if spec := signin.Current(tx); spec != nil && spec.ClientSecretEnv != "" {
		trust(secrets.Address{URL: spec.Issuer}, spec.ClientSecretEnv)
	}
	for m := range mind.All(tx) {
		trust(m.Spec().Address(), m.Spec().Credentials()...)
	}
	return trusted
}

// issuerOf returns where a server's client secret goes, and its variable, if that is not to the server.
func issuerOf(spec manifest.Server) (secrets.Address, []string) {
	if o := spec.OAuth; o != nil && o.Issuer != "" && o.ClientSecretEnv != "" {
		return secrets.Address{URL: o.Issuer}, []string{o.ClientSecretEnv}
	}
	return secrets.Address{}, nil
}

// sameService returns why it is grave to reach a server, or "": it seems to be one that the
// shelf has under another name, and lacks that one's rule.
func sameService(tx *raftstore.Tx, spec manifest.Server) string {
	for s := range Servers(tx) {
		other := s.Spec()
		sameHost := endpointOf(other.Address()) == endpointOf(spec.Address())
		shares := slices.ContainsFunc(credentials(other), func(name string) bool {
			return slices.Contains(credentials(spec), name)
		})
		if other.Name != spec.Name && (sameHost || shares) && (looser(spec, other) || policy.Guards(tx, other.Name)) {
			return fmt.Sprintf("it has the address or a variable of server %s, and not that server's rule", other.Name)
		}
	}
	return ""
}

// looser reports whether fewer people could call a tool of one entry than of another.
func looser(spec, than manifest.Server) bool {
	for tool, class := range than.Classes {
		if class == hold.Grave && ClassOf(spec, tool) != hold.Grave {
			return true
		}
	}
	return approversOf(spec).Loosens(approversOf(than))
}

func approversOf(spec manifest.Server) *hold.Approvers {
	return hold.NewApprovers(spec.Approvers, spec.Quorum, spec.FourEyes)
}

// credentials lists the variables that a server is given.
func credentials(spec manifest.Server) []string {
	names := spec.Credentials()
	if spec.URLEnv != "" {
		names = append(names, spec.URLEnv)
	}
	return names
}

// hostOf returns a URL with just an address's host. One in a variable is known by the variable alone.
func hostOf(a secrets.Address) *url.URL {
	u, err := url.Parse(a.URL)
	if err != nil || a.URL == "" {
		return &url.URL{Host: "$" + a.Variable}
	}
	return &url.URL{Host: strings.ToLower(u.Host)}
}

// endpointOf returns an address's host and port, spelt in one way however they were written.
func endpointOf(a secrets.Address) string {
	u := hostOf(a)
	name := strings.TrimSuffix(u.Hostname(), ".")
	if ip, err := netip.ParseAddr(name); err == nil {
		ip = ip.Unmap()
		name = ip.String()
		if ip.IsLoopback() || ip.IsUnspecified() {
			name = "localhost"
		}
	}
	port := strings.TrimLeft(u.Port(), "0")
	if port == "80" || port == "443" {
		port = ""
	}
	return net.JoinHostPort(name, port)
}
