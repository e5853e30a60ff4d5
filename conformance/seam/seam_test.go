package seam

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestAPeersNotesStayInItsOwnSpace(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	for _, turn := range []struct {
		in          *harness.Cell
		text, reply string
	}{
		{one, "librarian@two, what is the weather?", "I know nothing"},
		{one, "librarian@two, remember that " + harness.Oslo, "Noted"},
		{one, "librarian@two, what is the weather?", "“" + harness.Oslo + "”"},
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
		if a := turn.in.AskAndWait(turn.text); !strings.Contains(a.Reply, turn.reply) {
			t.Errorf("in %s, %q got %q, want %q", turn.in.Name, turn.text, a.Reply, turn.reply)
		}
	}
	if refused := one.Asks("refused"); len(refused) != 1 {
		t.Fatalf("%d asks were refused", len(refused))
	}
}

func TestTheLargestNoteIsKeptAndHoldsUpNothing(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	var note strings.Builder // nearly every pair of its characters is another term
	for rng := rand.New(rand.NewPCG(1, 0)); note.Len() < 256<<10-40; {
		note.WriteRune('一' + rng.Int32N(20_000))
	}
	harness.WantWords(t, one.AskAndWait("librarian@two, remember that " + note.String()).Reply[:100],
		"only its first 2000 different words")
	recalled := one.AskAndWait("librarian@two, " + note.String()[:30]).Reply
	if !strings.Contains(recalled, note.String()[:250<<10]) || two.AskAndWait("echo, next").Reply != "next" {
		t.Fatalf("recalled %.100s", recalled)
	}
}

func TestAsksParkOnceAndResumeInOrder(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 3)
	harness.Must(one.CutPeer(t.Context(), &cellwardv1.CutPeerRequest{Name: "two", Duration: durationpb.New(time.Hour)}))
	told, asked := one.File("librarian@two, remember that "+harness.Oslo),
		one.File("librarian@two, what is the weather?")
	two.AwaitPeer("one", "down") // a cut closes the seam both ways
	back := two.File("echo@one, from the other side")
	if asked.Status != "parked" || back.Status != "parked" || one.Peer("two").Parked != 2 ||
		one.AskAndWait("echo, local").Reply != "local" {
		t.Fatalf("got %v and %v", asked, back)
	}
	one.Stop()
	one.Start()
	if a := one.Get(told); a.Status != "parked" || len(two.Asks("replied")) != 0 {
		t.Fatalf("the cut did not outlast a restart: %v", a)
	}

	// A shorter cut replaces the first, and ends by itself.
	harness.Must(one.CutPeer(t.Context(),
		&cellwardv1.CutPeerRequest{Name: "two", Duration: durationpb.New(50 * time.Millisecond)}))
	a := one.Ended(asked)
	harness.WantWords(t, a.Reply, harness.Oslo)
	harness.WantWords(t, harness.Journey(a), "librarian answered in cell two")
	harness.WantWords(t, two.Ended(back).Reply, "from the other side")
	if strings.Count(harness.Journey(a), "parked") != 1 || strings.Count(harness.Journey(a), "resumed") != 1 {
		t.Fatalf("the journey is\n%s", harness.Journey(a))
	}
}

func TestTenThousandParkedAsksAreEachServedOnce(t *testing.T) {
	const total = 10_000
	one, two := harness.NewPair(t, 1)
	harness.Must(one.CutPeer(t.Context(), &cellwardv1.CutPeerRequest{Name: "two", Duration: durationpb.New(time.Hour)}))
	var filing errgroup.Group
	filing.SetLimit(128)
	for i := range total {
		filing.Go(func() error {
			_, err := one.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: fmt.Sprint("echo@two, ", i)})
			return err
		})
	}
	harness.Check(t, filing.Wait())
	if p := one.Peer("two"); p.Parked != total {
		t.Fatalf("%d are parked", p.Parked)
	}
	one.Heal("two")
	for left := int32(total); left > 0; {
		harness.Eventually(t, "more are answered", func() bool { return one.Peer("two").Unanswered < left })
		left = one.Peer("two").Unanswered
	}
	for _, c := range []*harness.Cell{one, two} {
		asks, replies := c.Asks(""), map[string]bool{}
		for _, a := range asks {
			replies[a.Reply] = a.Status == "replied" && a.Text == "echo@two, "+a.Reply
		}
		for i := range total {
			if !replies[fmt.Sprint(i)] {
				t.Fatalf("cell %s has no reply to ask %d", c.Name, i)
			}
		}
		if replied := len(c.Facts("ask.replied")); len(asks) != total || replied != total {
			t.Fatalf("cell %s has %d asks and %d replies", c.Name, len(asks), replied)
		}
	}
}

func TestAStoppedAskIsNeverServed(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	one.Cut("two")
	a := one.File("librarian@two, remember that this was stopped")
	for range 2 {
		if stopped := harness.Must(
			one.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id})); stopped.Status != "cancelled" {
			t.Fatal(stopped)
		}
	}
	one.Heal("two")
	harness.Eventually(t, "the stop arrives", func() bool { return len(two.Facts("peer.ask-barred")) == 1 })
	harness.WantWords(t, one.AskAndWait("librarian@two, what was stopped?").Reply, "I know nothing")
	if p := one.Peer("two"); len(two.Asks("")) != 1 || len(one.Facts("ask.cancelled")) != 1 || p.Unanswered != 0 ||
		p.Parked != 0 {
		t.Fatalf("two has %v, and one has %v", two.Asks(""), p)
	}
}

func TestADarkPeerDelaysNoOther(t *testing.T) {
	t.Parallel()
	one, two, dark := harness.PlanCell(t, "one", 1), harness.PlanCell(t, "two", 1), harness.PlanCell(t, "dark", 3)
	one.Knows(dark)
	one.Knows(two)
	two.Knows(one)
	one.Found()
	two.Found()
	lost := one.File("echo@dark, anyone?")
	harness.Eventually(t, "it parks", func() bool { return one.Get(lost).Status == "parked" })
	if a := one.AskAndWait("echo@two, hello"); a.Reply != "hello" || one.Peer("dark").State != "unseen" {
		t.Fatalf("got %v, with %v", a, one.Peer("dark"))
	}

	one.Agree(one.RemovePeer(t.Context(), &cellwardv1.RemovePeerRequest{Name: "dark"}))
	if a := one.Ended(lost); a.Status != "failed" || !strings.Contains(a.Reply, "removed as a peer") ||
		one.Peer("dark") != nil {
		t.Fatal(a)
	}
	// The flag that added it has been seen, so a restart does not bring it back.
	one.Stop()
	one.Start()
	_, err := one.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: "echo@dark, again"})
	harness.WantWords(t, err, "the cells are one (this one), two")
}

func TestOneFollowersAddressIsEnough(t *testing.T) {
	t.Parallel()
	one, two := harness.PlanCell(t, "one", 1), harness.PlanCell(t, "two", 3)
	two.Knows(one)
	for _, n := range two.Nodes {
		n.Config.AdvertiseSeam = two.Nodes[2].Config.Seam // as behind one forwarded port
	}
	one.Found()
	two.Found()
	if leader, _ := two.Roles(); leader == two.Nodes[2] {
		t.Fatal("the test needs that node to follow")
	}
	one.Agree(one.AddPeer(t.Context(),
		&cellwardv1.AddPeerRequest{Name: "two", Did: two.Status().Did, Addresses: []string{two.Nodes[2].Config.Seam}}))
	harness.WantWords(t, one.AskAndWait("echo@two, through a follower").Reply, "through a follower")
}

func TestAnImpostorIsRefusedUntilItsKeyIsAccepted(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	one.AskAndWait("librarian@two, remember that " + harness.Oslo)
	pinned := two.Peer("one").Did

	impostor := harness.PlanCell(t, "one", 1)
	impostor.Knows(two)
	impostor.Found()
	a := impostor.File("librarian@two, what is the weather?")
	impostor.AwaitPeer("two", "refused")
	harness.Eventually(t, "the ask parks, and two records why", func() bool {
		return impostor.Get(a).Status == "parked" && len(two.Facts("seam.refused")) > 0
	})
	harness.WantWords(t, two.Facts("seam.refused")[0].Subject, `"cause":"another key","claimed":"one"`)
	if p := two.Peer("one"); p.Did != pinned || p.State != "up" || p.OfferedDid != "" || len(two.Asks("")) != 1 {
		t.Fatalf("the impostor changed something: %v", p)
	}

	// Now it takes the address too, and two's operator is offered its key.
	one.Stop()
	impostor.Stop()
	impostor.Nodes[0].Config.Seam = one.Nodes[0].Config.Seam
	impostor.Start()
	two.AwaitPeer("one", "refused")
	harness.Eventually(t, "its key is offered", func() bool {
		return two.Peer("one").OfferedDid == impostor.Status().Did
	})
	_, err := two.AddPeer(t.Context(),
		&cellwardv1.AddPeerRequest{Name: "one", Did: impostor.Status().Did, Addresses: two.Peer("one").Addresses})
	harness.WantWords(t, err, "to trust another key, accept it")
	if len(two.Asks("")) != 1 {
		t.Fatal("the impostor was served")
	}
	two.Agree(two.AcceptPeer(t.Context(), &cellwardv1.AcceptPeerRequest{Name: "one", Did: impostor.Status().Did}))
	harness.WantWords(t, impostor.Ended(a).Reply, "I know nothing") // the old key's notes are not its own
}

func TestFlagsTakeEffectOnceFromAnyNode(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 3)
	c.Nodes[2].Config.Mode = "prod"
	c.Nodes[2].Config.Peers = []cell.Peer{{Name: "two", Addresses: []string{harness.FreeAddr(t)}}}
	c.Found()
	harness.Eventually(t, "a follower's flags are applied", func() bool {
		return c.Status().Mode == "prod" && c.Peer("two") != nil
	})

	moved := []string{harness.FreeAddr(t)}
	c.Agree(c.AddPeer(t.Context(), &cellwardv1.AddPeerRequest{Name: "two", Addresses: moved}))
	c.Stop()
	c.Nodes[1].Config.Peers = []cell.Peer{
		c.Nodes[2].Config.Peers[0], {Name: "three", Addresses: []string{harness.FreeAddr(t)}},
	}
	c.Start()
	harness.Eventually(t, "the new flag is applied", func() bool { return c.Peer("three") != nil })
	if got := c.Peer("two").Addresses; got[0] != moved[0] || c.Status().Mode != "prod" {
		t.Fatalf("a restart undid a change: two is at %v", got)
	}
}
