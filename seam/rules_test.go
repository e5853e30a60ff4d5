package seam

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

// An example is one fixed turn, whose statements docs/seam.md shows.
type example struct {
	*conversation
	one, two Self
	now      time.Time
	sent     *seamv1.Envelope
	frame    []byte
	answered *seamv1.Ack
}

func newExample(t testing.TB) example {
	self := func(name string, n byte) Self {
		key, err := did.KeyFromSeed(append(make([]byte, 31), n))
		check(t, err)
		return Self{Name: name, Key: key, Epoch: 1, Addresses: []string{"two.example:4800"}, Leads: true}
	}
	binding := bindingOf("A", "B", bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 32))
	x := example{
		conversation: &conversation{binding: binding, nonce: 1}, one: self("one", 0),
		two: self("two", 1), now: time.UnixMilli(1893456000000),
	}
	var err error
	x.sent, err = x.envelope(x.one, "two", batch("hi"), x.now)
	check(t, err)
	x.frame, err = writeFrame(io.Discard, x.sent)
	check(t, err)
	x.answered, err = x.ack(x.two, x.frame, accepted, []byte("ok"), x.now)
	check(t, err)
	return x
}

func TestAckIsGoodOnlyUnchangedAndForItsEnvelope(t *testing.T) {
	x := newExample(t)
	for want, got := range map[Cause][]Cause{
		"":     {checkAck(x.answered, x.binding, x.frame)},
		Replay: {checkAck(x.answered, digest(nil), x.frame), checkAck(x.answered, x.binding, x.frame[1:])},
	} {
		if slices.ContainsFunc(got, func(c Cause) bool { return c != want }) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	var frame bytes.Buffer
	_, err := writeFrame(&frame, x.answered)
	check(t, err)
	for i := range frame.Len() {
		changed := bytes.Clone(frame.Bytes())
		changed[i] ^= 1 << (i % 8)
		c := &conversation{binding: x.binding, stream: struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(changed), io.Discard}}
		if _, err := c.call(x.sent); err == nil {
			t.Errorf("an ack was trusted with byte %d changed", i)
		}
	}
}

// No bytes make the decoder panic, and only the signed envelope is accepted.
func FuzzFrame(f *testing.F) {
	x := newExample(f)
	for _, m := range []proto.Message{x.sent, x.answered, &seamv1.Opening{}} {
		var frame bytes.Buffer
		_, err := writeFrame(&frame, m)
		check(f, err)
		f.Add(frame.Bytes())
	}
	f.Add([]byte("\xff\xff\xff\xff"))
	one := func(name string) (Peer, bool) { return Peer{DID: x.one.Key.DID(), Epoch: 1}, name == "one" }
	f.Fuzz(func(t *testing.T, frame []byte) {
		e, a := &seamv1.Envelope{}, &seamv1.Ack{}
		if _, err := readFrame(bytes.NewReader(frame), smallFrame, e); err == nil {
			if verdict, _ := verify(e, x.conversation, "two", one, x.now); (verdict == accepted) != proto.Equal(e, x.sent) {
				t.Fatalf("%v for %v", verdict, e)
			}
		}
		if _, err := readFrame(bytes.NewReader(frame), smallFrame, a); err == nil {
			if cause := checkAck(a, x.binding, x.frame); (cause == "") != proto.Equal(a, x.answered) {
				t.Fatalf("%q for %v", cause, a)
			}
		}
	})
}

func TestAdvertisable(t *testing.T) {
	good := []string{"10.0.0.1:4800", "127.0.0.1:1", "[2001:db8::1]:4800", "two_1.example:4800"}
	bad := []string{
		"", "two", ":4800", "two:0", "two:65536", "two:http", "two:0000004800",
		"a b:1", "a\n:1", strings.Repeat("a", 255) + ":1",
		"0.0.0.0:1", "[::]:1", "224.0.0.1:1", "255.255.255.255:1", "169.254.0.1:1", "[::1%lo]:1",
	}
	if got := advertisable(slices.Concat(bad, good, good)); !slices.Equal(got, good) {
		t.Errorf("got %q, want %q", got, good)
	}

	x := newExample(t)
	x.two.Name, x.two.Addresses = strings.Repeat("a", 48), nil
	for i := range 100 {
		x.two.Addresses = append(x.two.Addresses, fmt.Sprintf("%s:%d", strings.Repeat("a", 254), 60000+i))
	}
	ack, err := x.ack(x.two, nil, accepted, nil, x.now)
	if err != nil || len(ack.Addresses) != maxAdvertised || proto.Size(ack) > smallFrame {
		t.Errorf("the longest ack to a hello has %d bytes, %v", proto.Size(ack), err)
	}
}

func TestClaimedNamesAreSanitised(t *testing.T) {
	if got, want := sanitise("a\x1b[2J\n<é>"+strings.Repeat("b", 99)), "a??2?????"+strings.Repeat("b", 38); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusalsAreReportedAtABoundedRate(t *testing.T) {
	f, now := newRefusalFilter(), time.Now()
	allowed := func(refusal func(i string) Refusal) (n int) {
		for i := range 1000 {
			if f.allow(refusal(fmt.Sprint(i)), now) {
				n++
			}
		}
		return n
	}
	retrying := func(i string) Refusal { return Refusal{Claimed: "two", Remote: i} }
	flood := func(i string) Refusal { return Refusal{Claimed: i} }
	dialled := func(string) Refusal { return Refusal{Dialled: true} }
	got := []int{allowed(retrying), allowed(flood), allowed(dialled)}
	now = now.Add(refusalQuiet)
	if got, want := append(got, allowed(retrying)), []int{1, refusalBurst - 1, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("allowed %v, want %v", got, want)
	}
}

func TestRefusalWithAnotherClockSaysSo(t *testing.T) {
	now := time.Now()
	f := verdictFault("two", &seamv1.Ack{Verdict: refused, Time: now.Add(time.Hour).UnixMilli()}, now)
	if !errors.Is(f, ErrRefused) || !strings.Contains(f.why, "set both clocks") {
		t.Errorf("got %v", f)
	}
}
