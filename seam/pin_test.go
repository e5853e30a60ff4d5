package seam

import (
	"errors"
	"slices"
	"testing"
)

func TestFreshCellsPinEachOther(t *testing.T) {
	p := newPair(t, brisk)
	p.one.configure("two", p.hostTwo.Addr())
	p.two.configure("one", p.hostOne.Addr())

	// One's dial pins two, though two says busy. It gives two no pin.
	out := p.hostOne.Keep(t.Context(), "two")
	await(t, out, Connecting, "has not yet reached this cell")
	if peer, _ := p.one.Peer("two"); peer.DID != p.two.self.Key.DID() {
		t.Errorf("one pinned %q", peer.DID)
	}
	if peer, _ := p.two.Peer("one"); peer.DID != "" {
		t.Errorf("two pinned %q from an inbound connection", peer.DID)
	}

	back := p.hostTwo.Keep(t.Context(), "one")
	await(t, out, Up, "")
	await(t, back, Up, "")
	send(t, out, "there")
	send(t, back, "back")
	want := []delivery{{Verified{"one", p.one.self.Key.DID(), 5}, p.hostTwo, "there"}}
	if got := p.two.deliveries(); !slices.Equal(got, want) {
		t.Errorf("two received %v, want %v", got, want)
	}
}

func TestStrangerPinsTheCellThatRefusesIt(t *testing.T) {
	p, three := newPair(t, brisk), newCell("three")
	three.configure("two", p.hostTwo.Addr())
	l := three.start(t, brisk).Keep(t.Context(), "two")
	await(t, l, Refused, "two refuses this cell")
	r := p.two.awaitRefusal(t, Stranger)
	if r.Claimed != "three" || r.DID != three.self.Key.DID() || r.Dialled || r.Remote == "" {
		t.Errorf("two recorded %+v", r)
	}
	if peer, _ := three.Peer("two"); peer.DID != p.two.self.Key.DID() {
		t.Errorf("three pinned %q", peer.DID)
	}
	if _, err := l.Send(t.Context(), batch("x")); !errors.Is(err, ErrRefused) {
		t.Errorf("Send: %v", err)
	}
	p.two.pin(three)
	await(t, l, Up, "")
}

func TestDiallerDistrustsTheWrongCell(t *testing.T) {
	for cause, become := range map[Cause]func(other, two *Self){
		OtherKey:       func(_, _ *Self) {},
		LowerEpoch:     func(other, two *Self) { other.Key, other.Epoch = two.Key, two.Epoch-1 },
		WrongRecipient: func(other, _ *Self) { other.Name = "three" },
	} {
		t.Run(string(cause), func(t *testing.T) {
			p, other := newPair(t, brisk), newCell("two")
			become(&other.self, &p.two.self)
			other.pin(p.one)
			address := other.start(t, brisk).Addr()
			p.one.pin(p.two, address)
			if cause == WrongRecipient {
				p.one.configure("two", address)
			}
			before, _ := p.one.Peer("two")

			await(t, p.hostOne.Keep(t.Context(), "two"), Refused, "")
			if r := p.one.awaitRefusal(t, cause); r != (Refusal{other.self.Name, other.self.Key.DID(), cause, address, true}) {
				t.Errorf("one recorded %+v", r)
			}
			if after, _ := p.one.Peer("two"); after.DID != before.DID || after.Epoch != before.Epoch {
				t.Errorf("the pin became %+v", after)
			}
		})
	}
}

func TestAdvertisedAddressGivesNoPin(t *testing.T) {
	hasty := brisk
	hasty.find = hasty.retryMax
	p := newPair(t, hasty)
	advertised := newProxy(t, p.hostTwo.Addr())
	p.one.configure("two", dark(t))
	p.one.with(func() { p.one.peers["two"].Advertised = []string{advertised.addr()} })
	await(t, p.hostOne.Keep(t.Context(), "two"), Down, "no answer from two")
	if n := advertised.heard.Load(); n > 0 {
		t.Errorf("the advertised address was sent %d datagrams", n)
	}
}

func TestLinkWaitsForThePinToCommit(t *testing.T) {
	p := newPair(t, brisk)
	p.one.with(func() { p.one.metErr = errors.New("no quorum") })
	l := p.hostOne.Keep(t.Context(), "two")
	await(t, l, Down, "no quorum")
	p.one.with(func() { p.one.metErr = nil })
	await(t, l, Up, "")
}

func TestLaterEpochAndAddressesAreMet(t *testing.T) {
	p := newPair(t, brisk)
	defer staysUp(t, p.link(t))()
	address := dark(t)
	p.two.with(func() { p.two.self.Addresses = []string{address, "0.0.0.0:4800", "junk", address} })
	eventually(t, "the valid address", p.one.is(func() bool {
		return slices.Equal(p.one.peers["two"].Advertised, []string{address})
	}))
	p.two.with(func() { p.two.self.Epoch = 6 })
	eventually(t, "the epoch", p.one.is(func() bool { return p.one.peers["two"].Epoch == 6 }))
}
