package seam

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cellward/cellward/did"
)

func TestPortInUse(t *testing.T) {
	h := newCell("one").start(t, brisk)
	if _, err := Listen(Config{Listen: h.Addr(), NodeKey: did.NewKey()}); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("got %v, want EADDRINUSE", err)
	}
}

func TestEitherCellCanTakeTheLinkDown(t *testing.T) {
	for words, c := range map[string]struct {
		state State
		set   func(p pair, on bool)
	}{
		"two is starting or has no leader": {Down, func(p pair, on bool) { p.two.unready = on }},
		"this cell is starting":            {Down, func(p pair, on bool) { p.one.unready = on }},
		"two has cut the link":             {Down, func(p pair, on bool) { p.two.peers["one"].Closed = on }},
		"was cut here":                     {Down, func(p pair, on bool) { p.one.peers["two"].Closed = on }},
		"two refuses this cell": {Refused, func(p pair, on bool) {
			p.two.peers["one"].DID = p.one.self.Key.DID()
			if on {
				p.two.peers["one"].DID = did.NewKey().DID()
			}
		}},
	} {
		t.Run(words, func(t *testing.T) {
			p := newPair(t, brisk)
			set := func(on bool) { p.one.with(func() { p.two.with(func() { c.set(p, on) }) }) }
			l := p.link(t)
			set(true)
			await(t, l, c.state, words)
			want := map[State]error{Down: ErrDown, Refused: ErrRefused}[c.state]
			if _, err := l.Send(t.Context(), batch("x")); !errors.Is(err, want) {
				t.Errorf("Send: %v, want %v", err, want)
			}
			set(false)
			await(t, l, Up, "")
			send(t, l, "again")
		})
	}
}

func TestFailedCommitIsBusyAndNotRefused(t *testing.T) {
	p := newPair(t, brisk)
	l := p.link(t)
	defer staysUp(t, l)()
	p.two.with(func() { p.two.hook = func(context.Context, [][]byte) error { return ErrRefused } })
	if _, err := l.Send(t.Context(), batch("x")); !errors.Is(err, ErrBusy) || errors.Is(err, ErrRefused) {
		t.Errorf("Send: %v", err)
	}
	p.two.with(func() { p.two.hook = nil })
	send(t, l, "x")
}

func TestBatchLimits(t *testing.T) {
	l := newPair(t, brisk).link(t)
	defer staysUp(t, l)()
	full := make([][]byte, MaxBatchMessages)
	for i := range full {
		full[i] = make([]byte, MaxBatchBytes/MaxBatchMessages)
	}
	if answer, err := l.Send(t.Context(), full); err != nil || len(answer) != MaxBatchBytes {
		t.Errorf("the largest batch got %d bytes, %v", len(answer), err)
	}
	for _, over := range [][][]byte{make([][]byte, MaxBatchMessages+1), {make([]byte, MaxBatchBytes+1)}} {
		if _, err := l.Send(t.Context(), over); err == nil || !strings.Contains(err.Error(), "at most") {
			t.Errorf("a batch past the limit got %v", err)
		}
	}
}

func TestSlowBatchDelaysNothingElse(t *testing.T) {
	t.Parallel()
	short := defaultTiming
	short.idle = 5 * time.Second
	p := newPair(t, short)
	l := p.link(t)
	defer staysUp(t, l)()
	entered, release := p.two.stall()
	slow := sendSlow(t.Context(), l)
	<-entered
	send(t, l, "quick")
	s := l.session()
	for range short.idle/short.beat + 1 { // past every deadline
		last := s.latest.Load()
		eventually(t, "a heartbeat", func() bool { return s.latest.Load() != last })
	}
	release()
	check(t, <-slow)
}

func TestAbandonedSendsFreeTheirStreams(t *testing.T) {
	p := newPair(t, brisk)
	abandonSends(t, p, p.link(t))
}

func abandonSends(t *testing.T, p pair, l *Link) {
	defer staysUp(t, l)()
	entered, _ := p.two.stall()
	for range 4 * maxSends {
		ctx, cancel := context.WithCancel(t.Context())
		slow := sendSlow(ctx, l)
		receiving := <-entered
		cancel()
		if err := <-slow; !errors.Is(err, context.Canceled) {
			t.Fatalf("Send: %v", err)
		}
		<-receiving.Done()
	}
	send(t, l, "still here")
}

func TestTenThousandMessagesArriveOnce(t *testing.T) {
	t.Parallel()
	const senders, batches, size = 250, 8, 5
	p := newPair(t, brisk)
	l := p.link(t)
	defer staysUp(t, l)()
	var wg sync.WaitGroup
	for sender := range senders {
		wg.Go(func() {
			for b := range batches {
				var messages []string
				for i := range size {
					messages = append(messages, fmt.Sprint(sender, b, i))
				}
				answer, err := l.Send(t.Context(), batch(messages...))
				if err != nil || string(answer) != strings.Join(messages, "") {
					t.Errorf("sent %q and got %q, %v", messages, answer, err)
				}
			}
		})
	}
	wg.Wait()
	all, distinct := p.two.deliveries(), map[string]bool{}
	for _, d := range all {
		distinct[d.message] = true
	}
	if len(all) != 10000 || len(distinct) != 10000 {
		t.Errorf("%d messages arrived, %d of them distinct", len(all), len(distinct))
	}
}

func TestSilenceAndHeal(t *testing.T) {
	t.Parallel()
	short := defaultTiming
	short.find, short.retryMax = 250*time.Millisecond, 250*time.Millisecond
	p := newPair(t, short)
	r := newProxy(t, p.hostTwo.Addr())
	p.one.pin(p.two, r.addr())
	l := p.link(t)
	entered, _ := p.two.stall()
	slow := sendSlow(t.Context(), l)
	<-entered

	r.cut.Store(true)
	if err := <-slow; !errors.Is(err, ErrDown) {
		t.Errorf("the Send in progress got %v", err)
	}
	if status, _ := l.Status(); status.State != Down || !strings.Contains(status.Why, "no answer from two at "+r.addr()) {
		t.Errorf("the link is %v", status)
	}
	before := r.heard.Load()
	eventually(t, "many failed dials", func() bool { return r.heard.Load() > before+80 })
	r.cut.Store(false)
	await(t, l, Up, "")
	send(t, l, "healed")
}

func TestAnotherNodeAtTheSameHostName(t *testing.T) {
	p := newPair(t, brisk)
	_, port, err := net.SplitHostPort(p.hostTwo.Addr())
	check(t, err)
	p.one.pin(p.two, "localhost:"+port)
	l := p.link(t)
	check(t, p.hostTwo.Close())
	await(t, l, Down, "")
	p.two.startAt(t, brisk, p.hostTwo.Addr())
	await(t, l, Up, "")
	send(t, l, "hello again")
}

func TestLinkFollowsTheLeaderQuietly(t *testing.T) {
	p := newPair(t, brisk)
	first, second, third := p.hostTwo, p.two.start(t, brisk), p.two.start(t, brisk)
	p.two.with(func() { p.two.self.Addresses = []string{dark(t), first.Addr(), second.Addr(), third.Addr()} })
	p.one.pin(p.two, dark(t), second.Addr())
	l := p.link(t)
	defer staysUp(t, l)()
	arriveAt := func(h *Host) {
		t.Helper()
		p.two.with(func() { p.two.leader = h })
		eventually(t, "a batch at the leader", func() bool {
			send(t, l, "x")
			all := p.two.deliveries()
			return all[len(all)-1].via == h
		})
	}
	arriveAt(first)

	entered, release := p.two.stall()
	slow := sendSlow(t.Context(), l)
	<-entered
	old := l.session()
	arriveAt(third)
	release()
	check(t, <-slow)
	eventually(t, "the old session to close", func() bool { return old.ctx.Err() != nil })
	arriveAt(second)
}

func TestFollowerServesWhenTheLeaderIsDark(t *testing.T) {
	p := newPair(t, brisk)
	p.one.pin(p.two, dark(t), p.two.start(t, brisk).Addr())
	p.one.configure("three", dark(t))
	p.hostOne.Keep(t.Context(), "three")
	send(t, p.link(t), "x")
}

func TestFirstVerdictDoesNotWaitForDials(t *testing.T) {
	short := brisk
	short.firstVerdict = 10 * time.Millisecond
	p := newPair(t, short)
	p.one.pin(p.two, dark(t))
	await(t, p.hostOne.Keep(t.Context(), "two"), Down, "still connecting")
}

func TestMisconfiguredPeersAreExplained(t *testing.T) {
	one := newCell("one")
	short := brisk
	short.firstVerdict = defaultTiming.firstVerdict
	h := one.start(t, short)
	one.configure("portless", "127.0.0.1")
	one.configure("homeless")
	for peer, words := range map[string]string{
		"portless": "is not HOST:PORT", "homeless": "has no address", "nobody": "is not a peer",
	} {
		await(t, h.Keep(t.Context(), peer), Down, words)
	}
}

func TestLinkEndsWithItsContextOrHost(t *testing.T) {
	p := newPair(t, brisk)
	ctx, cancel := context.WithCancel(t.Context())
	l := p.hostOne.Keep(ctx, "two")
	await(t, l, Up, "")
	cancel()
	await(t, l, Down, "no longer keeps")

	l = p.link(t)
	entered, _ := p.two.stall()
	slow := sendSlow(t.Context(), l)
	<-entered
	check(t, p.hostOne.Close())
	if err := <-slow; !errors.Is(err, ErrDown) {
		t.Errorf("Send: %v", err)
	}
	await(t, p.hostOne.Keep(t.Context(), "two"), Down, "no longer keeps")
}

func BenchmarkSend(b *testing.B) {
	p := newPair(b, defaultTiming)
	l := p.link(b)
	messages := make([][]byte, 64)
	for i := range messages {
		messages[i] = make([]byte, 500)
	}
	for b.Loop() {
		_, err := l.Send(b.Context(), messages)
		check(b, err)
		p.two.with(func() { p.two.received = nil })
	}
}
