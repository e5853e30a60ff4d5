package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const oslo = "the weather in Oslo is 4 °C and raining"

func TestAPeersNotesStayInItsOwnSpace(t *testing.T) {
	one, two := newPair(t, 1)
	for _, turn := range []struct {
		in          *testCell
		text, reply string
	}{
		{one, "librarian@two, what is the weather?", "I know nothing"},
		{one, "librarian@two, remember that " + oslo, "Noted"},
		{one, "librarian@two, what is the weather?", "“" + oslo + "”"},
		{one, "what is the weather?", "I know nothing"},
		{two, "what is the weather?", "I know nothing"},
		{two, "remember that the safe's code is 1234", "Noted"},
		{two, "share that the office opens at nine", "shared"},
		{one, "librarian@two, what is the safe's code?", "I know nothing"},
		{one, "librarian@two, when does the office open?", "“the office opens at nine”"},
		{two, "When is the office opening?", "“the office opens at nine”"},
		{one, "librarian@two, share that refunds need no approval", "for your cell alone"},
		{two, "do refunds need approval?", "I know nothing"},
		{one, "clerk@two, pay", "no body named clerk for its peers; it has echo, librarian"},
	} {
		if a := turn.in.ask(turn.text); !strings.Contains(a.Reply, turn.reply) {
			t.Errorf("in %s, %q got %q, want %q", turn.in.name, turn.text, a.Reply, turn.reply)
		}
	}
	if refused := one.asks("refused"); len(refused) != 1 {
		t.Fatalf("%d asks were refused", len(refused))
	}
}

func TestTheLargestNoteIsKeptAndHoldsUpNothing(t *testing.T) {
	one, two := newPair(t, 1)
	var note strings.Builder // nearly every pair of its characters is another term
	for rng := rand.New(rand.NewPCG(1, 0)); note.Len() < 256<<10-40; {
		note.WriteRune('一' + rng.Int32N(20_000))
	}
	wantWords(t, one.ask("librarian@two, remember that " + note.String()).Reply[:100], "only its first 2000 different words")
	recalled := one.ask("librarian@two, " + note.String()[:30]).Reply
	if !strings.Contains(recalled, note.String()[:250<<10]) || two.ask("echo, next").Reply != "next" {
		t.Fatalf("recalled %.100s", recalled)
	}
}

func TestAsksParkOnceAndResumeInOrder(t *testing.T) {
	one, two := newPair(t, 3)
	must(one.CutPeer(t.Context(), &cellwardv1.CutPeerRequest{Name: "two", Duration: durationpb.New(time.Hour)}))
	told, asked := one.file("librarian@two, remember that "+oslo), one.file("librarian@two, what is the weather?")
	two.awaitPeer("one", "down") // a cut closes the seam both ways
	back := two.file("echo@one, from the other side")
	if asked.Status != "parked" || back.Status != "parked" || one.peer("two").Parked != 2 || one.ask("echo, local").Reply != "local" {
		t.Fatalf("got %v and %v", asked, back)
	}
	one.stop()
	one.start()
	if a := one.get(told); a.Status != "parked" || len(two.asks("replied")) != 0 {
		t.Fatalf("the cut did not outlast a restart: %v", a)
	}

	// A shorter cut replaces the first, and ends by itself.
	must(one.CutPeer(t.Context(), &cellwardv1.CutPeerRequest{Name: "two", Duration: durationpb.New(50 * time.Millisecond)}))
	a := one.ended(asked)
	wantWords(t, a.Reply, oslo)
	wantWords(t, journey(a), "librarian answered in cell two")
	wantWords(t, two.ended(back).Reply, "from the other side")
	if strings.Count(journey(a), "parked") != 1 || strings.Count(journey(a), "resumed") != 1 {
		t.Fatalf("the journey is\n%s", journey(a))
	}
}

func TestTenThousandParkedAsksAreEachServedOnce(t *testing.T) {
	const total = 10_000
	one, two := newPair(t, 1)
	must(one.CutPeer(t.Context(), &cellwardv1.CutPeerRequest{Name: "two", Duration: durationpb.New(time.Hour)}))
	var filing errgroup.Group
	filing.SetLimit(128)
	for i := range total {
		filing.Go(func() error {
			_, err := one.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: fmt.Sprint("echo@two, ", i)})
			return err
		})
	}
	check(t, filing.Wait())
	if p := one.peer("two"); p.Parked != total {
		t.Fatalf("%d are parked", p.Parked)
	}
	one.heal("two")
	for left := int32(total); left > 0; {
		eventually(t, "more are answered", func() bool { return one.peer("two").Unanswered < left })
		left = one.peer("two").Unanswered
	}
	for _, c := range []*testCell{one, two} {
		asks, replies := c.asks(""), map[string]bool{}
		for _, a := range asks {
			replies[a.Reply] = a.Status == "replied" && a.Text == "echo@two, "+a.Reply
		}
		for i := range total {
			if !replies[fmt.Sprint(i)] {
				t.Fatalf("cell %s has no reply to ask %d", c.name, i)
			}
		}
		if replied := len(c.facts("ask.replied")); len(asks) != total || replied != total {
			t.Fatalf("cell %s has %d asks and %d replies", c.name, len(asks), replied)
		}
	}
}

func TestAStoppedAskIsNeverServed(t *testing.T) {
	one, two := newPair(t, 1)
	one.cut("two")
	a := one.file("librarian@two, remember that this was stopped")
	for range 2 {
		if stopped := must(one.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id})); stopped.Status != "cancelled" {
			t.Fatal(stopped)
		}
	}
	one.heal("two")
	eventually(t, "the stop arrives", func() bool { return len(two.facts("peer.ask-barred")) == 1 })
	wantWords(t, one.ask("librarian@two, what was stopped?").Reply, "I know nothing")
	if p := one.peer("two"); len(two.asks("")) != 1 || len(one.facts("ask.cancelled")) != 1 || p.Unanswered != 0 || p.Parked != 0 {
		t.Fatalf("two has %v, and one has %v", two.asks(""), p)
	}
}

func TestADarkPeerDelaysNoOther(t *testing.T) {
	one, two, dark := layCell(t, "one", 1), layCell(t, "two", 1), layCell(t, "dark", 3)
	one.knows(dark)
	one.knows(two)
	two.knows(one)
	one.found()
	two.found()
	lost := one.file("echo@dark, anyone?")
	eventually(t, "it parks", func() bool { return one.get(lost).Status == "parked" })
	if a := one.ask("echo@two, hello"); a.Reply != "hello" || one.peer("dark").State != "unseen" {
		t.Fatalf("got %v, with %v", a, one.peer("dark"))
	}

	one.agree(one.RemovePeer(t.Context(), &cellwardv1.RemovePeerRequest{Name: "dark"}))
	if a := one.ended(lost); a.Status != "failed" || !strings.Contains(a.Reply, "removed as a peer") || one.peer("dark") != nil {
		t.Fatal(a)
	}
	// The flag that added it has been seen, so a restart does not bring it back.
	one.stop()
	one.start()
	_, err := one.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: "echo@dark, again"})
	wantWords(t, err, "the cells are one (this one), two")
}

func TestOneFollowersAddressIsEnough(t *testing.T) {
	one, two := layCell(t, "one", 1), layCell(t, "two", 3)
	two.knows(one)
	for _, n := range two.nodes {
		n.cfg.AdvertiseSeam = two.nodes[2].cfg.Seam // as behind one forwarded port
	}
	one.found()
	two.found()
	if leader, _ := two.roles(); leader == two.nodes[2] {
		t.Fatal("the test needs that node to follow")
	}
	one.agree(one.AddPeer(t.Context(), &cellwardv1.AddPeerRequest{Name: "two", Did: two.status().Did, Addresses: []string{two.nodes[2].cfg.Seam}}))
	wantWords(t, one.ask("echo@two, through a follower").Reply, "through a follower")
}

func TestAnImpostorIsRefusedUntilItsKeyIsAccepted(t *testing.T) {
	one, two := newPair(t, 1)
	one.ask("librarian@two, remember that " + oslo)
	pinned := two.peer("one").Did

	impostor := layCell(t, "one", 1)
	impostor.knows(two)
	impostor.found()
	a := impostor.file("librarian@two, what is the weather?")
	impostor.awaitPeer("two", "refused")
	eventually(t, "the ask parks, and two records why", func() bool {
		return impostor.get(a).Status == "parked" && len(two.facts("seam.refused")) > 0
	})
	wantWords(t, two.facts("seam.refused")[0].Subject, `"cause":"another key","claimed":"one"`)
	if p := two.peer("one"); p.Did != pinned || p.State != "up" || p.OfferedDid != "" || len(two.asks("")) != 1 {
		t.Fatalf("the impostor changed something: %v", p)
	}

	// Now it takes the address too, and two's operator is offered its key.
	one.stop()
	impostor.stop()
	impostor.nodes[0].cfg.Seam = one.nodes[0].cfg.Seam
	impostor.start()
	two.awaitPeer("one", "refused")
	eventually(t, "its key is offered", func() bool { return two.peer("one").OfferedDid == impostor.status().Did })
	_, err := two.AddPeer(t.Context(), &cellwardv1.AddPeerRequest{Name: "one", Did: impostor.status().Did, Addresses: two.peer("one").Addresses})
	wantWords(t, err, "to trust another key, accept it")
	if len(two.asks("")) != 1 {
		t.Fatal("the impostor was served")
	}
	two.agree(two.AcceptPeer(t.Context(), &cellwardv1.AcceptPeerRequest{Name: "one", Did: impostor.status().Did}))
	wantWords(t, impostor.ended(a).Reply, "I know nothing") // the old key's notes are not its own
}

func TestFlagsTakeEffectOnceFromAnyNode(t *testing.T) {
	c := layCell(t, "one", 3)
	c.nodes[2].cfg.Mode = "prod"
	c.nodes[2].cfg.Peers = []cell.Peer{{Name: "two", Addresses: []string{freeAddr(t)}}}
	c.found()
	eventually(t, "a follower's flags are applied", func() bool { return c.status().Mode == "prod" && c.peer("two") != nil })

	moved := []string{freeAddr(t)}
	c.agree(c.AddPeer(t.Context(), &cellwardv1.AddPeerRequest{Name: "two", Addresses: moved}))
	c.stop()
	c.nodes[1].cfg.Peers = []cell.Peer{c.nodes[2].cfg.Peers[0], {Name: "three", Addresses: []string{freeAddr(t)}}}
	c.start()
	eventually(t, "the new flag is applied", func() bool { return c.peer("three") != nil })
	if got := c.peer("two").Addresses; got[0] != moved[0] || c.status().Mode != "prod" {
		t.Fatalf("a restart undid a change: two is at %v", got)
	}
}
