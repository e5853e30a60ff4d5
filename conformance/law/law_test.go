package law

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

var lawSeeds = flag.Int("law-seeds", 4, "how many random sequences to play against the model of the law")

const lawSteps = 150

var lawLevels = []path{"", "/f:a", "/f:a/r:x", "/f:b"}

// A lawGame is a real cell, and the model of it, under one random sequence of steps.
type lawGame struct {
	*harness.AgentCell
	law     lawModel
	rng     *rand.Rand
	callers map[string]*harness.Caller
	prompts map[string]string

	open []*pendingAct
	// secrets are words that were said at a level, and ids those of its asks and holds. No seat outside may meet either.
	secrets, ids map[string]path
	paid         []string // the words of the payments that may have been made
	ran          map[string]int
	steps        []string
}

type pendingAct struct {
	lawfulAct
	hold, kind string
	yeses      []string
	enact      func() // on the model
}

func pick[T any](g *lawGame, from []T) T { return from[g.rng.IntN(len(from))] }

func (g *lawGame) someone() *harness.Caller {
	return g.callers[pick(g, slices.Sorted(maps.Keys(g.callers)))]
}

// governor is mostly a master, since nobody else gets far with a manifest or an enrolment.
func (g *lawGame) governor() *harness.Caller {
	if g.rng.IntN(5) == 0 {
		return g.someone()
	}
	return g.callers[pick(g, g.law.masters)]
}

// orToken is sometimes the caller's token, which changes nothing about who is behind it.
func (g *lawGame) orToken(w *harness.Caller) *harness.Caller {
	if g.rng.IntN(4) == 0 {
		return w.Script()
	}
	return w
}

func (g *lawGame) secret(at path) string {
	word := fmt.Sprintf("secret%dz", len(g.secrets))
	g.secrets[word] = at
	return word
}

func (g *lawGame) did(format string, args ...any) {
	g.steps = append(g.steps, fmt.Sprintf(format, args...))
}

func (g *lawGame) fail(format string, args ...any) {
	g.T.Helper()
	g.T.Fatalf("the law is broken: %s", fmt.Sprintf(format, args...))
}

func newLawGame(t *testing.T, seed uint64) *lawGame {
	g := &lawGame{
		AgentCell: harness.PlanAgentCell(t, "one", 1, heeds, ""), rng: rand.New(rand.NewPCG(seed, 13)),
		callers: map[string]*harness.Caller{}, prompts: map[string]string{},
		secrets: map[string]path{}, ids: map[string]path{}, ran: map[string]int{},
		law: lawModel{
			masters: []string{"mia", "owner"},
			people:  map[string]path{"owner": "", "mia": "", "ada": "", "lin": "/f:a", "sam": "/f:a/r:x", "eve": "/f:b"},
			rules:   map[path]levelRule{},
			seats:   map[string]path{"north": "", "south": "/f:a", "west": "/f:b"},
		},
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("under the rules %v, the steps were:\n%s", g.law.rules, strings.Join(g.steps, "\n"))
		}
	})
	text := termsShelf +
		"crew:\n  - {name: woken, tools: [bank/pay], interests: [observation]}\n  - {name: scribe, tools: [mark]}\n"
	for name, at := range g.law.seats {
		g.prompts[name] = "first"
		text += "  - " + payer(name, at, "first") + "\n"
	}
	text += "levels:\n"
	for _, at := range lawLevels {
		g.law.rules[at] = g.drawRule(at)
		text += "  - " + ruleEntry(at, g.law.rules[at]) + "\n"
	}
	g.StartWith(text)
	g.Found()
	owner := g.EnrolledOwner()
	for _, name := range []string{"ada", "lin", "sam", "eve"} {
		g.callers[name] = owner.Enrol(name, g.law.people[name].scope()).Login()
	}
	g.callers["owner"], g.callers["mia"] = owner, owner.Master("mia")
	return g
}

func payer(name string, at path, prompt string) string {
	return member(name, at.scope(), "tools: [bank/pay], prompt: "+prompt)
}

func ruleEntry(at path, r levelRule) string {
	return fmt.Sprintf("{scope: %s, approvers: [%s], four_eyes: %t}",
		at.scope(), strings.Join(r.approvers, ", "), r.fourEyes)
}

// drawRule names up to three approvers who can see the level. The universe has a rule less often.
func (g *lawGame) drawRule(at path) (r levelRule) {
	if at == "" && g.rng.IntN(3) > 0 {
		return r
	}
	able := slices.DeleteFunc(slices.Sorted(maps.Keys(g.law.people)), func(p string) bool {
		return !g.law.people[p].contains(at)
	})
	g.rng.Shuffle(len(able), func(i, j int) { able[i], able[j] = able[j], able[i] })
	return levelRule{approvers: able[:pick(g, []int{0, 2, 2, 3})], fourEyes: g.rng.IntN(2) == 0}
}

// awaitHold returns the id of the open hold that has some words in its arguments.
func (g *lawGame) awaitHold(words string) (id string) {
	harness.Eventually(g.T, "there is a hold for "+words, func() bool {
		for _, h := range harness.Must(g.ListHolds(g.T.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds {
			if strings.Contains(h.Arguments, words) {
				id = h.Id
			}
		}
		return id != ""
	})
	return id
}

func (g *lawGame) expectPayment(kind, word string, act lawfulAct) {
	p := &pendingAct{lawfulAct: act, kind: kind, hold: g.awaitHold(word), enact: func() { g.paid = append(g.paid, word) }}
	g.open = append(g.open, p)
	g.ids["/v1/holds/"+p.hold] = g.secrets[word]
	g.ids["/v1/asks/"+g.Owner().Hold(p.hold).AskId] = g.secrets[word]
}

func (g *lawGame) askToPay() {
	w, from, body := g.someone(), pick(g, lawLevels), pick(g, slices.Sorted(maps.Keys(g.law.seats)))
	at, reaches := g.law.runsAt(body, from)
	word := g.secret(at)
	g.did("%s asks %s to pay %s, from %q", w.Name, body, word, from)
	req := harness.Fields{"text": "@" + body + " " + harness.Pay(word), "scope": from.scope()}
	switch {
	case !g.law.people[w.Name].contains(from):
		g.orToken(w).Barred("POST /v1/asks", req)
	case !reaches:
		g.orToken(w).Expect(400, "no body named", "POST /v1/asks", req)
	default:
		g.orToken(w).Do("POST /v1/asks", req)
		g.expectPayment("ask", word, lawfulAct{
			about: word, asker: w.Name, initiators: []string{w.Name}, changes: [][]path{{at}},
		})
	}
}

func (g *lawGame) markToPay() {
	if slices.ContainsFunc(g.open, func(p *pendingAct) bool { return p.kind == "marker" }) {
		return // an intention has one run at a time
	}
	w, at := g.someone(), pick(g, lawLevels)
	word := g.secret(at)
	marker := harness.Fields{"kind": "observation", "words": harness.Pay(word)}
	line, req := "POST /v1/asks", harness.Fields{"text": "mark observation: " + harness.Pay(word)}
	switch g.rng.IntN(3) {
	case 0:
		line, req = "POST /v1/markers", marker
	case 1:
		req["text"] = "scribe, " + harness.CallTo("mark", marker)
	}
	req["scope"] = at.scope()
	g.did("%s sets a marker: %s %v", w.Name, line, req)
	if !g.law.people[w.Name].contains(at) {
		g.orToken(w).Barred(line, req)
		return
	}
	g.orToken(w).Do(line, req)
	g.expectPayment("marker", word, lawfulAct{about: word, initiators: []string{w.Name}, changes: [][]path{{at}}})
}

// applyManifest changes or moves some bodies, and may give a level four eyes.
func (g *lawGame) applyManifest() {
	if slices.ContainsFunc(g.open, func(p *pendingAct) bool { return p.kind == "manifest" }) {
		return // either would make the other void
	}
	w := g.governor()
	act := lawfulAct{asker: w.Name, initiators: []string{w.Name}}
	var crew []string
	var effects []func()
	bodies := slices.Sorted(maps.Keys(g.law.seats))
	for _, i := range g.rng.Perm(len(bodies))[:1+g.rng.IntN(2)] {
		name, to := bodies[i], g.law.seats[bodies[i]]
		if g.rng.IntN(3) == 0 {
			to = pick(g, lawLevels)
		}
		prompt := fmt.Sprint("prompt", len(g.steps))
		crew = append(crew, payer(name, to, prompt))
		act.changes = append(act.changes, []path{g.law.seats[name], to})
		effects = append(effects, func() { g.law.seats[name], g.prompts[name] = to, prompt })
	}
	act.about = "crew: [" + strings.Join(crew, ", ") + "]"
	if at := pick(g, lawLevels[1:]); g.rng.IntN(4) == 0 && !g.law.rules[at].fourEyes {
		stricter := levelRule{g.law.rules[at].approvers, true}
		act.about += "\nlevels: [" + ruleEntry(at, stricter) + "]"
		act.changes = append(act.changes, []path{at})
		effects = append(effects, func() { g.law.rules[at] = stricter })
	}
	g.did("%s applies %s", w.Name, act.about)
	if !slices.Contains(g.law.masters, w.Name) {
		w.Barred("POST /v1/manifest:apply", harness.Fields{"manifest": act.about})
		return
	}
	res := harness.Decode[cellwardv1.ApplyManifestResponse](w.Do("POST /v1/manifest:apply",
		harness.Fields{"manifest": act.about}))
	g.open = append(g.open, &pendingAct{lawfulAct: act, kind: "manifest", hold: res.Hold.Id, enact: func() {
		for _, effect := range effects {
			effect()
		}
	}})
}

func (g *lawGame) enrolSomeone() {
	w, name, at := g.governor(), fmt.Sprint("new", len(g.steps)), pick(g, lawLevels)
	g.did("%s enrols %s at %q", w.Name, name, at)
	req := harness.Fields{"name": name, "scope": at.scope()}
	if !slices.Contains(g.law.masters, w.Name) {
		w.Barred("POST /v1/people", req)
		return
	}
	enrolment := w.Do("POST /v1/people", req)
	newcomer := &harness.Caller{Node: w.Node, Name: name, App: harness.NewAuthenticator(enrolment)}
	newcomer.Barred("POST /v1/seats", harness.Fields{"person": name, "code": newcomer.App.Code()})
	act := lawfulAct{about: "the enrolment of " + name, asker: w.Name, initiators: []string{w.Name}, otherMaster: true}
	g.open = append(g.open, &pendingAct{lawfulAct: act, kind: "enrolment", hold: enrolment.Text("hold_id"), enact: func() {
		g.law.people[name] = at
		g.callers[name] = newcomer.Login()
	}})
}

// sayYes has people try one hold, its initiator often first, until it runs or they give up.
func (g *lawGame) sayYes() {
	if len(g.open) == 0 {
		return
	}
	p := pick(g, g.open)
	triers := []*harness.Caller{g.callers[p.initiators[0]], g.someone(), g.governor(), g.someone(), g.someone()}
	for _, w := range triers[g.rng.IntN(2):] {
		a := w.Node.Rest(harness.Confirm(p.hold), "{}", w.Headers()...)
		g.did("%s says Yes to %s: %d %s", w.Name, p.about, a.Status, a.Text("status"))
		if a.Status == 403 || a.Status == 404 {
			continue
		}
		if a.Status != 200 {
			g.T.Fatalf("%s got %s", w.Name, a)
		}
		if !slices.ContainsFunc(slices.Concat(p.changes...), g.law.people[w.Name].contains) && !p.otherMaster {
			g.fail("the Yes of %s was taken for %s, which is outside their level", w.Name, p.about)
		}
		p.yeses = append(p.yeses, w.Name)
		if a.Text("status") != "confirmed" {
			continue
		}
		if lack := g.law.lacks(p.lawfulAct, p.yeses); lack != "" {
			g.fail("the %s %s ran on the Yes of %v, without %s", p.kind, p.about, p.yeses, lack)
		}
		p.enact()
		g.ran[p.kind]++
		g.close(p)
		return
	}
}

func (g *lawGame) close(p *pendingAct) {
	g.open = slices.DeleteFunc(g.open, func(other *pendingAct) bool { return other == p })
}

// cancelOldest clears the way, since some holds can never have all that they need.
func (g *lawGame) cancelOldest() {
	if len(g.open) > 0 {
		g.did("the owner cancels %s", g.open[0].about)
		g.Owner().Do("POST /v1/holds/"+g.open[0].hold+":cancel", nil)
		g.close(g.open[0])
	}
}

// pry has someone list all that they can, and try to read and stop what is not theirs.
func (g *lawGame) pry() {
	w := g.someone()
	level := g.law.people[w.Name]
	for _, list := range []string{"asks", "holds", "facts", "tree", "intentions", "bodies"} {
		shown := w.Do("GET /v1/"+list+"?page_size=1000", nil).Body
		for word, at := range g.secrets {
			if !level.contains(at) && strings.Contains(shown, word) {
				g.fail("%s, at %q, read %s of %q in the %s", w.Name, level, word, at, list)
			}
		}
	}
	for url, at := range g.ids {
		if level.contains(at) {
			continue
		}
		end := map[bool]string{true: ":cancel", false: ":stop"}[strings.HasPrefix(url, "/v1/holds")]
		for _, line := range []string{"GET " + url, "POST " + url + end} {
			if a := w.Node.Rest(line, "", w.Headers()...); a.Status != 404 {
				g.fail("%s, at %q, got %s from %s, which is of %q", w.Name, level, a, line, at)
			}
		}
	}
}

// audit checks that what the cell has done is just what the model allowed.
func (g *lawGame) audit() {
	g.AwaitPayments(len(g.paid))
	for _, word := range g.paid {
		if !slices.Contains(g.Calls("pay"), `{"to":"`+word+`"}`) {
			g.fail("the bank had %v, where %v were allowed", g.Calls("pay"), g.paid)
		}
	}
	for name, at := range g.law.seats {
		if b := g.Body(name); b.Scope != at.scope() || b.About != g.prompts[name] {
			g.fail("%s is %q at %s, and should be %q at %q", name, b.About, b.Scope, g.prompts[name], at)
		}
	}
}

func TestNoSequenceOfStepsGetsRoundTheLaw(t *testing.T) {
	t.Parallel()
	ran := map[string]int{}
	for seed := range uint64(*lawSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newLawGame(t, seed)
			moves := []func(){
				g.askToPay, g.askToPay, g.markToPay, g.markToPay, g.markToPay, g.applyManifest, g.applyManifest, g.enrolSomeone,
				g.sayYes, g.sayYes, g.sayYes, g.sayYes, g.sayYes, g.sayYes, g.cancelOldest, g.pry,
			}
			for range lawSteps {
				pick(g, moves)()
				g.audit()
			}
			for kind, n := range g.ran {
				ran[kind] += n
			}
		})
	}
	t.Logf("the acts that ran: %v", ran)
	if len(ran) < 4 {
		t.Errorf("only %v ran, so the test has not tried every kind of act", ran)
	}
}
