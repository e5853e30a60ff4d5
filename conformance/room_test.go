package conformance

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestEachAskerHasAShareAndGoverningIsNeverCrowdedOut(t *testing.T) {
	t.Parallel()
	one, two := layCell(t, "one", 1), layCell(t, "two", 1)
	one.nodes[0].cfg.MaxLiveAsks = 10
	one.knows(two)
	two.knows(one)
	one.found()
	two.found()
	owner := one.owner()
	one.outsider("scout").admitted() // and it takes no work
	one.applied("crew: [{name: scout, expose: [two]}]", false)
	ada, lin := owner.enrol("ada", "").login(), owner.enrol("lin", "").login()
	look := fields{"text": "scout, look"}
	fill := func(w *caller) (id string) {
		w.do("POST /v1/asks", look)
		id = w.do("POST /v1/asks", look).text("id")
		w.expect(429, "this asker has 2 asks that have not ended", "POST /v1/asks", look)
		return id
	}

	fill(ada.script("write"))
	ada.script("write").expect(429, "its share", "POST /v1/asks", look) // another token adds nothing
	fill(ada)
	two.file("scout@one, look")
	two.file("scout@one, look")
	two.wantEnd(two.file("scout@one, look"), "refused", "its share")
	owner.say("echo, there is room", "replied", "there is room")
	last := fill(lin)
	fill(owner)
	script := owner.script("write")
	script.expect(429, "the cell has 10 asks", "POST /v1/asks", look)

	owner.do("POST /v1/holds/"+owner.held("open floor ops")+":cancel", nil)
	owner.enact("open floor ops")
	owner.do("POST /v1/people/ada:revoke", nil)
	lin.do("POST /v1/asks/"+last+":stop", nil)
	lin.say("echo, again", "replied", "again")
}

func TestACellWhoseDisksFillRefusesNewWorkAndStillTakesAYes(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, "")
	n := c.nodes[0]
	var percent atomic.Uint64
	percent.Store(92)
	n.cfg.DiskSpace = func(string) (used, free uint64, err error) {
		return percent.Load() << 24, (100 - percent.Load()) << 24, nil
	}
	c.found()
	owner := c.owner()
	paying := c.file(`clerk, call bank/pay {"to": "acme"}`)
	pay, floor := c.nextHold(paying, "open"), owner.held("open floor ops")
	echo := func() answer { return n.rest("POST /v1/asks", `{"text": "echo, hi"}`) }

	wantWords(t, c.awaitWatch("disks-low", "red"), "node n0 has a disk that is 92% full")
	percent.Store(98)
	eventually(t, "new work is refused", func() bool { return echo().status == 429 })
	wantWords(t, echo(), "is 98% full, with 32 MiB free; make room")
	owner.yes(pay.Id, "", "confirmed")
	c.wantEnd(paying, "replied", "paid")
	owner.do("POST /v1/holds/"+floor+":cancel", nil)
	owner.enact("open floor ops")
	owner.do("GET /v1/backup", nil)

	percent.Store(92)
	eventually(t, "new work is taken", func() bool { return echo().status == 200 })
}

func TestALongRunKeepsItsWholeJourneyAndABoundedConversation(t *testing.T) {
	t.Parallel()
	var longest atomic.Int64
	c := newStandIns(t, func(req scripted.Request) scripted.Reply {
		size := 0
		for _, m := range req.Messages {
			size += len(m.Text)
		}
		longest.Store(max(longest.Load(), int64(size)))
		if results := req.Results(); len(results) > 0 {
			return scripted.Reply{Text: results[0].Text + " | " + fmt.Sprint(len(results), len(results[31].Text))}
		}
		return obey(req)
	})
	c.bankURL = serve(t, bankWithBalance(200_000))
	c.testCell = layCell(t, "one", 1)
	c.startWith(crewManifest)
	c.found()

	a := c.file("clerk, " + strings.Repeat("call bank/balance {}\n", 32))
	var followed []string
	a = must(c.Follow(t.Context(), a, func(step *cellwardv1.Step) { followed = append(followed, step.Words) }))
	wantWords(t, a.Reply, "of 200000 bytes, is left out: the conversation has no room for it] | 32 200000")
	if longest.Load() > 4<<20 {
		t.Errorf("the model was sent %d bytes", longest.Load())
	}
	wantCount(t, "calls in the journey", strings.Count(journey(a), "clerk called bank/balance"), 32)
	c.want("the steps as they came", strings.Join(followed, "\n"), journey(a))
	wantWords(t, a.Journey[0].Words, "heard as")
}

func bankWithBalance(bytes int) *scripted.MCP {
	balance := strings.Repeat("9", bytes)
	return scripted.NewMCP(scripted.Tool{Name: "balance", Run: func(context.Context, []byte) (string, error) { return balance, nil }})
}

func TestAStrangerCannotKeepOtherBodiesFromJoining(t *testing.T) {
	t.Parallel()
	const elsewhere = "127.0.0.2"
	probe, err := net.Listen("tcp", elsewhere+":0")
	if err != nil {
		t.Skip("this system has one loopback address")
	}
	check(t, probe.Close())
	c := newCell(t, 3)
	_, followers := c.roles()
	first := ""
	for i := range 32 {
		if id := c.outsider(fmt.Sprint("b", i)).join("held").text("hold_id"); i == 0 {
			first = id
		}
	}
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(elsewhere)}}
	from := &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	scout := c.outsider("scout")
	response, err := from.Do(followers[0].request(joinDoor, jsonOf(scout.proof())))
	check(t, err)
	check(t, response.Body.Close())
	wantCount(t, "the status of the newcomer's call", response.StatusCode, 200)
	c.want("the oldest hold", c.owner().hold(first).Status, "cancelled")

	late := c.outsider("late")
	late.expect(429, "32 bodies already wait", joinDoor, late.proof())
	scout.admitted()
}

func TestAnySeatIsToldThatANodeIsDown(t *testing.T) {
	t.Parallel()
	c := newCell(t, 3)
	reader := c.client(c.owner().script("retrieve").seat, c.nodes...)
	dead, _ := c.roles()
	dead.close()
	eventually(t, "that node alone is down", func() bool {
		nodes := must(reader.GetCell(t.Context(), &cellwardv1.GetCellRequest{})).Nodes
		return !slices.ContainsFunc(nodes, func(n *cellwardv1.Node) bool { return n.Down != (n.Name == dead.cfg.Node) })
	})
}
