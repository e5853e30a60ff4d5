package law

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
)

// A termsRow is one change, every door that offers it, and the terms that each must give.
type termsRow struct {
	act, want string
	doors     []entrance
}

func row(act, want string, doors ...entrance) termsRow { return termsRow{act, want, doors} }

// Acts on people are the masters' business, whatever a rule says.
const byMasters = "grave: click mia, code owner"

func (c *termsCell) agentRows(p place, k agentKind) []termsRow {
	name, gone := k.name+"-"+p.name, "gone-"+k.name+"-"+p.name
	rows := []termsRow{
		row("body.seat", c.needs(p.prod || k.graveBack, p),
			c.byWords("return "+name+" to version 1"),
			c.byCall("/v1/bodies/"+name+":return", harness.Fields{"version": 1}),
			c.byManifest("crew: ["+member(name, p.scope, k.first)+"]")),
		row("body.seat", c.needs(p.prod || k.graveSeat, p),
			c.byWords("restore "+gone),
			c.byCall("/v1/bodies/"+gone+":restore", nil),
			c.byManifest("crew: ["+member(gone, p.scope, k.second)+"]")),
		row("body.withdraw", c.needs(p.prod || k.graveEnd, p),
			c.byWords("decommission "+name),
			c.byCall("/v1/bodies/"+name+":decommission", nil),
			c.byPruning("  - "+c.entries[name]+"\n", "")),
		row("body.withdraw", c.needs(false, p),
			c.byWords("rest "+name),
			c.byCall("/v1/bodies/"+name+":rest", nil)),
	}
	for _, to := range places {
		if to.name != p.name {
			rows = append(rows, row("body.seat", c.needs(p.prod || to.prod || k.graveSeat, p, to),
				c.byWords("promote "+name+" to "+to.spoken),
				c.byCall("/v1/bodies/"+name+":promote", harness.Fields{"scope": to.scope}),
				c.byManifest("crew: ["+member(name, to.scope, k.second)+"]")))
		}
	}
	return rows
}

func (c *termsCell) placeRows(p place) []termsRow {
	clerk, next, fresh := "clerk-"+p.name, "next-"+p.name, "fresh-"+p.name
	here := c.needs(false, p)
	withMaster := c.needs(false, p, place{approvers: []string{"mia|owner"}})
	if p.fourEyes {
		withMaster = c.needs(false, p, place{approvers: []string{"mia"}})
	}
	// A stranger is no initiator, so either master gives the code and four eyes rule out neither.
	forStranger := strings.NewReplacer("click mia", "click mia|owner", "code owner", "code mia|owner").
		Replace(c.needs(p.prod, p, place{approvers: []string{"mia|owner"}}))
	rows := []termsRow{
		row("body.seat", c.needs(p.prod, p),
			c.byWords("promote "+next),
			c.byCall("/v1/bodies/"+next+":promote", nil),
			c.byManifest("crew: ["+member(next, p.scope, "prompt: Greet., about: better")+"]")),
		row("draft.put-to-work", withMaster,
			c.byWords("put "+fresh+" to work"),
			c.byCall("/v1/drafts/"+fresh+":putToWork", nil)),
		row("body.admit", forStranger, entrance{"the join door", func() string {
			o := c.OutsideBody("scout-" + p.name)
			o.Terms["scope"] = p.scope
			return o.Join("held").Text("hold_id")
		}}),
		row("body.refill", here,
			c.byWords("refill "+clerk+" with $5"),
			c.byCall("/v1/bodies/"+clerk+":refill", harness.Fields{"usd": 5})),
		row("intention.rest", here,
			c.byWords("stop intention "+c.duty(p, "tidy")),
			c.byWords(clerk+", stop"),
			c.byCall("/v1/intentions/"+c.duty(p, "tidy")+":rest", nil)),
		row("intention.restart", here,
			c.byWords("restart intention "+c.duty(p, "sort")),
			c.byCall("/v1/intentions/"+c.duty(p, "sort")+":restart", nil)),
		row("note.forget", here, c.byWordsAt(p.scope, "forget "+p.name+" door")),
		row("plan.start", here, c.byWordsAt(p.scope, "objective: 1. echo, one 2. echo, two")),
		row("intention.run", here, entrance{"a gated run", func() string {
			kind := "gate-" + p.name
			c.me.Do("POST /v1/marker-kinds", harness.Fields{"name": kind})
			c.me.Do("POST /v1/intentions", harness.Fields{
				"words": "echo, hello", "scope": p.scope, "interests": []string{kind}, "gates": []string{"yes"},
			})
			return c.byWaking("/v1/markers", harness.Fields{"kind": kind, "scope": p.scope}).ask()
		}}),
		row("tool", here, c.byWords(clerk+", "+harness.Pay("acme"))),
		row("level.rule", here,
			c.byCall("/v1/levels:rule", harness.Fields{
				"scope": p.scope, "approvers": p.own(), "four_eyes": p.fourEyes, "hold_for": "3600s",
			}),
			c.byManifest("levels: [{scope: "+p.scope+", hold_for: 1h}]")),
	}
	if !strings.Contains(p.scope, "/r:") {
		rows = append(rows, row("level.open", here,
			c.byWords("open room den on "+p.spoken),
			c.byCall("/v1/levels", harness.Fields{"scope": p.scope + "/r:den"}),
			c.byManifest("levels: [{scope: "+p.scope+"/r:den}]")))
	}
	if !p.prod {
		rows = append(rows, row("level.tighten", here,
			c.byWords("make "+p.spoken+" prod"),
			c.byCall("/v1/levels:tighten", harness.Fields{"scope": p.scope}),
			c.byManifest("levels: [{scope: "+p.scope+", mode: prod}]")))
	}
	if !p.prod && p.rule != "" { // loosening a rule goes over its approvers' heads
		rows = append(rows, row("level.rule", byMasters,
			c.byCall("/v1/levels:rule", harness.Fields{"scope": p.scope}),
			c.byPruning(p.scope+", "+p.rule, p.scope)))
	}
	return rows
}

// own returns the approvers that a place itself names.
func (p place) own() []string { return p.approvers[max(len(p.approvers)-1, 0):] }

func (c *termsCell) cellRows() []termsRow {
	next := did.NewSecret()
	plain, grave := c.needs(false), c.needs(true)
	return []termsRow{
		row("level.open", plain,
			c.byWords("open floor new"),
			c.byCall("/v1/levels", harness.Fields{"scope": "f:new"}),
			c.byManifest("levels: [{scope: f:new}]")),
		row("server.add", plain,
			c.byWords("toolkeeper, add the MCP server at "+c.BankURL+" as twin"),
			c.byCall("/v1/servers", harness.Fields{"name": "twin", "url": c.BankURL}),
			c.byManifest("mcp_servers: [{name: twin, url: BANK}]")),
		row("server.add", grave,
			c.byWords("toolkeeper, add the MCP server at true as local"),
			c.byCall("/v1/servers", harness.Fields{"name": "local", "command": []string{"true"}}),
			c.byManifest("mcp_servers: [{name: local, command: ['true']}]")),
		row("server.retire", plain,
			c.byWords("toolkeeper, retire server bank"),
			c.byCall("/v1/servers/bank:retire", nil),
			c.byPruning("  - {name: bank, url: BANK, classes: {balance: routine}}\n", "  []\n")),
		row("server.restore", plain,
			c.byWords("toolkeeper, restore server old"),
			c.byCall("/v1/servers/old:restore", nil),
			c.byManifest("mcp_servers: [{name: old, url: BANK}]")),
		row("tool.class", grave,
			c.byWords("toolkeeper, make bank/pay routine"),
			c.byCall("/v1/tools:class", harness.Fields{"tool": "bank/pay", "class": "routine"}),
			c.byManifest("mcp_servers: [{name: bank, url: BANK, classes: {pay: routine}}]")),
		row("tool.class", plain,
			c.byWords("toolkeeper, make bank/pay grave"),
			c.byCall("/v1/tools:class", harness.Fields{"tool": "bank/pay", "class": "grave"}),
			c.byManifest("mcp_servers: [{name: bank, url: BANK, classes: {pay: grave}}]")),
		row("webhook.set", plain,
			c.byCall("/v1/webhook", harness.Fields{"url": c.BankURL}),
			c.byManifest("webhook: {url: BANK}")),
		row("manifest.apply", plain, c.byManifest("minds: [{name: third, url: MODEL, model: scripted}]")),
		row("manifest.apply", grave,
			c.byCall("/v1/policies", harness.Fields{"name": "free", "tools": []string{"bank/pay"}, "class": "routine"}),
			c.byManifest("policies: [{name: free, tools: [bank/pay], class: routine}]")),
		row("manifest.apply", plain,
			c.byCall("/v1/notifiers", harness.Fields{"name": "chat", "kind": "slack", "url": c.BankURL}),
			c.byManifest("notifiers: [{name: chat, kind: slack, url: BANK}]")),
		row("mind.set", plain,
			c.byCall("/v1/minds", harness.Fields{"name": "third", "url": c.Manifest("MODEL"), "model": "scripted"}),
			c.byManifest("minds: [{name: third, url: MODEL, model: scripted}]")),
		row("mind.remove", plain, c.byCall("/v1/minds/spare:remove", nil)),
		row("server.change", plain,
			c.byCall("/v1/servers/bank:change", harness.Fields{"set": harness.Fields{"four_eyes": true}}),
			c.byManifest("mcp_servers: [{name: bank, url: BANK, four_eyes: true}]")),
		row("server.change", grave,
			c.byCall("/v1/servers/bank:change",
				harness.Fields{"set": harness.Fields{"url": nil, "command": []string{"true"}}}),
			c.byManifest("mcp_servers: [{name: bank, command: ['true']}]")),
		row("intention.rest", grave,
			c.byWords("stop intention cost"),
			c.byCall("/v1/intentions/cost:rest", nil)),
		row("watch.set", plain,
			c.byWords("watch open-holds above 5000 as pile"),
			c.byCall("/v1/watches", harness.Fields{
				"name": "pile", "metric": "open-holds", "comparison": "above", "threshold": 5000,
			})),
		row("watch.remove", plain,
			c.byWords("remove watch crowd"),
			c.byCall("/v1/watches/crowd:remove", nil)),
		row("grading.set", plain,
			c.byWords("turn grading on"),
			c.byCall("/v1/grading", harness.Fields{"on": true})),
		row("peer.add", plain,
			c.byCall("/v1/peers", harness.Fields{"name": "three", "addresses": []string{harness.FreeAddr(c.T)}})),
		row("peer.accept", plain, c.byCall("/v1/peers/two:accept", harness.Fields{"did": string(did.NewKey().DID())})),
		row("peer.drill", plain, c.byCall("/v1/peers/two:drill", nil)),
		row("peer.remove", plain, c.byCall("/v1/peers/two:remove", nil)),
		row("words.erase", byMasters, c.byCall("/v1/erasures", harness.Fields{"words": "12 Elm Street"})),
		row("key.rotate", byMasters, c.byCall("/v1/key:rotate", nil)),
		row("secret.rotate", byMasters,
			c.byCall("/v1/secret:rotate", harness.Fields{"fingerprint": next.Fingerprint(), "recipient": next.Recipient()})),
		row("level.retain", grave,
			c.byCall("/v1/levels:retain", harness.Fields{"scope": "u:one", "words": "7776000s"}),
			c.byManifest("retention: {words: 90d}")),
		row("person.master", byMasters,
			c.byWords("declare sam a master"),
			c.byCall("/v1/people/sam:master", nil)),
		row("person.enrol", "consequential: yes mia", c.byCall("/v1/people", harness.Fields{"name": "eve"})),
		row("allowances.set", grave,
			c.byCall("/v1/allowances", harness.Fields{"asks_per_root": 500}),
			c.byManifest("allowances: {asks_per_root: 500}")),
		row("allowances.set", plain,
			c.byCall("/v1/allowances", harness.Fields{"asks_per_root": 50}),
			c.byManifest("allowances: {asks_per_root: 50}")),
		row("person.invite", "consequential: yes mia", c.byCall("/v1/invitations", harness.Fields{"name": "eve"})),
		row("person.invite", byMasters, c.byCall("/v1/invitations", harness.Fields{"name": "sam"})),
		row("manifest.apply", byMasters,
			c.byCall("/v1/sign-in", harness.Fields{
				"issuer": c.BankURL, "client_id": "cell", "groups": []harness.Fields{{"name": "all", "scope": "universe"}},
			}),
			c.byManifest("sign_in: {issuer: BANK, client_id: cell, groups: [{name: all, scope: universe}]}")),
		row("person.revoke", "grave: click owner, code owner", c.byCall("/v1/people/mia:revoke", nil)),
		row("person.reenrol", byMasters, c.byCall("/v1/people", harness.Fields{"name": "sam"})),
	}
}

func (c *termsCell) rows() []termsRow {
	rows := c.cellRows()
	for _, p := range places {
		rows = append(rows, c.placeRows(p)...)
		for _, k := range agentKinds {
			rows = append(rows, c.agentRows(p, k)...)
		}
	}
	return rows
}

// try asks for each change at each of its doors, and returns the acts that it has so tried.
func (c *termsCell) try(rows ...termsRow) (acts []string) {
	for _, r := range rows {
		for i, door := range r.doors {
			h := c.me.Hold(door.ask())
			c.Want(door.name, termsOf(h), r.want)
			if i == 0 && r.act != "tool" {
				c.Want("the act of "+door.name, h.Act, r.act)
			}
			c.me.Do("POST /v1/holds/"+h.Id+":cancel", nil)
		}
		acts = append(acts, r.act)
	}
	return acts
}

// tryFaults tries the changes that only some trouble makes possible, and so comes last.
func (c *termsCell) tryFaults() (acts []string) {
	// The kernel asks for a remedy, so no person is its asker, and any master will do as for the owner.
	c.mindAway.Store(true)
	c.me.Say("plain-open, hello", "failed", "got no answer")
	acts = c.try(row("lever.pull", c.needs(false),
		entrance{"a remedy", func() string { return c.AwaitRemedy("unhealthy-minds", "held").HoldId }},
		c.byManifest("minds: [{name: local, url: MODEL, model: another, usd_per_mtok_in: 1}]")))

	second := harness.PlanCell(c.T, "one", 2).Nodes[1]
	second.Config.SecretFile, second.Config.Join = c.SecretFile, []string{c.Nodes[0].Config.Cluster}
	second.Open()
	harness.Eventually(c.T, "a second node has joined", func() bool { return second.Node.Ready() == nil })
	acts = append(acts, c.try(row("node.remove", c.needs(false), c.byCall("/v1/nodes/n1:remove", nil)))...)

	backup := c.TakeBackup()
	second.Close()
	c.Restore(backup)
	c.me = c.Owner()
	return append(acts,
		c.try(row("person.reinstate", "consequential: yes owner",
			c.byCall("/v1/people:reinstate", harness.Fields{"all": true})))...)
}

func TestEveryDoorGivesAChangeTheSameTerms(t *testing.T) {
	t.Parallel()
	for name, universe := range map[string]place{
		"with no rule above":    {scope: "universe"},
		"under the cell's rule": {scope: "universe", rule: "approvers: [una]", approvers: []string{"una"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTermsCell(t, universe)
			tried := c.try(c.rows()...)
			tried = append(tried, c.tryFaults()...)
			for _, act := range c.Nodes[0].Node.Acts() {
				if !slices.Contains(tried, act) {
					t.Errorf("%s has no row in this table; give it one, with every door that offers it", act)
				}
			}
		})
	}
}

func TestAHoldForSeveralChangesNeedsAllThatEachWouldAlone(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, `
  - {name: alpha, scope: f:a}
  - {name: beta, scope: f:b}
levels: [{scope: f:a, approvers: [ada]}, {scope: f:b, approvers: [lin]}, {scope: f:c}]
`)
	owner := c.Owner()
	ada, lin, sam := owner.Enrol("ada", "f:a").Login(), owner.Enrol("lin", "").Login(), owner.Enrol("sam", "f:a").Login()
	const crew = "crew: [{name: alpha, scope: f:a, prompt: north}, {name: beta, scope: f:b, prompt: south}]\n"
	h := c.Apply(crew+"weather: true", false).Hold
	c.Want("its terms", termsOf(h), "consequential: yes ada, yes lin, yes owner")

	// An approver who is confined to one floor sees that floor's share, and nobody else there sees any.
	sam.Expect(404, "", "GET /v1/holds/"+h.Id, nil)
	for _, line := range []string{
		"GET /v1/holds?for_me=true", "GET /v1/holds/" + h.Id, "GET /v1/holds/" + h.Id + "/impact",
	} {
		shown := ada.Expect(200, "Change the prompt of alpha", line, nil).Body
		if strings.Contains(shown, "beta") || strings.Contains(shown, "south") {
			t.Errorf("%s shows ada another floor: %s", line, shown)
		}
	}
	ada.Yes(h.Id, "", "open")
	lin.Yes(h.Id, "", "open")
	owner.Yes(h.Id, "", "confirmed")

	// A manifest that changes one floor holds there, with that floor's entries alone.
	h = c.Apply(strings.Replace(crew, "north", "east", 1), false).Hold
	shown := ada.Hold(h.Id)
	c.Want("what ada reads", harness.List(shown.Scope, strings.Contains(shown.Arguments, "east"),
		strings.Contains(shown.Arguments, "south")), "[u:one/f:a true false]")
	owner.Barred(harness.Confirm(h.Id), nil)
	ada.Yes(h.Id, "", "confirmed")

	res := c.Apply("marker_kinds: [deploy]", false)
	c.Want("a manifest of routine changes", harness.List(harness.Changes(res), res.Hold == nil),
		"[[routine marker-kinds/deploy] true]")
	owner.Do("POST /v1/markers", harness.Fields{"kind": "deploy"})
}
