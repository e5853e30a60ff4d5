package gateway

import (
	"net"
	"net/netip"

	"github.com/cellward/cellward/did/token"
)

// A caller is whom a request is counted against. Each limit applies to its name and, more
// widely, to its group, so that making more tokens or finding more addresses gains little.
type caller struct{ name, group string }

// strangers is the group of all who show no seat.
const strangers = "strangers"

// stranger returns the caller at an address. One IPv6 host has a whole /64.
func stranger(remote string) caller {
	host, _, _ := net.SplitHostPort(remote)
	if ip, err := netip.ParseAddr(host); err == nil && ip.Unmap().Is6() {
		host = netip.PrefixFrom(ip, 64).Masked().String()
	}
	return caller{name: "address " + host, group: strangers}
}

// bearer returns the caller that has a seat. A person's tokens are counted apart from the
// person, so that a script in a loop cannot keep its maker from saying Yes, or from revoking it.
func bearer(seat *token.Seat, inPerson bool) caller {
	if inPerson || seat.IsLease() {
		return caller{name: "seat " + seat.Subject}
	}
	// Whoever holds a token can narrow it into any number of others, which keep its first link.
	return caller{name: "token " + seat.Chain[0], group: "tokens of " + seat.Subject}
}
