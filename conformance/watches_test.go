package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func (c *testCell) watch(name string) *cellwardv1.Watch {
	c.t.Helper()
	page, err := c.ListWatches(c.t.Context(), &cellwardv1.ListWatchesRequest{})
	check(c.t, err)
	if i := slices.IndexFunc(page.Watches, func(w *cellwardv1.Watch) bool { return w.Name == name }); i >= 0 {
		return page.Watches[i]
	}
	return nil
}

func (c *testCell) awaitWatch(name, state string) (w *cellwardv1.Watch) {
	c.t.Helper()
	eventually(c.t, "watch "+name+" is "+state, func() bool { w = c.watch(name); return w.GetState() == state })
	return w
}

// measurement returns one as its value and its words.
func (c *testCell) measurement(name string) string {
	for _, m := range must(c.ListMeasurements(c.t.Context(), &cellwardv1.ListMeasurementsRequest{})).Measurements {
		if m.Name == name && m.Value != nil {
			return fmt.Sprint(*m.Value, " ", m.Words)
		} else if m.Name == name {
			return m.Words
		}
	}
	return ""
}

func TestAWatchHoldsToBeAddedAndOnlyItsChangesAreFacts(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	h := owner.hold(owner.held("Watch open holds over 1 as backlog."))
	c.want("before the Yes", list(h.Class, h.Words, c.watch("backlog") == nil), "[consequential Add watch backlog, which is red when open-holds is above 1. true]")
	owner.yes(h.Id, "", "confirmed")
	owner.enact("watch trust below 100% as strict", "watch open-holds above 0 for an hour as patient")

	holds := []string{owner.held("open floor a"), owner.held("open floor b")}
	c.awaitRemedy("backlog", "handed-over")
	holds = append(holds, owner.held("open floor c"))
	c.want("the watches", list(c.watch("backlog").Words, c.watch("strict").State, c.watch("patient").State), "[3 holds open unknown green]")
	c.stop()
	c.start()
	c.want("after a restart", c.watch("backlog").State, "red")
	c.want("for Prometheus", c.nodes[0].metrics("cellward_watch_red")["backlog"], "1")
	for _, id := range holds {
		owner.do("POST /v1/holds/"+id+":cancel", nil)
	}
	c.awaitWatch("backlog", "green")
	c.want("its facts", list(len(c.facts("watch.red")), len(c.facts("watch.green"))), "[1 1]")

	owner.enact("set the backlog threshold to 7", "remove watch strict")
	c.want("the changes", list(c.watch("backlog").Threshold, c.watch("strict") == nil), "[7 true]")
	for words, why := range map[string]string{
		"watch bananas above 1":          "there is no metric",
		"watch spend above 1 as trust":   "is on trust",
		"set the trust threshold to 90":  "from 0 to 1",
		"set the bananas threshold to 1": "there is no watch named",
		"remove watch trust":             "is built in",
	} {
		owner.say(words, "refused", why)
	}
	owner.expect(400, "comparison", "POST /v1/watches", fields{"metric": "spend", "comparison": "near", "threshold": 1})
	owner.expect(400, "must be a number", "POST /v1/watches", fields{"metric": "spend", "comparison": ">", "threshold": "NaN"})
	owner.expect(400, "needs a metric, a comparison and a threshold", "POST /v1/watches", fields{"metric": "spend", "comparison": ">"})
}

func TestAWatchOnAWorldIsUnknownUnlessItRunsAndWakesTheInterested(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	owner.enact("watch infected in world Epidemic above 11")
	echo := owner.stand("echo, when a watch goes red, sound the alarm")
	c.want("with no world", c.watch("epidemic-infected").State, "unknown")

	template := exampleWorld("epidemic")
	w := c.startWorld(&cellwardv1.StartWorldRequest{Template: template, Seats: map[string]string{"north": "person:owner"}})
	wantWords(t, c.awaitWatch("epidemic-infected", "green").Words, "infected is 10 in world")
	eventually(t, "it is the owner's turn", func() bool { return len(c.worldNow(w).Turns) == 1 })
	owner.do("POST /v1/worlds/"+w.Id+":play", fields{"action": "watch"})
	c.awaitWatch("epidemic-infected", "red")
	eventually(t, "echo is asked", func() bool { return owner.intention(echo.Id).Runs == 1 })
	must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: w.Id}))
	c.awaitWatch("epidemic-infected", "unknown")
}

func TestTheDoorsOfEveryNodeAreWatchedAndSecuritySpeaksOnce(t *testing.T) {
	t.Parallel()
	c := newCell(t, 3)
	c.owner().enact("watch door latency above 0 ms", "watch refused-knocks at least 30", "watch nodes below 3")
	for i := range 30 {
		(&caller{node: c.nodes[i%3]}).unseated()
	}
	c.want("the knocks", c.awaitWatch("refused-knocks", "red").Words, "30 knocks refused in 5 minutes")
	wantWords(t, c.awaitWatch("door-latency", "red").Words, "took at most")
	c.want("the nodes", c.awaitWatch("nodes", "green").Words, "3 voters up")
	eventually(t, "Security speaks", func() bool { return strings.Contains(c.outline("security"), "of them from 127.0.0.1") })
	c.want("its runs", c.owner().intention("security").Runs, "1")
}

func TestTheMeasurementsAreUnknownUntilThereIsEvidence(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	owner.say("show the measurements", "replied", "trust: unknown: grading is off")
	for _, name := range []string{"trust", "recall", "efficiency", "experience", "cost"} {
		c.want(name, list(strings.HasPrefix(c.measurement(name), "unknown: "), c.watch(name).State, c.watch(name).Owner), "[true unknown operating-state]")
	}
	var thumbs []string
	for range 5 {
		thumbs = append(thumbs, "POST /v1/asks/"+c.ask("echo, hello").Id+":thumb")
		owner.do(thumbs[len(thumbs)-1], fields{"thumb": "up"})
	}
	owner.do(thumbs[0], fields{"thumb": "Down"})
	owner.do(thumbs[0], fields{"thumb": "down"})
	c.stop()
	c.start()
	c.want("recall", c.measurement("recall"), "1 5 of 5 replies stand under a marker")
	c.want("efficiency", c.measurement("efficiency"), "1 5 of 5 asks were served in time")
	c.want("experience", c.measurement("experience"), "0.8 4 of 5 thumbs were up")
	owner.do(thumbs[1], fields{"thumb": "none"})
	c.want("with one taken back", c.measurement("experience"), "0.75 3 of 4 thumbs were up")

	owner.expect(400, "thumb", thumbs[0], fields{"thumb": "sideways"})
	owner.enrol("ada", "").login().barred(thumbs[0], fields{"thumb": "up"})
	owner.expect(409, "no reply from a body", "POST /v1/asks/"+c.ask("help").Id+":thumb", fields{"thumb": "up"})
	owner.say("thumbs up", "refused", "no body has replied to you in this session")
	owner.expect(200, "Thumbs down for the reply of echo", "POST /v1/asks", fields{"text": "Thumbs down!", "session": c.ask("echo, hi").Session, "wait": "20s"})

	owner.enact("set the experience threshold to 90%")
	c.want("the lever", c.awaitRemedy("experience", "handed-over").Levers, "[]")
	wantWords(t, c.outline("operating-state"), "observation: 3 of 5 thumbs were up; echo has most against it, with 2")
	c.want("Resiliency's runs", owner.intention("resiliency").Runs, "0")
}

func TestGradingIsOffUntilAYesAndIsByAnotherMind(t *testing.T) {
	t.Parallel()
	judge := scripted.NewModel(func(req scripted.Request) scripted.Reply {
		reply := scripted.Reply{Text: "PASS", TokensIn: 1e6, TokensOut: 1}
		if strings.Contains(req.Asked(), "wrong") {
			reply.Text = "**Fail**: it is no answer."
		}
		return reply
	})
	c := layCrew(t, "one", 1, obey, "")
	c.startWith(strings.Replace(crewManifest, "mcp_servers:", `  - {name: judge, url: "`+serve(t, judge)+`", model: scripted, usd_per_mtok_in: 1}`+"\nmcp_servers:", 1))
	owner := c.found().owner()
	c.ask("clerk, before")
	h := owner.held("turn grading on, up to $2 a day")
	c.ask("clerk, while it is held")
	owner.yes(h, "", "confirmed")
	c.ask("echo, no model wrote this")
	right, wrong := c.ask("clerk, right"), c.ask("clerk, wrong")
	eventually(t, "both are graded", func() bool { return c.measurement("trust") == "0.5 1 of 2 graded replies passed" })
	c.want("the grades", list(c.get(right).Grade, c.get(wrong).Grade, len(judge.Requests()[0].Tools)), "[pass fail 0]")
	wantWords(t, c.measurement("cost"), "1 $2.")

	c.ask("clerk, past the day's $2")
	c.want("the lever", c.awaitRemedy("trust", "handed-over").Levers, "[mark an improvement for clerk]")
	wantWords(t, c.outline("operating-state"), "improvement: clerk: most of what lowers trust is this body's (1 of 2 graded replies passed)")
	owner.say("turn grading off", "replied", "Grading is off")
	wantCount(t, "calls to the judge", judge.Count(), 2)
}

func TestTheKernelDeclaresSixIntentionsOnceAndKeepsItsWords(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	c.stop()
	c.start()
	owner := c.owner()
	var all []string
	for _, in := range must(c.ListIntentions(t.Context(), &cellwardv1.ListIntentionsRequest{})).Intentions {
		all = append(all, in.Id+":"+in.Serves)
		c.want(in.Id, list(in.Kind, in.Status, owner.hold(owner.held(in.Stop)).Class), "[kernel standing grave]")
		for _, said := range []string{in.Words, "intention: " + strings.ToUpper(in.Words) + "."} {
			owner.say(said, "refused", "the kernel's is at work; stop it first, or say what is different")
		}
	}
	c.want("the six", all, "[operating-state:business cost:cost compliance:compliance resiliency:resiliency security:security business:business]")
	c.want("a stop by name", owner.hold(owner.held("stop the intention the Operating State")).Class, "grave")
	owner.say("planner, stop", "replied", "nothing to stop")
	owner.stand("keep this world resilient: when a watch goes red, tell me")
}

func TestBusinessCostAndComplianceEachWakeOnTheirOwn(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if req.Asked() == "secret" {
			return scripted.Reply{Text: " "}
		}
		return scripted.Reply{Text: "done", TokensIn: 800_000, TokensOut: 25_000}
	}, "  - {name: spender, usd_per_day: 1}\n")
	owner := c.owner()
	speaks := func(intention, words string) {
		t.Helper()
		eventually(t, intention+" says "+words, func() bool { return strings.Contains(c.outline(intention), words) })
	}
	a := owner.say("objective: 1. echo, one 2. clerk, secret", "held", "")
	owner.yes(a.HoldId, "", "confirmed")
	speaks("business", "observation: objective "+a.Id+" of owner failed at its step for clerk")

	c.ask("spender, one")
	speaks("cost", "spender has nearly spent its budget for today, $0.85 of $1.00")
	c.ask("spender, two")
	speaks("cost", "spender has spent its budget for today, $1.70 of $1.00")

	owner.say("check the record", "replied", "match their hashes")
	c.want("the runs", list(owner.intention("business").Runs, owner.intention("cost").Runs, owner.intention("compliance").Runs), "[1 2 1]")
	c.want("whose check it was", c.facts("record.checked")[0].Marker, owner.intention("compliance").Marker)
}

func TestAnIdleCellWritesNothing(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	c.ask("echo, hello")
	logged := func() float64 { return c.nodes[0].metrics("cellward_raft_last_index")[""] }
	eventually(t, "the log stays as it is through every loop's turn", func() bool {
		before := logged()
		time.Sleep(5500 * time.Millisecond)
		return before > 0 && logged() == before
	})
}

// metrics returns the values of a gauge by their label, which is "" if it has none.
func (n *testNode) metrics(name string) map[string]float64 {
	registry, values := prometheus.NewRegistry(), make(map[string]float64)
	registry.MustRegister(n.node.Metrics())
	for _, family := range must(registry.Gather()) {
		for _, m := range family.Metric {
			if family.GetName() == name && len(m.Label) > 0 {
				values[m.Label[0].GetValue()] = m.Gauge.GetValue()
			} else if family.GetName() == name {
				values[""] = m.Gauge.GetValue()
			}
		}
	}
	return values
}
