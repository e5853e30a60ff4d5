package harness

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam"
)

// A FakePeer is a peer named two, on the real seam, that says what a test wants.
type FakePeer struct {
	t     *testing.T
	Key   *did.Key
	one   seam.Peer
	link  *seam.Link
	Busy  atomic.Bool
	Heard chan *seamv1.Message
}

// NewFakePeer returns a running cell of one node, and a FakePeer whose link to it is up.
func NewFakePeer(t *testing.T) (*Cell, *FakePeer) {
	p := &FakePeer{t: t, Key: did.NewKey(), Heard: make(chan *seamv1.Message, 100)}
	host := Must(seam.Listen(seam.Config{Listen: "127.0.0.1:0", NodeKey: did.NewKey()}))
	t.Cleanup(func() { Check(t, host.Close()) })
	one := PlanCell(t, "one", 1)
	one.Nodes[0].Config.Peers = []cell.Peer{{Name: "two", Addresses: []string{host.Addr()}}}
	one.Found()
	p.one = seam.Peer{Name: "one", DID: did.DID(one.Status().Did), Addresses: []string{one.Nodes[0].Config.Seam}}
	host.Serve(p)
	p.link = host.Keep(t.Context(), "one")
	one.AwaitPeer("two", "up")
	return one, p
}

// Self implements seam.Cell.
func (p *FakePeer) Self() (seam.Self, bool) {
	return seam.Self{Name: "two", Key: p.Key, Epoch: 1, Leads: true}, true
}

// Peer implements seam.Cell.
func (p *FakePeer) Peer(string) (seam.Peer, bool) { return p.one, true }

// Met implements seam.Cell.
func (p *FakePeer) Met(context.Context, seam.Sighting) error { return nil }

// Refused implements seam.Cell.
func (p *FakePeer) Refused(seam.Refusal) {}

// Receive implements seam.Cell.
func (p *FakePeer) Receive(_ context.Context, _ seam.Verified, batch [][]byte) ([]byte, error) {
	if p.Busy.Load() {
		return nil, errors.New("busy")
	}
	for _, b := range batch {
		if m := new(seamv1.Message); proto.Unmarshal(b, m) == nil && m.GetWitness() == nil {
			p.Heard <- m
		}
	}
	return nil, nil
}

// Say delivers one batch, of messages or raw bytes.
func (p *FakePeer) Say(things ...any) {
	var batch [][]byte
	for _, thing := range things {
		m := &seamv1.Message{}
		switch thing := thing.(type) {
		case *seamv1.Ask:
			m.Kind = &seamv1.Message_Ask{Ask: thing}
		case *seamv1.Reply:
			m.Kind = &seamv1.Message_Reply{Reply: thing}
		case *seamv1.Stop:
			m.Kind = &seamv1.Message_Stop{Stop: thing}
		case *seamv1.Query:
			m.Kind = &seamv1.Message_Query{Query: thing}
		case []byte:
			m.ProtoReflect().SetUnknown(thing)
		}
		batch = append(batch, Must(proto.Marshal(m)))
	}
	Eventually(p.t, "the batch is taken", func() bool {
		_, err := p.link.Send(p.t.Context(), batch)
		return err == nil
	})
}

// Oslo is a note for a librarian to keep.
const Oslo = "the weather in Oslo is 4 °C and raining"
