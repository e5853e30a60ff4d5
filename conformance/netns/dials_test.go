//go:build netns

package netns

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// watchDials has the kernel note the destination of every TCP connection and UDP flow that the host begins.
func (h *host) watchDials() {
	h.admin("nft", `add table inet watch
add set inet watch four { type ipv4_addr . inet_service; flags dynamic; }
add set inet watch six { type ipv6_addr . inet_service; flags dynamic; }
add chain inet watch out { type filter hook output priority 0; }
add rule inet watch out ct state new meta l4proto { tcp, udp } add @four { ip daddr . th dport }
add rule inet watch out ct state new meta l4proto { tcp, udp } add @six { ip6 daddr . th dport }`)
}

// dialled returns those destinations, as ADDRESS:PORT.
func (h *host) dialled() (all []string) {
	var listing struct {
		Nftables []struct {
			Set struct{ Elem []struct{ Concat []any } }
		}
	}
	must(h.t, json.Unmarshal(h.admin("nft", "--json", "list", "table", "inet", "watch"), &listing))
	for _, item := range listing.Nftables {
		for _, e := range item.Set.Elem {
			all = append(all, fmt.Sprintf("%v:%v", e.Concat...))
		}
	}
	return all
}

// wantDialled checks that the host has dialled the first of some destinations, and nothing but those and its own
// door. One that ends with a colon has any port.
func (h *host) wantDialled(destinations ...string) {
	h.t.Helper()
	dialled := h.dialled()
	if len(destinations) > 0 && !slices.Contains(dialled, destinations[0]) {
		h.t.Errorf("%s was not seen to dial %s, but only %q", h.name, destinations[0], dialled)
	}
	for _, got := range dialled {
		is := func(want string) bool {
			return got == want || strings.HasSuffix(want, ":") && strings.HasPrefix(got, want)
		}
		if got != "127.0.0.1:4600" && !slices.ContainsFunc(destinations, is) {
			h.t.Errorf("%s dialled %s, which nobody configured", h.name, got)
		}
	}
}
