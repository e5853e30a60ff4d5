package ops

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestEachAskerHasAShareAndGoverningIsNeverCrowdedOut(t *testing.T) {
	t.Parallel()
	one, two := harness.PlanCell(t, "one", 1), harness.PlanCell(t, "two", 1)
	one.Nodes[0].Config.MaxLiveAsks = 10
	one.Knows(two)
	two.Knows(one)
	one.Found()
	two.Found()
	owner := one.Owner()
	one.OutsideBody("scout").Admitted() // and it takes no work
	one.Applied("crew: [{name: scout, expose: [two]}]", false)
	ada, lin := owner.Enrol("ada", "").Login(), owner.Enrol("lin", "").Login()
	look := harness.Fields{"text": "scout, look"}
	fill := func(w *harness.Caller) (id string) {
		w.Do("POST /v1/asks", look)
		id = w.Do("POST /v1/asks", look).Text("id")
		w.Expect(429, "this asker has 2 asks that have not ended", "POST /v1/asks", look)
		return id
	}

	fill(ada.Script("write"))
	ada.Script("write").Expect(429, "its share", "POST /v1/asks", look) // another token adds nothing
	fill(ada)
	two.File("scout@one, look")
	two.File("scout@one, look")
	two.WantEnd(two.File("scout@one, look"), "refused", "its share")
	owner.Say("echo, there is room", "replied", "there is room")
	last := fill(lin)
	fill(owner)
	script := owner.Script("write")
	script.Expect(429, "the cell has 10 asks", "POST /v1/asks", look)

	owner.Do("POST /v1/holds/"+owner.Held("open floor ops")+":cancel", nil)
	owner.Enact("open floor ops")
	owner.Do("POST /v1/people/ada:revoke", nil)
	lin.Do("POST /v1/asks/"+last+":stop", nil)
	lin.Say("echo, again", "replied", "again")
}

func TestACellWhoseDisksFillRefusesNewWorkAndStillTakesAYes(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	n := c.Nodes[0]
	var percent atomic.Uint64
	percent.Store(92)
	n.Config.DiskSpace = func(string) (used, free uint64, err error) {
		return percent.Load() << 24, (100 - percent.Load()) << 24, nil
	}
	c.Found()
	owner := c.Owner()
	paying := c.File(`clerk, call bank/pay {"to": "acme"}`)
	pay, floor := c.NextHold(paying, "open"), owner.Held("open floor ops")
	echo := func() harness.Answer { return n.Rest("POST /v1/asks", `{"text": "echo, hi"}`) }

	harness.WantWords(t, c.AwaitWatch("disks-low", "red"), "node n0 has a disk that is 92% full")
	percent.Store(98)
	harness.Eventually(t, "new work is refused", func() bool { return echo().Status == 429 })
	harness.WantWords(t, echo(), "is 98% full, with 32 MiB free; make room")
	owner.Yes(pay.Id, "", "confirmed")
	c.WantEnd(paying, "replied", "paid")
	owner.Do("POST /v1/holds/"+floor+":cancel", nil)
	owner.Enact("open floor ops")
	owner.Do("GET /v1/backup", nil)

	percent.Store(92)
	harness.Eventually(t, "new work is taken", func() bool { return echo().Status == 200 })
}

func TestALongRunKeepsItsWholeJourneyAndABoundedConversation(t *testing.T) {
	t.Parallel()
	var longest atomic.Int64
	c := harness.NewStandIns(t, func(req scripted.Request) scripted.Reply {
		size := 0
		for _, m := range req.Messages {
			size += len(m.Text)
		}
		longest.Store(max(longest.Load(), int64(size)))
		if results := req.Results(); len(results) > 0 {
			return scripted.Reply{Text: results[0].Text + " | " + fmt.Sprint(len(results), len(results[31].Text))}
		}
		return harness.Obey(req)
	})
	c.BankURL = harness.Serve(t, harness.BankWithBalance(200_000))
	c.Cell = harness.PlanCell(t, "one", 1)
	c.StartWith(harness.AgentManifest)
	c.Found()

	a := c.File("clerk, " + strings.Repeat("call bank/balance {}\n", 32))
	var followed []string
	a = harness.Must(c.Follow(t.Context(), a, func(step *cellwardv1.Step) { followed = append(followed, step.Words) }))
	harness.WantWords(t, a.Reply, "of 200000 bytes, is left out: the conversation has no room for it] | 32 200000")
	if longest.Load() > 4<<20 {
		t.Errorf("the model was sent %d bytes", longest.Load())
	}
	harness.WantCount(t, "calls in the journey", strings.Count(harness.Journey(a), "clerk called bank/balance"), 32)
	c.Want("the steps as they came", strings.Join(followed, "\n"), harness.Journey(a))
	harness.WantWords(t, a.Journey[0].Words, "heard as")
}

func TestAStrangerCannotKeepOtherBodiesFromJoining(t *testing.T) {
	t.Parallel()
	const elsewhere = "127.0.0.2"
	probe, err := net.Listen("tcp", elsewhere+":0")
	if err != nil {
		t.Skip("this system has one loopback address")
	}
	harness.Check(t, probe.Close())
	c := harness.NewCell(t, 3)
	_, followers := c.Roles()
	first := ""
	for i := range 32 {
		if id := c.OutsideBody(fmt.Sprint("b", i)).Join("held").Text("hold_id"); i == 0 {
			first = id
		}
	}
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(elsewhere)}}
	from := &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	scout := c.OutsideBody("scout")
	response, err := from.Do(followers[0].Request(harness.JoinDoor, harness.JSONOf(scout.Proof())))
	harness.Check(t, err)
	harness.Check(t, response.Body.Close())
	harness.WantCount(t, "the status of the newcomer's call", response.StatusCode, 200)
	c.Want("the oldest hold", c.Owner().Hold(first).Status, "cancelled")

	late := c.OutsideBody("late")
	late.Expect(429, "32 bodies already wait", harness.JoinDoor, late.Proof())
	scout.Admitted()
}

func TestAnySeatIsToldThatANodeIsDown(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	reader := c.NewClient(c.Owner().Script("retrieve").Seat, c.Nodes...)
	dead, _ := c.Roles()
	dead.Close()
	harness.Eventually(t, "that node alone is down", func() bool {
		nodes := harness.Must(reader.GetCell(t.Context(), &cellwardv1.GetCellRequest{})).Nodes
		return !slices.ContainsFunc(nodes, func(n *cellwardv1.Node) bool {
			return n.Down != (n.Name == dead.Config.Node)
		})
	})
}
