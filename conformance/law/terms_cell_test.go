package law

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// This file is the cell on which TestEveryDoorGivesAChangeTheSameTerms tries each change:
// a level of each kind, with an agent of each kind on it.

// A place is a level, with the rule that it has by the end of the set-up.
type place struct {
	name, scope, spoken string
	rule                string   // its keys in a manifest
	approvers           []string // one from each level on its path that names any
	fourEyes, prod      bool
}

var (
	openFloor = place{name: "open", scope: "f:open", spoken: "floor open"}
	places    = []place{
		openFloor,
		{name: "ruled", scope: "f:ruled", spoken: "floor ruled", rule: "approvers: [ada]", approvers: []string{"ada"}},
		{
			name: "inner", scope: "f:ruled/r:inner", spoken: "room inner on floor ruled",
			rule: "approvers: [lin]", approvers: []string{"ada", "lin"},
		},
		{name: "eyes", scope: "f:eyes", spoken: "floor eyes", rule: "four_eyes: true", fourEyes: true},
		{name: "live", scope: "f:live", spoken: "floor live", rule: "mode: prod", prod: true},
	}
)

// An agentKind has two versions, of which the second stands.
type agentKind struct {
	name, first, second string
	// Whether it is grave, wherever that is, to seat the first version, to seat the second, and to decommission it.
	graveBack, graveSeat, graveEnd bool
}

const failing = "prompt: Sulk., cases: [{name: greets, ask: I am Ada, contains: [hello]}]"

var agentKinds = []agentKind{
	{name: "plain", first: "prompt: Greet., about: first", second: "prompt: Greet."},
	{
		name: "critical", first: "about: first, criticality: critical", second: "criticality: critical",
		graveBack: true, graveSeat: true, graveEnd: true,
	},
	{name: "secret", first: "classification: internal", second: "classification: confidential", graveBack: true},
	{name: "failed", first: failing, second: "prompt: Greet.", graveBack: true},
}

func member(name, scope, keys string) string {
	return fmt.Sprintf("{name: %s, scope: %s, %s}", name, scope, keys)
}

// A termsCell has two masters: the owner, who asks for every change, and mia.
type termsCell struct {
	*harness.AgentCell
	me       *harness.Caller
	mindAway atomic.Bool
	// universe is the rule of the whole cell, which adds to every other.
	universe place
	// entries are the cell's crew, by name, and others the rest of its manifest.
	entries map[string]string
	others  string
}

const termsShelf = `
minds:
  - {name: local, url: MODEL, model: scripted, usd_per_mtok_in: 1}
  - {name: spare, url: MODEL, model: scripted, usd_per_mtok_in: 1}
mcp_servers:
  - {name: bank, url: BANK, classes: {balance: routine}}
`

// whole returns the cell's manifest.
func (c *termsCell) whole() string {
	text := c.others + "crew:\n"
	for _, entry := range c.entries {
		text += "  - " + entry + "\n"
	}
	return text
}

// restart has the operator bring the cell to its manifest, which takes nobody's Yes.
func (c *termsCell) restart() {
	c.Stop()
	c.StartWith(c.whole())
	c.Start()
	c.Want("what the node lacks", c.Status().Nodes[0].Lacks, "[]")
}

func (c *termsCell) seatAll(keys func(agentKind) string) {
	for _, p := range places {
		for _, k := range agentKinds {
			for _, name := range []string{k.name + "-" + p.name, "gone-" + k.name + "-" + p.name} {
				c.entries[name] = member(name, p.scope, keys(k))
			}
		}
	}
	c.restart()
}

func levelEntries(ruled bool, all ...place) string {
	text := "levels:\n"
	for _, p := range all {
		entry := "scope: " + p.scope
		if ruled && p.rule != "" {
			entry += ", " + p.rule
		}
		text += "  - {" + entry + "}\n"
	}
	return text
}

func newTermsCell(t *testing.T, universe place) *termsCell {
	c := &termsCell{universe: universe, entries: map[string]string{}}
	c.AgentCell = harness.PlanAgentCell(t, "one", 1, func(req scripted.Request) scripted.Reply {
		if c.mindAway.Load() {
			return scripted.Reply{Status: http.StatusUnauthorized}
		}
		return harness.Staffed(req)
	}, "")
	c.others = termsShelf + "  - {name: old, url: BANK}\n" + levelEntries(false, places...)
	for _, p := range places {
		c.entries["next-"+p.name] = member("next-"+p.name, p.scope, "prompt: Greet.")
		c.entries["clerk-"+p.name] = member("clerk-"+p.name, p.scope,
			"tools: [bank/pay], usd_per_day: 5, interests: [due-"+p.name+
				"], duties: [{every: every 300 days, ask: tidy}, {every: every 301 days, ask: sort}]")
	}
	c.StartWith(c.whole())
	c.Found()
	c.me = c.EnrolledOwner()
	for _, name := range []string{"ada", "lin", "una", "sam"} {
		c.me.Enrol(name, "")
	}
	c.judge()
	c.seatAll(func(k agentKind) string { return k.first })
	c.seatAll(func(k agentKind) string { return k.second })

	// One grave hold decommissions half of the agents, and retires a server.
	for name := range c.entries {
		if strings.HasPrefix(name, "gone-") {
			delete(c.entries, name)
		}
	}
	c.others = termsShelf + levelEntries(false, places...)
	c.me.Yes(c.Apply(c.whole(), true).Hold.Id, c.me.App.Code(), "confirmed")
	c.prepare()
	c.me.Master("mia")
	c.others = termsShelf + levelEntries(true, append([]place{universe}, places...)...)
	c.restart()
	return c
}

// judge has the reviewers fail the first version of one kind of agent, and pass a candidate at each place.
func (c *termsCell) judge() {
	for _, p := range places {
		name := "failed-" + p.name
		c.me.Draft("{name: "+name+", "+failing+"}", harness.Fields{"scope": p.scope})
		harness.WantWords(c.T, harness.Verdicts(c.me.Try(name)), "grader fail")
		c.me.Do("POST /v1/drafts/"+name+":discard", nil)

		c.me.Draft("{name: next-"+p.name+", prompt: Greet., about: better}", nil)
		c.me.Try("next-" + p.name)
		c.me.Draft("{name: fresh-"+p.name+", prompt: Greet.}", harness.Fields{"scope": p.scope})
	}
}

// prepare makes what the changes to intentions, notes, peers and watches are tried on.
func (c *termsCell) prepare() {
	for _, p := range places {
		c.me.SayAt(p.scope, "remember that the "+p.name+" door is blue", "replied", "Noted")
		c.me.SayAt(p.scope, "remember that the "+p.name+" door is heavy", "replied", "Noted")
		c.me.Yes(c.me.Do("POST /v1/intentions/"+c.duty(p, "sort")+":rest", nil).Text("hold_id"), "", "confirmed")
	}
	c.me.Enact("watch live-asks above 5000 as crowd")
	c.Agree(c.AddPeer(c.T.Context(), &cellwardv1.AddPeerRequest{Name: "two", Addresses: []string{harness.FreeAddr(c.T)}}))
}

// duty returns the id of a duty of the clerk at a place.
func (c *termsCell) duty(p place, words string) string {
	all := harness.Must(c.ListIntentions(c.T.Context(),
		&cellwardv1.ListIntentionsRequest{Kind: "role", Scope: p.scope})).Intentions
	return all[slices.IndexFunc(all, func(in *cellwardv1.Intention) bool {
		return strings.HasPrefix(in.Words, "clerk-"+p.name) && strings.HasSuffix(in.Words, words)
	})].Id
}

// needs states the rule a second time: what the owner's change needs, by its class and the places that it concerns.
func (c *termsCell) needs(grave bool, at ...place) string {
	var approvers []string
	fourEyes := false
	for _, p := range append(at, c.universe) {
		approvers = append(approvers, p.approvers...)
		fourEyes = fourEyes || p.fourEyes
	}
	class, needs := "consequential", []string{}
	if grave {
		class, needs = "grave", []string{"code owner", "click mia"}
	}
	for _, name := range approvers {
		needs = append(needs, "yes "+name)
	}
	switch {
	case len(approvers) > 0:
	case fourEyes:
		needs = append(needs, "yes mia")
	case !grave:
		needs = append(needs, "yes mia|owner")
	}
	return termsText(class, needs)
}

func termsText(class string, needs []string) string {
	return class + ": " + strings.Join(slices.Compact(slices.Sorted(slices.Values(needs))), ", ")
}

func termsOf(h *cellwardv1.Hold) string {
	var needs []string
	for _, n := range h.Needs {
		needs = append(needs, n.What+" "+strings.Join(slices.Sorted(slices.Values(n.From)), "|"))
	}
	return termsText(h.Class, needs)
}

// An entrance asks for a change at one door, and returns the id of its hold.
type entrance struct {
	name string
	ask  func() string
}

func (c *termsCell) byWords(text string) entrance { return c.byWordsAt("", text) }

func (c *termsCell) byWordsAt(scope, text string) entrance {
	return entrance{"the words " + text, func() string { return c.me.SayAt(scope, text, "held", "").HoldId }}
}

// byCall is for a door that answers with a hold, or with something that names one.
func (c *termsCell) byCall(path string, body harness.Fields) entrance {
	return entrance{path, func() string {
		a := c.me.Do("POST "+path, body)
		if id := a.Text("hold_id"); id != "" {
			return id
		}
		return a.Text("id")
	}}
}

func (c *termsCell) byManifest(text string) entrance {
	return entrance{"the manifest " + text, func() string { return c.Apply(text, false).GetHold().GetId() }}
}

// byPruning applies the cell's own manifest, with one part of it replaced.
func (c *termsCell) byPruning(part, with string) entrance {
	return entrance{"pruning " + part, func() string {
		return c.Apply(strings.Replace(c.whole(), part, with, 1), true).GetHold().GetId()
	}}
}

// byWaking does something that leads, in a while, to a hold.
func (c *termsCell) byWaking(path string, body harness.Fields) entrance {
	return entrance{path, func() (id string) {
		c.me.Do("POST "+path, body)
		harness.Eventually(c.T, "a hold has opened", func() bool {
			for _, h := range harness.Must(c.ListHolds(c.T.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds {
				id = h.Id
			}
			return id != ""
		})
		return id
	}}
}
