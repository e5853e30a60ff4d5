package seam

import (
	"bytes"
	"encoding/binary"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/conformance/fixtures"
	"github.com/cellward/cellward/did/canon"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

type envelopeFixture struct {
	Stream struct {
		Dialler, Listener string
		DiallerRandom     fixtures.Hex `json:"dialler_random"`
		ListenerRandom    fixtures.Hex `json:"listener_random"`
		Binding           fixtures.Hex
	}
	Now           int64
	Listener      string
	Peers         map[string]Peer
	Envelope, Ack struct {
		Statement string
		Frame     fixtures.Hex
	}
	Envelopes, Acks []struct {
		Why     string
		Frame   fixtures.Hex
		Nonce   uint64
		Verdict seamv1.Verdict
		Cause   Cause
	}
}

func envelopeVectors(t *testing.T) (f envelopeFixture) {
	fixtures.Load(t, "envelopes.json", &f)
	return f
}

// receive decodes a frame's body as it would be read from a stream.
func receive(body []byte, limit uint32, m proto.Message) Cause {
	_, err := readFrame(bytes.NewReader(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)), limit, m)
	return frameCause(err)
}

func TestSignedBytesAreTheFixtures(t *testing.T) {
	f, x := envelopeVectors(t), newExample(t)
	if s := f.Stream; !bytes.Equal(bindingOf(s.Dialler, s.Listener, s.DiallerRandom, s.ListenerRandom), s.Binding) {
		t.Errorf("the binding is not %x", s.Binding)
	}
	for want, s := range map[string]statement{
		f.Envelope.Statement: envelopeStatement(x.sent), f.Ack.Statement: ackStatement(x.answered),
	} {
		if got, err := canon.Marshal(s.fields); err != nil || string(got) != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
	ack, err := proto.Marshal(x.answered)
	if err != nil || !bytes.Equal(ack, f.Ack.Frame) || !bytes.Equal(x.frame, f.Envelope.Frame) {
		t.Errorf("the frames are %x and %x, %v", x.frame, ack, err)
	}
}

func TestVerdictsAreTheFixtures(t *testing.T) {
	f := envelopeVectors(t)
	peers := func(name string) (Peer, bool) { p, ok := f.Peers[name]; return p, ok }
	for _, c := range f.Envelopes {
		e, turn := &seamv1.Envelope{}, &conversation{binding: f.Stream.Binding, nonce: c.Nonce}
		verdict, r := refused, Refusal{Cause: receive(c.Frame, turn.limit(), e)}
		if r.Cause == "" {
			verdict, r = verify(e, turn, f.Listener, peers, time.UnixMilli(f.Now))
		}
		if verdict != c.Verdict || r.Cause != c.Cause {
			t.Errorf("%s: got %v, %q; want %v, %q", c.Why, verdict, r.Cause, c.Verdict, c.Cause)
		}
	}
	for _, c := range f.Acks {
		a := &seamv1.Ack{}
		cause := receive(c.Frame, largeFrame, a)
		if cause == "" {
			cause = checkAck(a, f.Stream.Binding, f.Envelope.Frame)
		}
		if cause != c.Cause {
			t.Errorf("%s: got %q, want %q", c.Why, cause, c.Cause)
		}
	}
}
