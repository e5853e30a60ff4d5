package seam

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/conformance/harness"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func guestAsk(id, text string) *seamv1.Ask {
	return &seamv1.Ask{Id: id, Body: "echo", Text: text, Kind: "thought", AskedBy: "owner", Crossed: 1}
}

func TestBusyIsNoRefusal(t *testing.T) {
	t.Parallel()
	one, two := harness.NewFakePeer(t)
	two.Busy.Store(true)
	a := one.File("echo@two, when you can")
	harness.Eventually(t, "the ask parks", func() bool { return one.Get(a).Status == "parked" })
	harness.WantWords(t, harness.Journey(one.Get(a)), "cell two is busy")
	if next := one.File("echo@two, and this"); next.Status != "parked" || one.Peer("two").State != "up" {
		t.Fatalf("got %v, with %v", next, one.Peer("two"))
	}
	two.Busy.Store(false)
	if got := (<-two.Heard).GetAsk(); got.Id != a.Id || got.Text[got.WordsAt:] != " when you can" {
		t.Fatalf("heard %v", got)
	}
	harness.Eventually(t, "both resume", func() bool { return len(one.Asks("routed")) == 2 })
}

func TestAnAskDeliveredAgainIsServedOnceForEver(t *testing.T) {
	t.Parallel()
	one, two := harness.NewFakePeer(t)
	m := guestAsk("a1", "once")
	two.Say(m, m)
	first := (<-two.Heard).GetReply()
	one.Stop()
	one.Start()
	two.Say(guestAsk("a1", "other words under the same id"))
	if again := (<-two.Heard).GetReply(); first.Text != "once" || !proto.Equal(first, again) ||
		len(one.Facts("ask.replied")) != 1 {
		t.Fatalf("replied %v, then %v", first, again)
	}
}

func TestAStopCrossesTheSeam(t *testing.T) {
	t.Parallel()
	one, two := harness.NewFakePeer(t)
	two.Say(&seamv1.Stop{Id: "early"})
	if reply := (<-two.Heard).GetReply(); reply.Id != "early" || reply.Status != "cancelled" || !reply.AllActs {
		t.Fatalf("heard %v", reply)
	}
	two.Say(guestAsk("early", "overtaken by its stop"))
	two.Say(guestAsk("late", "stopped while it waits"), &seamv1.Stop{Id: "late"})
	if reply := (<-two.Heard).GetReply(); reply.Id != "late" || reply.Status != "cancelled" || len(one.Asks("")) != 1 {
		t.Fatalf("heard %v; one has %v", reply, one.Asks(""))
	}

	a := one.File("echo@two, never mind")
	<-two.Heard
	harness.Must(one.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
	if stop := (<-two.Heard).GetStop(); stop.GetId() != a.Id {
		t.Fatalf("heard %v", stop)
	}
	two.Say(&seamv1.Reply{Id: a.Id, Status: "refused", Text: "too late"})
	if got := one.Get(a); got.Status != "cancelled" {
		t.Fatal(got)
	}
}

func TestAPeersBadMessagesEndOnlyTheirOwnAsks(t *testing.T) {
	t.Parallel()
	one, two := harness.NewFakePeer(t)
	local := one.AskAndWait("echo, mine")
	two.Say([]byte{0xff}, []byte{15 << 3, 1}, &seamv1.Stop{}, &seamv1.Stop{Id: local.Id},
		&seamv1.Reply{Id: local.Id, Status: "failed"}, &seamv1.Reply{Id: "none"})
	harness.WantWords(t, (<-two.Heard).GetReply().Text, "it was never taken up") // the stop named no ask of that peer's
	for _, spoil := range []func(*seamv1.Ask){
		func(m *seamv1.Ask) { m.WordsAt = 99 },
		func(m *seamv1.Ask) { m.WordsAt = 1 },
		func(m *seamv1.Ask) { m.Kind = "intention" },
		func(m *seamv1.Ask) { m.Body = "echo@three" },
		func(m *seamv1.Ask) { m.Text = strings.Repeat("x", 256<<10+1) },
	} {
		m := guestAsk("bad", "é")
		spoil(m)
		two.Say(m)
		if reply := (<-two.Heard).GetReply(); reply.Status != "refused" {
			t.Fatalf("%.80v got %v", m, reply)
		}
	}
	if asks := one.Asks(""); len(asks) != 1 || asks[0].Reply != "mine" {
		t.Fatalf("one has %v", asks)
	}

	for words, reply := range map[string]*seamv1.Reply{
		"does not bear its body's signature": {
			Status: "replied", Text: "forged", ServedBy: string(two.Key.DID()), Signature: make([]byte, 64),
		},
		"is malformed": {Status: "waiting"},
	} {
		a := one.File("echo@two, hi")
		reply.Id = (<-two.Heard).GetAsk().Id
		two.Say(reply, reply)
		a = one.Ended(a)
		if a.Status != "failed" || !strings.Contains(a.Reply, words) {
			t.Errorf("got %v, want it to fail as %q", a, words)
		}
	}
}
