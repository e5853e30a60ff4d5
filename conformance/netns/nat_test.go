//go:build netns

package netns

// How a NAT chooses the port that the outside sees.
const (
	keepsPorts     = "masquerade"              // so a hole can be punched
	scramblesPorts = "masquerade fully-random" // so none can
)

// A nat is a router that lets in only replies. It has the first address of the network inside it.
type nat struct {
	namespace
	address string // outside
	inside  *network
}

func newNAT(outside *network, subnet, mapping string) *nat {
	r := &nat{namespace: newNamespace(outside.t), inside: newSubnet(outside.t, subnet)}
	r.address = outside.plug(r.namespace, "wan")
	r.inside.plug(r.namespace, "lan")
	r.admin("sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")
	r.admin("nft", `add table ip nat
add chain ip nat out { type nat hook postrouting priority 100; }
add rule ip nat out oifname wan `+mapping+`
add chain ip nat through { type filter hook forward priority 0; }
add rule ip nat through iifname wan ct state new drop
add chain ip nat in { type filter hook input priority 0; }
add rule ip nat in iifname wan drop`)
	return r
}
