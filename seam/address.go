package seam

import (
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// RelayScheme comes before the HOST:PORT of a relay at which a peer is met.
const RelayScheme = "relay://"

var hostName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,253}$`)

// advertisable returns those addresses that are worth telling or being told:
// sorted, without repeats, and no more than maxAdvertised.
func advertisable(addresses []string) []string {
	valid := slices.DeleteFunc(slices.Clone(addresses), func(a string) bool { return !namesOneHost(a) })
	slices.Sort(valid)
	valid = slices.Compact(valid)
	return valid[:min(len(valid), maxAdvertised)]
}

// namesOneHost reports whether address is a HOST:PORT that another node could dial.
func namesOneHost(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return false
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || len(port) > len("65535") {
		return false
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Zone() == "" && (ip.IsGlobalUnicast() || ip.IsLoopback())
	}
	return hostName.MatchString(host)
}

// candidates returns every address at which we may dial a peer. Until it is pinned, those are only the ones that an
// operator gave. So they are for a peer that was given none of its own: what it advertises is behind its firewall,
// and here would be some other machine.
func candidates(peer Peer) []string {
	addresses := slices.Clone(peer.Addresses)
	isDirect := func(address string) bool { return !strings.HasPrefix(address, RelayScheme) }
	if peer.DID != "" && slices.ContainsFunc(addresses, isDirect) {
		addresses = append(addresses, advertisable(peer.Advertised)...)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}
