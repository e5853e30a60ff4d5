//go:build netns

package netns

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests join two cells as two companies would, by pasting invitations, across what lies between companies.

// A site is a cell of one node. All that it dials is noted.
type site struct {
	*host
	did string
}

func newMachine(n *network, name string) *host {
	const id = 990
	h := n.newHost(name, account{uid: id, gid: id, dir: "/home", env: []string{"HOME=/home"}})
	h.mount(newDir(n.t, id, id, 0o700), "/home", false)
	if gateway := n.subnet + ".1"; gateway != h.address {
		h.ip("route add default via %s onlink dev eth0", gateway)
	} else { // so that a stray dial would still send a packet
		h.ip("route add default via %s.254 onlink dev eth0", n.subnet)
	}
	h.watchDials()
	return h
}

// newSite starts a cell on a machine, at the address that the machine has for itself.
func newSite(h *host) *site {
	h.start("cellward", "serve", "--dir", "data", "--cell", h.name, "--seam", h.address+":4800")
	h.await("wget", "-qO-", "http://127.0.0.1:4600/readyz")
	h.run("cellward", "login", "--secret-file", "data/cell.secret")
	var s status
	must(h.t, h.cellward(&s, "status"))
	return &site{h, s.DID}
}

// invites has another site add this one, by the line that `peer invite` prints with some flags.
func (s *site) invites(other *site, flags ...string) {
	line := s.run(append([]string{"cellward", "peer", "invite"}, flags...)...)
	other.run("cellward", "peer", "add", line, "--yes")
}

func answerEachOther(one, two *site) {
	for _, pair := range [][2]*site{{one, two}, {two, one}} {
		from, to := pair[0], pair[1]
		if reply := from.run("cellward", "ask", "echo@"+to.name+", hello"); reply != "hello\n" {
			from.t.Fatalf("%s was told %q", from.name, reply)
		}
	}
}

type seamPath struct {
	Address, Transport string
	Joined, Works      bool
	RoundTrip          string `json:"round_trip"`
}

// awaitPaths waits until the transports by which `peer check` reaches a peer are just these, and returns those paths.
func (s *site) awaitPaths(peer *site, want ...string) (working []seamPath) {
	s.t.Helper()
	eventually(s.t, func() error {
		var checked struct{ Paths []seamPath }
		if err := s.cellward(&checked, "peer", "check", peer.name); err != nil {
			return err
		}
		working = slices.DeleteFunc(checked.Paths, func(p seamPath) bool { return !p.Works })
		var got []string
		for _, p := range working {
			got = append(got, p.Transport)
		}
		got = slices.Compact(slices.Sorted(slices.Values(got)))
		if !slices.Equal(got, want) {
			return fmt.Errorf("%s reaches %s by %+v, want %q", s.name, peer.name, working, want)
		}
		return nil
	})
	return working
}

// drop has a namespace drop the packets that come in and match a rule, and returns what ends that.
func (ns namespace) drop(table, rule string) (heal func()) {
	ns.admin("nft", fmt.Sprintf(
		"add table ip %[1]s; add chain ip %[1]s in { type filter hook prerouting priority -300; }; "+
			"add rule ip %[1]s in iifname != lo %[2]s drop", table, rule))
	return func() { ns.admin("nft", "delete table ip "+table) }
}

func (ns namespace) unplug() (heal func()) { return ns.drop("cut", "") }

func TestWhereUDPIsDropped(t *testing.T) {
	t.Parallel()
	internet := newNetwork(t)
	one, two := newSite(newMachine(internet, "one")), newSite(newMachine(internet, "two"))
	one.drop("firewall", "meta l4proto udp")
	one.invites(two)
	two.invites(one)
	answerEachOther(one, two)
	one.awaitPaths(two, "tcp")
	parkAndResume(t, one.host, two.host, two.unplug())
	one.wantDialled(two.address + ":4800")
	two.wantDialled(one.address + ":4800")
}

func TestWithOneBehindANAT(t *testing.T) {
	t.Parallel()
	internet := newNetwork(t)
	router := newNAT(internet, "192.168.1", keepsPorts)
	one, two := newSite(newMachine(router.inside, "one")), newSite(newMachine(internet, "two"))
	one.invites(two, "--no-address")
	two.invites(one)
	answerEachOther(one, two)
	two.awaitPaths(one, "quic")
	parkAndResume(t, one.host, two.host, router.unplug())
	one.wantDialled(two.address + ":4800")
	two.wantDialled()
}

// meetAtRelay joins two cells that are each behind a NAT.
func meetAtRelay(t *testing.T, mapping string) (one, two *site, routers [2]*nat, relay *process) {
	internet := newNetwork(t)
	routers = [2]*nat{newNAT(internet, "192.168.1", mapping), newNAT(internet, "192.168.2", mapping)}
	one, two = newSite(newMachine(routers[0].inside, "one")), newSite(newMachine(routers[1].inside, "two"))
	relay = startRelay(newMachine(internet, "relay"), one, two)
	one.invites(two, "--relay", relay.address+":4900")
	two.invites(one, "--relay", relay.address+":4900")
	answerEachOther(one, two)
	return one, two, routers, relay
}

func startRelay(h *host, one, two *site) *process {
	return h.start("cellward", "relay", "--listen", "0.0.0.0:4900", one.did, two.did)
}

func (p *process) kill() {
	must(p.t, p.cmd.Process.Kill())
	<-p.ended
}

func TestThroughARelayThatIsKilled(t *testing.T) {
	t.Parallel()
	one, two, routers, relay := meetAtRelay(t, scramblesPorts)
	one.awaitPaths(two, "relay")
	relay.kill()
	parkAndResume(t, one.host, two.host, func() { startRelay(relay.host, one, two) })
	// Each has tried to punch a hole, at the other's router.
	one.wantDialled(relay.address+":4900", routers[1].address+":")
	two.wantDialled(relay.address+":4900", routers[0].address+":")
	relay.wantDialled()
}

func TestThroughAHoleThatOutlastsTheRelay(t *testing.T) {
	t.Parallel()
	one, two, routers, relay := meetAtRelay(t, keepsPorts)
	eventually(t, func() error {
		if out := one.run("cellward", "peer", "check", "two"); !strings.Contains(out, routers[1].address) {
			return fmt.Errorf("no hole has been punched:\n%s", out)
		}
		return nil
	})
	relay.kill()
	answerEachOther(one, two)
	one.awaitPaths(two, "quic")
	one.wantDialled(relay.address+":4900", routers[1].address+":")
	two.wantDialled(relay.address+":4900", routers[0].address+":")
}

func TestOverALongAndLossyPath(t *testing.T) {
	t.Parallel()
	const roundTrip = 900 * time.Millisecond
	near, far := newMachine(newSubnet(t, "10.77.1"), "one"), newMachine(newSubnet(t, "10.77.2"), "two")
	lost := newWire(near, far, roundTrip/2, 0.02)
	one, two := newSite(near), newSite(far)
	one.invites(two)
	two.invites(one)
	answerEachOther(one, two)
	for _, p := range one.awaitPaths(two, "quic", "tcp") {
		if measured, err := time.ParseDuration(p.RoundTrip); err != nil || measured < roundTrip {
			t.Errorf("the check gives %+v", p)
		}
	}
	parkAndResume(t, one.host, two.host, two.unplug())
	if lost.Load() == 0 {
		t.Error("the wire lost nothing")
	}
	one.wantDialled(two.address + ":4800")
	two.wantDialled(one.address + ":4800")
}
