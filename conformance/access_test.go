package conformance

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// To add a door, give it a row in docs/access.md and, unless it is a GET with
// nothing in its path, an entry in knocks.

// A knock is a request that succeeds for any caller who is allowed through its door.
type knock struct {
	id   string // for the braces in the path
	body fields
	as   *caller // in place of the caller, if the call would spend them
}

// A visit is one caller at one door.
type visit struct {
	c       *testCell
	owner   *caller
	self    *caller // makes the caller's own things: the owner, for those who cannot
	name    string  // used by no other visit
	unknown string  // a hold of the caller's whose outcome is unknown
	twin    func() *caller
	scout   *outsider // whose lease is the caller Lease
}

func (v visit) hold() knock { return knock{id: v.self.held("open room " + v.name + " on floor ops")} }
func (v visit) ask() knock  { return knock{id: v.self.hold(v.hold().id).AskId} }
func (v visit) intention() knock {
	return knock{id: v.self.stand("echo, every hour, " + v.name).Id}
}
func (v visit) person() knock { return knock{id: v.owner.enrol(v.name, "").name} }

// work returns a knock about an ask that scout has just claimed.
func work(body fields) func(visit) knock {
	return func(v visit) knock {
		v.c.file("scout, " + v.name)
		task := v.scout.take()
		body["claim"] = task.Claim
		return knock{id: task.Ask.Id, body: body}
	}
}

func (v visit) endedWorld() knock {
	id := v.self.do("POST /v1/worlds", fields{"template": exampleWorld("race")}).text("id")
	v.self.do("GET /v1/worlds/"+id+"?wait=20s", nil)
	return knock{id: id}
}

func (v visit) turn() knock {
	person, _, _ := strings.Cut(v.self.name, "'")
	w := &cellwardv1.World{Id: v.self.do("POST /v1/worlds", fields{"template": exampleWorld("race"), "max_rounds": 1, "seats": fields{"alice": "person:" + person}}).text("id")}
	eventually(v.c.t, "a turn is due", func() bool { return len(v.c.worldNow(w).Turns) > 0 })
	return knock{id: w.Id, body: fields{"action": "sprint"}}
}

func (v visit) draft() knock {
	return knock{id: v.owner.draft("{name: "+v.name+"}", fields{"scope": "f:ops"}).Name}
}

// tested names an agent with a golden case and two versions, once its harness is free.
func (v visit) tested() knock {
	v.c.awaitRest()
	return knock{id: "tested"}
}

// awaitRest returns when the cell has done all that it will do unasked.
func (c *testCell) awaitRest() {
	eventually(c.t, "the cell is at rest", func() bool {
		tries := func(e *cellwardv1.Experiment) bool { return e.Status == "running" }
		plays := func(w *cellwardv1.World) bool {
			return w.Status == "running" && (len(w.Turns) == 0 || c.get(&cellwardv1.Ask{Id: w.Turns[0].AskId}).Status != "waiting")
		}
		return !slices.ContainsFunc(must(c.ListExperiments(c.t.Context(), &cellwardv1.ListExperimentsRequest{})).Experiments, tries) &&
			!slices.ContainsFunc(must(c.ListWorlds(c.t.Context(), &cellwardv1.ListWorldsRequest{})).Worlds, plays)
	})
}

func with(body fields) func(visit) knock { return func(visit) knock { return knock{body: body} } }
func peerTwo(visit) knock                { return knock{id: "two"} }

var knocks = map[string]func(visit) knock{
	"POST /v1/asks":           with(fields{"text": "echo, hello"}),
	"POST /v1/asks:read":      with(fields{"text": "echo, hello"}),
	"GET /v1/asks/{id}":       visit.ask,
	"POST /v1/asks/{id}:stop": visit.ask,

	"GET /v1/asks/{ask_id}/hops":    visit.ask,
	"POST /v1/bodies/{name}:refill": func(visit) knock { return knock{id: "thrifty"} },
	"POST /v1/bodies:join":          func(v visit) knock { return knock{body: v.scout.proof()} },
	"POST /v1/worlds":               with(fields{"template": exampleWorld("race")}),
	"GET /v1/worlds/{id}":           visit.endedWorld,
	"GET /v1/worlds/{id}/frames":    visit.endedWorld,
	"GET /v1/worlds/{id}/recording": visit.endedWorld,
	"POST /v1/worlds/{id}:play":     visit.turn,

	"POST /v1/drafts":                  func(v visit) knock { return knock{body: fields{"template": "{name: " + v.name + "}"}} },
	"GET /v1/drafts/{name}":            visit.draft,
	"POST /v1/drafts/{name}:discard":   visit.draft,
	"POST /v1/drafts/{name}:putToWork": visit.draft,
	"GET /v1/experiments/{id}": func(v visit) knock {
		return knock{id: v.owner.do("POST /v1/bodies/"+v.tested().id+":runHarness", nil).text("id")}
	},
	"POST /v1/bodies/{name}:runHarness":   visit.tested,
	"GET /v1/bodies/{name}/versions":      visit.tested,
	"POST /v1/bodies/{name}:promote":      func(visit) knock { return knock{id: "tested", body: fields{"scope": "u:one"}} },
	"POST /v1/bodies/{name}:return":       func(visit) knock { return knock{id: "tested", body: fields{"version": 1}} },
	"POST /v1/bodies/{name}:rest":         visit.tested,
	"POST /v1/bodies/{name}:decommission": visit.tested,
	"POST /v1/bodies/{name}:restore":      func(visit) knock { return knock{id: "napper"} },

	"POST /v1/work:take":            with(nil),
	"POST /v1/work/{ask_id}:renew":  work(fields{}),
	"POST /v1/work/{ask_id}:keep":   work(fields{"key": "first", "text": "kept"}),
	"POST /v1/work/{ask_id}:call":   work(fields{"key": "first", "tool": "now", "wait": "20s"}),
	"POST /v1/work/{ask_id}:finish": work(fields{"error": "no luck"}),

	"POST /v1/servers":                func(v visit) knock { return knock{body: fields{"name": v.name, "url": "http://" + freeAddr(v.c.t)}} },
	"POST /v1/servers/{name}:retire":  func(visit) knock { return knock{id: "bank"} },
	"POST /v1/servers/{name}:restore": func(visit) knock { return knock{id: "vault"} },
	"POST /v1/tools:class":            with(fields{"tool": "bank/pay", "class": "grave"}),
	"POST /v1/manifest:apply":         func(v visit) knock { return knock{body: fields{"manifest": "levels: [{scope: 'f:" + v.name + "'}]"}} },

	"GET /v1/holds/{id}":          visit.hold,
	"GET /v1/holds/{id}/impact":   visit.hold,
	"POST /v1/holds/{id}:confirm": visit.hold,
	"POST /v1/holds/{id}:cancel":  visit.hold,
	"POST /v1/holds/{id}:resolve": func(v visit) knock { return knock{id: v.unknown, body: fields{"outcome": "retry"}} },
	"POST /v1/allowances":         with(fields{"asks_per_root": 100}),
	"POST /v1/webhook":            with(fields{"url_env": "NO_SUCH_HOOK"}),

	"POST /v1/intentions":           func(v visit) knock { return knock{body: fields{"words": "echo, every hour, " + v.name}} },
	"GET /v1/intentions/{id}":       visit.intention,
	"POST /v1/intentions/{id}:rest": visit.intention,
	"POST /v1/intentions/{id}:restart": func(v visit) knock {
		k := v.intention()
		v.self.do("POST /v1/intentions/"+k.id+":rest", nil)
		return k
	},

	"POST /v1/watches": func(v visit) knock {
		return knock{body: fields{"name": v.name, "metric": "spend", "comparison": "above", "threshold": 5}}
	},
	"POST /v1/watches/{name}:remove": func(v visit) knock {
		v.owner.enact("watch spend above 5 as " + v.name)
		return knock{id: v.name}
	},
	"POST /v1/asks/{id}:thumb": func(v visit) knock {
		return knock{id: v.self.say("echo, hello", "replied", "").Id, body: fields{"thumb": "up"}}
	},
	"POST /v1/grading": with(fields{"on": false}),

	"POST /v1/markers":      with(fields{"kind": "observation"}),
	"GET /v1/markers/{id}":  func(v visit) knock { return knock{id: v.self.say("echo, hello", "replied", "").Marker} },
	"POST /v1/marker-kinds": func(v visit) knock { return knock{body: fields{"name": v.name}} },

	"POST /v1/levels":         func(v visit) knock { return knock{body: fields{"scope": "f:ops/r:" + v.name}} },
	"POST /v1/levels:tighten": with(fields{"scope": "f:ops"}),
	"POST /v1/levels:rule":    with(fields{"scope": "f:ops", "four_eyes": true}),

	"POST /v1/people":               func(v visit) knock { return knock{body: fields{"name": v.name}} },
	"POST /v1/people/{name}:master": visit.person,
	"POST /v1/people/{name}:revoke": visit.person,
	"POST /v1/people:leave":         with(nil),
	"POST /v1/people:reinstate":     with(fields{"all": true}),
	"POST /v1/device-keys":          with(nil),
	"POST /v1/tokens":               with(nil),
	"POST /v1/seats": func(v visit) knock {
		return knock{body: fields{"person": v.name, "code": v.owner.enrol(v.name, "").app.code()}}
	},
	"POST /v1/links":      with(nil),
	"POST /v1/seats:link": func(v visit) knock { return knock{body: fields{"code": v.owner.link()}} },
	"POST /v1/seats:owner": func(v visit) knock {
		return knock{body: fields{"proof": must(token.ProveSecret(v.c.secret, time.Now()))}}
	},
	"POST /v1/seats/{id}:revoke": func(v visit) knock {
		if v.twin != nil { // all that is a script's own is itself
			twin := v.twin()
			return knock{id: twin.seatID, as: twin}
		}
		return knock{id: v.self.script().seatID}
	},

	"GET /v1/facts/{seq}": func(v visit) knock { return knock{id: fmt.Sprint(v.c.facts("level.opened")[0].Seq)} },

	"POST /v1/peers": func(v visit) knock {
		return knock{body: fields{"name": v.name, "addresses": []string{freeAddr(v.c.t)}}}
	},
	"POST /v1/peers/{name}:accept": func(visit) knock { return knock{id: "two", body: fields{"did": did.NewKey().DID()}} },
	"POST /v1/peers/{name}:remove": peerTwo,
	"POST /v1/peers/{name}:cut":    peerTwo,
	"POST /v1/peers/{name}:heal":   peerTwo,
	"POST /v1/nodes:transfer":      with(nil),
	"POST /v1/nodes/{name}:remove": func(v visit) knock {
		nodes := v.c.status().Nodes
		return knock{id: nodes[len(nodes)-1].Name}
	},
}

// lastDoors are knocked on after the others and in this order, since they use up the cell.
var lastDoors = []string{"POST /v1/nodes:transfer", "POST /v1/nodes/{name}:remove", "POST /v1/people:leave"}

var braces = regexp.MustCompile(`{\w+}`)

func knockFor(t testing.TB, door string, v visit) (line string, k knock) {
	t.Helper()
	if prepare := knocks[door]; prepare != nil {
		k = prepare(v)
	} else if !strings.HasPrefix(door, "GET ") || braces.MatchString(door) {
		t.Fatalf("%s needs an entry in knocks", door)
	}
	return braces.ReplaceAllLiteralString(door, k.id), k
}

// accessTable returns the callers that docs/access.md names, and each door's row.
func accessTable(t testing.TB) (callers []string, rows [][]string) {
	_, table, _ := strings.Cut(string(must(os.ReadFile("../docs/access.md"))), "\n| Door |")
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines("Door |" + table) {
		row := strings.Split(strings.Trim(line, "| \n"), "|")
		for i := range row {
			row[i] = strings.Trim(row[i], "` ")
		}
		rows = append(rows, row)
	}
	callers, rows = rows[0][1:], rows[2:]
	for _, m := range everyMethod() {
		if verb, path := route(m); !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == verb+" "+path }) {
			t.Errorf("docs/access.md has no row for %s %s", verb, path)
		}
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return slices.Index(lastDoors, a[0]) - slices.Index(lastDoors, b[0]) })
	return callers, rows
}

// A house is a restored cell with a floor, a crew, a peer that is not running, and every kind of caller.
type house struct {
	*testCell
	spare   []*testNode
	callers map[string]*caller
	visits  map[string]visit
	scout   *outsider
}

func newHouse(t testing.TB) *house {
	crew := layCrew(t, "one", 4, obey, "")
	crew.startWith(strings.Replace(crewManifest, "crew:", "  - {name: vault, url: BANK}\ncrew:\n  - {name: thrifty, usd_per_day: 1}", 1))
	c := crew.testCell
	c.knows(layCell(t, "two", 1))
	h := &house{testCell: c, spare: c.nodes[1:], visits: make(map[string]visit)}
	c.nodes, c.nodes[0].cfg.Join = c.nodes[:1], []string{c.nodes[0].cfg.Cluster}
	owner := c.found().enrolledOwner()
	owner.enact("open floor ops")
	for _, prompt := range []string{"One.", "Two."} {
		agents := "crew: [{name: napper}, {name: tested, scope: 'f:ops', prompt: " + prompt + ", cases: [{ask: hello, contains: [done]}]}]"
		c.agree(must(c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: agents})).Hold, nil)
	}
	owner.enact("rest napper")
	owner.yes(owner.do("POST /v1/servers/vault:retire", nil).text("id"), "", "confirmed")
	h.callers = map[string]*caller{"Owner": owner, "Master": owner.master("mia"), "Person": owner.enrol("pat", "").login(), "Floor": owner.enrol("flo", "f:ops").login()}
	for name, w := range h.callers {
		h.visits[name] = visit{self: w, unknown: w.held("open room " + w.name + " on floor ops")}
	}
	spare := owner.held("open floor spare")
	owner.enrol("sue", "") // who stays suspended
	c.restore(c.backup())
	c.owner().reinstate("mia", "pat", "flo")
	for _, w := range h.callers {
		w.login()
	}
	for name, grants := range map[string][]string{"Script": nil, "Governing script": {"retrieve", "write", "govern"}} {
		h.callers[name] = owner.script(grants...)
		h.visits[name] = visit{self: h.callers[name], unknown: spare, twin: func() *caller { return owner.script(grants...) }}
	}
	h.scout = c.outsider("scout", "now").admitted()
	revoked := must(c.Login(t.Context(), c.secret))
	owner.do("POST /v1/seats/"+revoked.Id+":revoke", nil)
	for name, seat := range map[string]string{"Revoked": revoked.Token, "Lease": h.scout.seat, "No one": ""} {
		h.callers[name], h.visits[name] = &caller{node: owner.node, name: name, seat: seat}, visit{self: owner, unknown: spare}
	}
	return h
}

func (h *house) visit(caller, name string) visit {
	v := h.visits[caller]
	v.c, v.owner, v.name, v.scout = h.testCell, h.callers["Owner"], name, h.scout
	return v
}

// grow adds nodes, so that there is one to lead or be removed.
func (h *house) grow() {
	for _, n := range h.spare {
		h.nodes = append(h.nodes, n)
		n.open()
	}
	h.awaitReady()
	eventually(h.t, "every node votes", func() bool {
		return strings.Count(h.owner().do("GET /v1/cell", nil).body, `"voter":true`) == len(h.nodes)
	})
}

func TestEveryDoorGivesEveryCallerWhatTheDocsSay(t *testing.T) {
	t.Parallel()
	callers, rows := accessTable(t)
	h := newHouse(t)
	if len(callers) != len(h.callers) {
		t.Fatalf("the table has %v", callers)
	}
	for i, row := range rows {
		if row[0] == lastDoors[0] {
			h.grow()
		}
		for j, name := range callers {
			line, k := knockFor(t, row[0], h.visit(name, fmt.Sprintf("v%d-%d", i, j)))
			if k.as == nil {
				k.as = h.callers[name]
			}
			want, n := must(strconv.Atoi(row[1+j])), k.as.node
			if line == "GET /v1/feed" && want == 200 {
				n.feed(k.as.headers()...)
			} else if a := n.rest(line, jsonOf(k.body), k.as.headers()...); a.status != want {
				t.Errorf("%s as %s: got %.200s, and the table says %d", row[0], name, a, want)
			} else if words := map[int]string{401: "not seated", 403: "not confirmed"}[want]; words != "" && a.text("error") != words {
				t.Errorf("%s as %s: got %s", row[0], name, a)
			}
		}
	}
}

func TestEveryPostTakesEffectOnceForItsKey(t *testing.T) {
	t.Parallel()
	givesASecret := []string{"POST /v1/seats", "POST /v1/seats:owner", "POST /v1/seats:link", "POST /v1/links", "POST /v1/tokens", "POST /v1/people"}
	// A join's key is its challenge, and a renewal has nothing to double.
	keepsNoKey := []string{"POST /v1/asks:read", "POST /v1/bodies:join", "POST /v1/work/{ask_id}:renew"}
	_, rows := accessTable(t)
	h := newHouse(t)
	reader := h.callers["Master"].script("retrieve")
	for i, row := range rows {
		door := row[0]
		if !strings.HasPrefix(door, "POST ") || slices.Contains(keepsNoKey, door) || slices.Contains(lastDoors, door) {
			continue
		}
		line, k := knockFor(t, door, h.visit("Master", fmt.Sprint("v", i)))
		if row[len(row)-1] == "401" {
			reader.barred(line, k.body)
		}
		who, otherLine, other := h.callers["Master"], "POST /v1/markers", fields{"kind": "improvement"}
		if strings.HasPrefix(door, "POST /v1/work") {
			who, otherLine, other = h.scout.caller, "POST /v1/work:take", fields{"wait": "0.001s"}
		}
		if door == "POST /v1/work:take" {
			h.file("scout, look")
			k.body = fields{"wait": "20s"}
		}
		key := []string{"Idempotency-Key", door}
		first := who.expect(200, "", line, k.body, key...)
		h.awaitRest()
		eventually(t, "every ask has been heard", func() bool { return len(h.asks("waiting")) == 0 })
		facts := len(h.facts(""))
		if slices.Contains(givesASecret, door) {
			who.expect(409, "before", line, k.body, key...)
		} else if again := who.expect(200, "", line, k.body, key...); again.text("id")+again.text("hold_id") != first.text("id")+first.text("hold_id") {
			t.Errorf("%s gave %s, and then %s", door, first, again)
		}
		if row[len(row)-1] == "401" {
			who.expect(409, "another request", otherLine, other, key...)
		}
		if added := h.facts("")[facts:]; len(added) > 0 {
			t.Errorf("repeating %s added %v", door, added)
		}
	}
}
