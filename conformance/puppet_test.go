package conformance

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/seam"
)

// A puppet is a peer named two, on the real seam, that says what a test wants.
type puppet struct {
	t     *testing.T
	key   *did.Key
	one   seam.Peer
	link  *seam.Link
	busy  atomic.Bool
	heard chan *seamv1.Message
}

func newPuppet(t *testing.T) (*testCell, *puppet) {
	p := &puppet{t: t, key: did.NewKey(), heard: make(chan *seamv1.Message, 100)}
	host := must(seam.Listen(seam.Config{Listen: "127.0.0.1:0", NodeKey: did.NewKey()}))
	t.Cleanup(func() { check(t, host.Close()) })
	one := layCell(t, "one", 1)
	one.nodes[0].cfg.Peers = []cell.Peer{{Name: "two", Addresses: []string{host.Addr()}}}
	one.found()
	p.one = seam.Peer{Name: "one", DID: did.DID(one.status().Did), Addresses: []string{one.nodes[0].cfg.Seam}}
	host.Serve(p)
	p.link = host.Keep(t.Context(), "one")
	one.awaitPeer("two", "up")
	return one, p
}

func (p *puppet) Self() (seam.Self, bool) {
	return seam.Self{Name: "two", Key: p.key, Epoch: 1, Leads: true}, true
}
func (p *puppet) Peer(string) (seam.Peer, bool)            { return p.one, true }
func (p *puppet) Met(context.Context, seam.Sighting) error { return nil }
func (p *puppet) Refused(seam.Refusal)                     {}

func (p *puppet) Receive(_ context.Context, _ seam.Verified, batch [][]byte) ([]byte, error) {
	if p.busy.Load() {
		return nil, errors.New("busy")
	}
	for _, b := range batch {
		if m := new(seamv1.Message); proto.Unmarshal(b, m) == nil && m.GetWitness() == nil {
			p.heard <- m
		}
	}
	return nil, nil
}

// say delivers one batch, of messages or raw bytes.
func (p *puppet) say(things ...any) {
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
		case []byte:
			m.ProtoReflect().SetUnknown(thing)
		}
		batch = append(batch, must(proto.Marshal(m)))
	}
	eventually(p.t, "the batch is taken", func() bool {
		_, err := p.link.Send(p.t.Context(), batch)
		return err == nil
	})
}

func guestAsk(id, text string) *seamv1.Ask {
	return &seamv1.Ask{Id: id, Body: "echo", Text: text, Kind: "thought", AskedBy: "owner", Crossed: 1}
}

func TestBusyIsNoRefusal(t *testing.T) {
	one, two := newPuppet(t)
	two.busy.Store(true)
	a := one.file("echo@two, when you can")
	eventually(t, "the ask parks", func() bool { return one.get(a).Status == "parked" })
	wantWords(t, journey(one.get(a)), "cell two is busy")
	if next := one.file("echo@two, and this"); next.Status != "parked" || one.peer("two").State != "up" {
		t.Fatalf("got %v, with %v", next, one.peer("two"))
	}
	two.busy.Store(false)
	if got := (<-two.heard).GetAsk(); got.Id != a.Id || got.Text[got.WordsAt:] != " when you can" {
		t.Fatalf("heard %v", got)
	}
	eventually(t, "both resume", func() bool { return len(one.asks("routed")) == 2 })
}

func TestAnAskDeliveredAgainIsServedOnceForEver(t *testing.T) {
	one, two := newPuppet(t)
	m := guestAsk("a1", "once")
	two.say(m, m)
	first := (<-two.heard).GetReply()
	one.stop()
	one.start()
	two.say(guestAsk("a1", "other words under the same id"))
	if again := (<-two.heard).GetReply(); first.Text != "once" || !proto.Equal(first, again) || len(one.facts("ask.replied")) != 1 {
		t.Fatalf("replied %v, then %v", first, again)
	}
}

func TestAStopCrossesTheSeam(t *testing.T) {
	one, two := newPuppet(t)
	two.say(&seamv1.Stop{Id: "early"})
	if reply := (<-two.heard).GetReply(); reply.Id != "early" || reply.Status != "cancelled" || !reply.AllActs {
		t.Fatalf("heard %v", reply)
	}
	two.say(guestAsk("early", "overtaken by its stop"))
	two.say(guestAsk("late", "stopped while it waits"), &seamv1.Stop{Id: "late"})
	if reply := (<-two.heard).GetReply(); reply.Id != "late" || reply.Status != "cancelled" || len(one.asks("")) != 1 {
		t.Fatalf("heard %v; one has %v", reply, one.asks(""))
	}

	a := one.file("echo@two, never mind")
	<-two.heard
	must(one.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
	if stop := (<-two.heard).GetStop(); stop.GetId() != a.Id {
		t.Fatalf("heard %v", stop)
	}
	two.say(&seamv1.Reply{Id: a.Id, Status: "refused", Text: "too late"})
	if got := one.get(a); got.Status != "cancelled" {
		t.Fatal(got)
	}
}

func TestAPeersBadMessagesEndOnlyTheirOwnAsks(t *testing.T) {
	one, two := newPuppet(t)
	local := one.ask("echo, mine")
	two.say([]byte{0xff}, []byte{15 << 3, 1}, &seamv1.Stop{}, &seamv1.Stop{Id: local.Id}, &seamv1.Reply{Id: local.Id, Status: "failed"}, &seamv1.Reply{Id: "none"})
	wantWords(t, (<-two.heard).GetReply().Text, "it was never taken up") // the stop named no ask of that peer's
	for _, spoil := range []func(*seamv1.Ask){
		func(m *seamv1.Ask) { m.WordsAt = 99 },
		func(m *seamv1.Ask) { m.WordsAt = 1 },
		func(m *seamv1.Ask) { m.Kind = "intention" },
		func(m *seamv1.Ask) { m.Body = "echo@three" },
		func(m *seamv1.Ask) { m.Text = strings.Repeat("x", 256<<10+1) },
	} {
		m := guestAsk("bad", "é")
		spoil(m)
		two.say(m)
		if reply := (<-two.heard).GetReply(); reply.Status != "refused" {
			t.Fatalf("%.80v got %v", m, reply)
		}
	}
	if asks := one.asks(""); len(asks) != 1 || asks[0].Reply != "mine" {
		t.Fatalf("one has %v", asks)
	}

	for words, reply := range map[string]*seamv1.Reply{
		"does not bear its body's signature": {Status: "replied", Text: "forged", ServedBy: string(two.key.DID()), Signature: make([]byte, 64)},
		"is malformed":                       {Status: "waiting"},
	} {
		a := one.file("echo@two, hi")
		reply.Id = (<-two.heard).GetAsk().Id
		two.say(reply, reply)
		if a = one.ended(a); a.Status != "failed" || !strings.Contains(a.Reply, words) {
			t.Errorf("got %v, want it to fail as %q", a, words)
		}
	}
}
