package seam

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// A caller speaks to two as one, turn by turn, so that a test can break the rules.
type caller struct {
	*conversation
	t *testing.T
	p pair
}

func (p pair) dial(t *testing.T) *p2p.Conn {
	t.Helper()
	conn, err := p.hostOne.dialler(p.hostTwo.Addr(), p.over)(t.Context())
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func (p pair) caller(t *testing.T, conn *p2p.Conn) caller {
	t.Helper()
	stream, err := conn.Open(t.Context(), protocol)
	check(t, err)
	c, err := converse(stream, conn.LocalID, conn.RemoteID, true)
	check(t, err)
	return caller{c, t, p}
}

// signed returns this turn's envelope, edited and then signed by key.
func (c caller) signed(key *did.Key, edit func(*seamv1.Envelope)) []byte {
	e, err := c.envelope(Self{Name: "one", Key: key, Epoch: c.p.one.self.Epoch}, "two", nil, time.Now())
	check(c.t, err)
	if c.nonce > 0 {
		e.Messages = batch("pay", "ada")
	}
	edit(e)
	e.Signature, err = envelopeStatement(e).sign(key)
	check(c.t, err)
	body, err := proto.Marshal(e)
	check(c.t, err)
	return body
}

func (c caller) honest() []byte { return c.signed(c.p.one.self.Key, func(*seamv1.Envelope) {}) }

// expect sends a frame's body and checks the ack.
func (c caller) expect(body []byte, verdict seamv1.Verdict) caller {
	c.t.Helper()
	_, err := c.stream.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	check(c.t, err)
	c.readAck(body, verdict)
	return c
}

func (c caller) greet() caller { return c.expect(c.honest(), accepted) }

// readAck checks that the ack proves who two is and, unless it accepts, tells
// nothing else.
func (c caller) readAck(body []byte, verdict seamv1.Verdict) {
	c.t.Helper()
	ack := &seamv1.Ack{}
	_, err := readFrame(c.stream, largeFrame, ack)
	check(c.t, err)
	c.nonce++
	if cause := checkAck(ack, c.binding, body); cause != "" || ack.Verdict != verdict {
		c.t.Fatalf("got %v (%q), want %v", ack.Verdict, cause, verdict)
	}
	if verdict == accepted {
		return
	}
	bare := &seamv1.Ack{
		Version: 1, From: "two", Did: string(c.p.two.self.Key.DID()), Epoch: 5, Verdict: verdict,
		Time: ack.Time, Binding: ack.Binding, Envelope: ack.Envelope, Signature: ack.Signature,
	}
	if !proto.Equal(ack, bare) {
		c.t.Fatalf("the ack tells too much: %v", ack)
	}
	if verdict == refused {
		if _, err := c.stream.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			c.t.Fatalf("after a refusal the stream gave %v", err)
		}
		c.stream.(*p2p.Stream).Close()
	}
}

func onEachTransport(t *testing.T, test func(*testing.T, p2p.Transport)) {
	for _, over := range []p2p.Transport{p2p.QUIC, p2p.TCP} {
		t.Run(string(over), func(t *testing.T) { test(t, over) })
	}
}

// guarded returns a pair in which two has an address to keep from strangers, and
// checks at the end how many messages it received.
func guarded(t *testing.T, over p2p.Transport, messages int) pair {
	p := newPair(t, brisk)
	p.over = over
	p.two.with(func() { p.two.self.Addresses = []string{p.hostTwo.Addr()} })
	t.Cleanup(func() {
		if got := p.two.deliveries(); len(got) != messages {
			t.Errorf("two received %d messages, want %d", len(got), messages)
		}
	})
	return p
}

func TestEveryCauseGetsTheSameRefusal(t *testing.T) {
	onEachTransport(t, testEveryCauseGetsTheSameRefusal)
}

func testEveryCauseGetsTheSameRefusal(t *testing.T, over p2p.Transport) {
	const minutes = 60_000
	for name, c := range map[string]struct {
		cause    Cause
		impostor bool
		edit     func(*seamv1.Envelope)
	}{
		"stranger":        {Stranger, true, func(e *seamv1.Envelope) { e.From = "three" }},
		"impostor":        {OtherKey, true, func(*seamv1.Envelope) {}},
		"lower epoch":     {LowerEpoch, false, func(e *seamv1.Envelope) { e.Epoch-- }},
		"past":            {StaleTime, false, func(e *seamv1.Envelope) { e.Time -= 6 * minutes }},
		"future":          {StaleTime, false, func(e *seamv1.Envelope) { e.Time += 6 * minutes }},
		"for another":     {WrongRecipient, false, func(e *seamv1.Envelope) { e.To = "three" }},
		"skipped nonce":   {Replay, false, func(e *seamv1.Envelope) { e.Nonce++ }},
		"borrowed DID":    {BadSignature, false, func(e *seamv1.Envelope) { e.Did = string(did.NewKey().DID()) }},
		"later version":   {Malformed, false, func(e *seamv1.Envelope) { e.Version++ }},
		"unsigned extras": {Malformed, false, func(e *seamv1.Envelope) { e.ProtoReflect().SetUnknown([]byte{15 << 3, 1}) }},
	} {
		t.Run(name, func(t *testing.T) {
			p := guarded(t, over, 0)
			key, conn := p.one.self.Key, p.dial(t)
			if c.impostor {
				key = did.NewKey()
			}
			for _, turn := range []caller{p.caller(t, conn), p.caller(t, conn).greet()} {
				turn.expect(turn.signed(key, c.edit), refused)
			}
			p.two.awaitRefusal(t, c.cause)
		})
	}
}

func TestReplay(t *testing.T) { onEachTransport(t, testReplay) }

func testReplay(t *testing.T, over p2p.Transport) {
	p := guarded(t, over, 2)
	conn := p.dial(t)
	c := p.caller(t, conn)
	hello := c.honest()
	first := c.expect(hello, accepted).honest()
	c.expect(first, accepted).expect(first, refused)
	for _, conn := range []*p2p.Conn{conn, p.dial(t)} {
		p.caller(t, conn).expect(hello, refused)
		p.caller(t, conn).greet().expect(first, refused)
	}
	p.two.awaitRefusal(t, Replay)
}

func TestEachChangedByteIsRefused(t *testing.T) { onEachTransport(t, testEachChangedByteIsRefused) }

func testEachChangedByteIsRefused(t *testing.T, over p2p.Transport) {
	t.Parallel()
	p := guarded(t, over, 0)
	conn := p.dial(t)
	for i := range p.caller(t, conn).greet().honest() {
		c := p.caller(t, conn).greet()
		body := c.honest()
		body[i] ^= 1 << (i % 8)
		c.expect(body, refused)
	}
}

func TestBadFrames(t *testing.T) { onEachTransport(t, testBadFrames) }

func testBadFrames(t *testing.T, over p2p.Transport) {
	p := guarded(t, over, 0)
	conn := p.dial(t)
	p.caller(t, conn).expect([]byte("\xff not protobuf"), refused)
	p.caller(t, conn).expect(nil, refused)
	c := p.caller(t, conn)
	c.expect(c.signed(p.one.self.Key, func(e *seamv1.Envelope) { e.Messages = batch("in a hello") }), refused)
	p.two.awaitRefusal(t, Malformed)

	// The length alone is refused, and before the hello a small one is enough.
	for limit, c := range map[uint32]caller{smallFrame: p.caller(t, conn), largeFrame: p.caller(t, conn).greet()} {
		check(t, binary.Write(c.stream, binary.BigEndian, limit+1))
		c.readAck(nil, refused)
	}
	for _, messages := range [][][]byte{make([][]byte, MaxBatchMessages+1), {bytes.Repeat([]byte("x"), MaxBatchBytes+1)}} {
		c := p.caller(t, conn).greet()
		c.expect(c.signed(p.one.self.Key, func(e *seamv1.Envelope) { e.Messages = messages }), refused)
	}
	p.two.awaitRefusal(t, Oversized)
}

func TestBusyTellsNothingAndDeliversNothing(t *testing.T) {
	onEachTransport(t, testBusyTellsNothingAndDeliversNothing)
}

func testBusyTellsNothingAndDeliversNothing(t *testing.T, over p2p.Transport) {
	p := guarded(t, over, 0)
	c := p.caller(t, p.dial(t)).greet()
	p.two.with(func() { p.two.peers["one"].Closed = true })
	c.expect(c.honest(), busyClosed)
	p.two.configure("one", p.hostOne.Addr())
	c.expect(c.honest(), busyUnpinned)
}

func TestConnectionWithoutHelloIsClosed(t *testing.T) {
	onEachTransport(t, testConnectionWithoutHelloIsClosed)
}

func testConnectionWithoutHelloIsClosed(t *testing.T, over p2p.Transport) {
	short := brisk
	short.idle = 50 * time.Millisecond
	p := newPair(t, brisk)
	p.over = over
	p.hostTwo = p.two.start(t, short)
	eventually(t, "the connection to close", p.dial(t).Closed)
}

func TestTooManyPendingConnsDropStrangersAndNotPeers(t *testing.T) {
	onEachTransport(t, testTooManyPendingConnsDropStrangersAndNotPeers)
}

func testTooManyPendingConnsDropStrangersAndNotPeers(t *testing.T, over p2p.Transport) {
	t.Parallel()
	p := newPair(t, brisk)
	p.over = over
	l := p.link(t)
	defer staysUp(t, l)()
	oldest := p.dial(t)
	p.caller(t, oldest) // it is pending once it is answered
	for range p2p.MaxStrangers {
		p.dial(t)
	}
	eventually(t, "the oldest stranger to be dropped", oldest.Closed)
	send(t, l, "kept")
	send(t, p.link(t), "let in")
}
