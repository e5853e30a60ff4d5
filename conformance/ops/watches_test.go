package ops

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// measurement returns one as its value and its words.
func measurement(c *harness.Cell, name string) string {
	for _, m := range harness.Must(
		c.ListMeasurements(c.T.Context(), &cellwardv1.ListMeasurementsRequest{})).Measurements {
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
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	h := owner.Hold(owner.Held("Watch open holds over 1 as backlog."))
	c.Want("before the Yes", harness.List(h.Class, h.Words, c.WatchNow("backlog") == nil),
		"[consequential Add watch backlog, which is red when open-holds is above 1. true]")
	owner.Yes(h.Id, "", "confirmed")
	owner.Enact("watch trust below 100% as strict", "watch open-holds above 0 for an hour as patient")

	holds := []string{owner.Held("open floor a"), owner.Held("open floor b")}
	c.AwaitRemedy("backlog", "handed-over")
	holds = append(holds, owner.Held("open floor c"))
	c.Want("the watches",
		harness.List(c.WatchNow("backlog").Words, c.WatchNow("strict").State, c.WatchNow("patient").State),
		"[3 holds open unknown green]")
	c.Stop()
	c.Start()
	c.Want("after a restart", c.WatchNow("backlog").State, "red")
	c.Want("for Prometheus", metrics(c.Nodes[0], "cellward_watch_red")["backlog"], "1")
	for _, id := range holds {
		owner.Do("POST /v1/holds/"+id+":cancel", nil)
	}
	c.AwaitWatch("backlog", "green")
	c.Want("its facts", harness.List(len(c.Facts("watch.red")), len(c.Facts("watch.green"))), "[1 1]")

	owner.Enact("set the backlog threshold to 7", "remove watch strict")
	c.Want("the changes", harness.List(c.WatchNow("backlog").Threshold, c.WatchNow("strict") == nil), "[7 true]")
	for words, why := range map[string]string{
		"watch bananas above 1":          "there is no metric",
		"watch spend above 1 as trust":   "is on trust",
		"set the trust threshold to 90":  "from 0 to 1",
		"set the bananas threshold to 1": "there is no watch named",
		"remove watch trust":             "is built in",
	} {
		owner.Say(words, "refused", why)
	}
	owner.Expect(400, "comparison", "POST /v1/watches",
		harness.Fields{"metric": "spend", "comparison": "near", "threshold": 1})
	owner.Expect(400, "must be a number", "POST /v1/watches",
		harness.Fields{"metric": "spend", "comparison": ">", "threshold": "NaN"})
	owner.Expect(400, "needs a metric, a comparison and a threshold", "POST /v1/watches",
		harness.Fields{"metric": "spend", "comparison": ">"})
}

func TestAWatchOnAWorldIsUnknownUnlessItRunsAndWakesTheInterested(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Enact("watch infected in world Epidemic above 11")
	echo := owner.Stand("echo, when a watch goes red, sound the alarm")
	c.Want("with no world", c.WatchNow("epidemic-infected").State, "unknown")

	template := harness.ExampleWorld("epidemic")
	w := c.BeginWorld(&cellwardv1.StartWorldRequest{
		Template: template, Seats: map[string]string{"north": "person:owner"},
	})
	harness.WantWords(t, c.AwaitWatch("epidemic-infected", "green").Words, "infected is 10 in world")
	harness.Eventually(t, "it is the owner's turn", func() bool { return len(c.WorldNow(w).Turns) == 1 })
	owner.Do("POST /v1/worlds/"+w.Id+":play", harness.Fields{"action": "watch"})
	c.AwaitWatch("epidemic-infected", "red")
	harness.Eventually(t, "echo is asked", func() bool { return owner.Intention(echo.Id).Runs == 1 })
	harness.Must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: w.Id}))
	c.AwaitWatch("epidemic-infected", "unknown")
}

func TestTheDoorsOfEveryNodeAreWatchedAndSecuritySpeaksOnce(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	c.Owner().Enact("watch door latency above 0 ms", "watch refused-knocks at least 30", "watch nodes below 3")
	for i := range 30 {
		(&harness.Caller{Node: c.Nodes[i%3]}).Unseated()
	}
	c.Want("the knocks", c.AwaitWatch("refused-knocks", "red").Words, "30 knocks refused in 5 minutes")
	harness.WantWords(t, c.AwaitWatch("door-latency", "red").Words, "took at most")
	c.Want("the nodes", c.AwaitWatch("nodes", "green").Words, "3 voters up")
	harness.Eventually(t, "Security speaks", func() bool {
		return strings.Contains(outline(c, "security"), "of them from 127.0.0.1")
	})
	c.Want("its runs", c.Owner().Intention("security").Runs, "1")
}

func TestTheMeasurementsAreUnknownUntilThereIsEvidence(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Say("show the measurements", "replied", "trust: unknown: grading is off")
	for _, name := range []string{"trust", "recall", "efficiency", "experience", "cost"} {
		c.Want(name,
			harness.List(strings.HasPrefix(measurement(c, name), "unknown: "), c.WatchNow(name).State,
				c.WatchNow(name).Owner), "[true unknown operating-state]")
	}
	var thumbs []string
	for range 5 {
		thumbs = append(thumbs, "POST /v1/asks/"+c.AskAndWait("echo, hello").Id+":thumb")
		owner.Do(thumbs[len(thumbs)-1], harness.Fields{"thumb": "up"})
	}
	owner.Do(thumbs[0], harness.Fields{"thumb": "Down"})
	owner.Do(thumbs[0], harness.Fields{"thumb": "down"})
	c.Stop()
	c.Start()
	c.Want("recall", measurement(c, "recall"), "1 5 of 5 replies stand under a marker")
	c.Want("efficiency", measurement(c, "efficiency"), "1 5 of 5 asks were served in time")
	c.Want("experience", measurement(c, "experience"), "0.8 4 of 5 thumbs were up")
	owner.Do(thumbs[1], harness.Fields{"thumb": "none"})
	c.Want("with one taken back", measurement(c, "experience"), "0.75 3 of 4 thumbs were up")

	owner.Expect(400, "thumb", thumbs[0], harness.Fields{"thumb": "sideways"})
	owner.Enrol("ada", "").Login().Barred(thumbs[0], harness.Fields{"thumb": "up"})
	owner.Expect(409, "no reply from a body", "POST /v1/asks/"+c.AskAndWait("help").Id+":thumb",
		harness.Fields{"thumb": "up"})
	owner.Say("thumbs up", "refused", "no body has replied to you in this session")
	owner.Expect(200, "Thumbs down for the reply of echo", "POST /v1/asks",
		harness.Fields{"text": "Thumbs down!", "session": c.AskAndWait("echo, hi").Session, "wait": "20s"})

	owner.Enact("set the experience threshold to 90%")
	c.Want("the lever", c.AwaitRemedy("experience", "handed-over").Levers, "[]")
	harness.WantWords(t, outline(c, "operating-state"),
		"observation: 3 of 5 thumbs were up; echo has most against it, with 2")
	c.Want("Resiliency's runs", owner.Intention("resiliency").Runs, "0")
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
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith(strings.Replace(harness.AgentManifest, "mcp_servers:", `  - {name: judge, url: "`+
		harness.Serve(t, judge)+`", model: scripted, usd_per_mtok_in: 1}`+"\nmcp_servers:", 1))
	owner := c.Found().Owner()
	c.AskAndWait("clerk, before")
	h := owner.Held("turn grading on, up to $2 a day")
	c.AskAndWait("clerk, while it is held")
	owner.Yes(h, "", "confirmed")
	c.AskAndWait("echo, no model wrote this")
	right, wrong := c.AskAndWait("clerk, right"), c.AskAndWait("clerk, wrong")
	harness.Eventually(t, "both are graded", func() bool {
		return measurement(c.Cell, "trust") == "0.5 1 of 2 graded replies passed"
	})
	c.Want("the grades", harness.List(c.Get(right).Grade, c.Get(wrong).Grade, len(judge.Requests()[0].Tools)),
		"[pass fail 0]")
	harness.WantWords(t, measurement(c.Cell, "cost"), "1 $2.")

	c.AskAndWait("clerk, past the day's $2")
	c.Want("the lever", c.AwaitRemedy("trust", "handed-over").Levers, "[mark an improvement for clerk]")
	harness.WantWords(t, outline(c.Cell, "operating-state"),
		"improvement: clerk: most of what lowers trust is this body's (1 of 2 graded replies passed)")
	owner.Say("turn grading off", "replied", "Grading is off")
	harness.WantCount(t, "calls to the judge", judge.Count(), 2)
}

func TestTheKernelDeclaresSixIntentionsOnceAndKeepsItsWords(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	c.Stop()
	c.Start()
	owner := c.Owner()
	var all []string
	for _, in := range harness.Must(c.ListIntentions(t.Context(), &cellwardv1.ListIntentionsRequest{})).Intentions {
		all = append(all, in.Id+":"+in.Serves)
		c.Want(in.Id, harness.List(in.Kind, in.Status, owner.Hold(owner.Held(in.Stop)).Class),
			"[kernel standing grave]")
		for _, said := range []string{in.Words, "intention: " + strings.ToUpper(in.Words) + "."} {
			owner.Say(said, "refused", "the kernel's is at work; stop it first, or say what is different")
		}
	}
	c.Want("the six", all,
		"[operating-state:business cost:cost compliance:compliance resiliency:resiliency security:security "+
			"business:business]")
	c.Want("a stop by name", owner.Hold(owner.Held("stop the intention the Operating State")).Class, "grave")
	owner.Say("planner, stop", "replied", "nothing to stop")
	owner.Stand("keep this world resilient: when a watch goes red, tell me")
}

func TestBusinessCostAndComplianceEachWakeOnTheirOwn(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		if req.Asked() == "secret" {
			return scripted.Reply{Text: " "}
		}
		return scripted.Reply{Text: "done", TokensIn: 800_000, TokensOut: 25_000}
	}, "  - {name: spender, usd_per_day: 1}\n")
	owner := c.Owner()
	speaks := func(intention, words string) {
		t.Helper()
		harness.Eventually(t, intention+" says "+words, func() bool {
			return strings.Contains(outline(c.Cell, intention), words)
		})
	}
	a := owner.Say("objective: 1. echo, one 2. clerk, secret", "held", "")
	owner.Yes(a.HoldId, "", "confirmed")
	speaks("business", "observation: objective "+a.Id+" of owner failed at its step for clerk")

	c.AskAndWait("spender, one")
	speaks("cost", "spender has nearly spent its budget for today, $0.85 of $1.00")
	c.AskAndWait("spender, two")
	speaks("cost", "spender has spent its budget for today, $1.70 of $1.00")

	owner.Say("check the record", "replied", "match their hashes")
	c.Want("the runs",
		harness.List(owner.Intention("business").Runs, owner.Intention("cost").Runs,
			owner.Intention("compliance").Runs), "[1 2 1]")
	c.Want("whose check it was", c.Facts("record.checked")[0].Marker, owner.Intention("compliance").Marker)
}

func TestAnIdleCellWritesNothing(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	c.AskAndWait("echo, hello")
	logged := func() float64 { return metrics(c.Nodes[0], "cellward_raft_last_index")[""] }
	harness.Eventually(t, "the log stays as it is through every loop's turn", func() bool {
		before := logged()
		time.Sleep(5500 * time.Millisecond)
		return before > 0 && logged() == before
	})
}

// metrics returns the values of a gauge by their label, which is "" if it has none.
func metrics(n *harness.Node, name string) map[string]float64 {
	registry, values := prometheus.NewRegistry(), make(map[string]float64)
	registry.MustRegister(n.Node.Metrics())
	for _, family := range harness.Must(registry.Gather()) {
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
