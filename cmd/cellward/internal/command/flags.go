package command

import (
	"net"
	"strings"
	"unicode"

	"github.com/cellward/cellward/cell"
)

// SplitList parts a list at its commas and spaces.
func SplitList(list string) []string {
	items := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(items) == 0 {
		return nil
	}
	return items
}

// ParsePeer reads NAME=HOST:PORT[,…], NAME=DID@HOST:PORT[,…] or NAME=DID.
func ParsePeer(text string) (cell.Peer, error) {
	name, addresses, ok := strings.Cut(text, "=")
	if !ok {
		return cell.Peer{}, Usagef("the peer %q is not NAME=HOST:PORT", text)
	}
	p := cell.Peer{Name: strings.TrimSpace(name)}
	for _, address := range SplitList(addresses) {
		if pin, rest, pinned := strings.Cut(address, "@"); pinned || strings.HasPrefix(pin, "did:key:") {
			if p.DID != "" && p.DID != pin {
				return p, Usagef("the peer %s is given two DIDs", p.Name)
			}
			p.DID, address = pin, rest
		}
		if address != "" {
			p.Addresses = append(p.Addresses, address)
		}
	}
	return p, nil
}

// DefaultHTTP is the address of a door, unless one is given.
const DefaultHTTP = "127.0.0.1:4600"

// IsLoopback reports whether a HOST:PORT can only be on this machine.
func IsLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
