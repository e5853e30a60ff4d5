package doors

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// The table of access in docs/reference.md is made from the .proto files, and these tests hold the cell to it.
// A new door needs an entry in doorCalls, unless it is a GET with nothing in its path.

// A doorCall is a request that succeeds for any caller who is allowed through its door.
type doorCall struct {
	id   string // for the braces in the path
	body harness.Fields
	as   *harness.Caller // in place of the caller, if the call would spend them
}

// A visit is one caller at one door.
type visit struct {
	c        *harness.Cell
	owner    *harness.Caller
	self     *harness.Caller // makes the caller's own things: the owner, for those who cannot
	name     string          // used by no other visit
	unknown  string          // a hold of the caller's whose outcome is unknown
	twin     func() *harness.Caller
	scout    *harness.OutsideBody // whose lease is the caller Lease
	inPerson bool
	issuer   string
	provider *scripted.Provider
}

func (v visit) hold() doorCall {
	return doorCall{id: v.self.Held("open room " + v.name + " on floor ops")}
}

func (v visit) ask() doorCall { return doorCall{id: v.self.Hold(v.hold().id).AskId} }

func (v visit) intention() doorCall {
	return doorCall{id: v.self.Stand("echo, every hour, " + v.name).Id}
}

func (v visit) person() doorCall { return doorCall{id: v.owner.Enrol(v.name, "").Name} }

// work returns a call about an ask that scout has just claimed.
func work(body harness.Fields) func(visit) doorCall {
	return func(v visit) doorCall {
		v.c.File("scout, " + v.name)
		task := v.scout.Take()
		body["claim"] = task.Claim
		return doorCall{id: task.Ask.Id, body: body}
	}
}

func (v visit) endedWorld() doorCall {
	id := v.self.Do("POST /v1/worlds", harness.Fields{"template": harness.ExampleWorld("race")}).Text("id")
	v.self.Do("GET /v1/worlds/"+id+"?wait=20s", nil)
	return doorCall{id: id}
}

func (v visit) turn() doorCall {
	person, _, _ := strings.Cut(v.self.Name, "'")
	w := &cellwardv1.World{
		Id: v.self.Do("POST /v1/worlds", harness.Fields{
			"template": harness.ExampleWorld("race"), "max_rounds": 1,
			"seats": harness.Fields{"alice": "person:" + person},
		}).Text("id"),
	}
	harness.Eventually(v.c.T, "a turn is due", func() bool { return len(v.c.WorldNow(w).Turns) > 0 })
	return doorCall{id: w.Id, body: harness.Fields{"action": "sprint"}}
}

func (v visit) draft() doorCall {
	return doorCall{id: v.owner.Draft("{name: "+v.name+"}", harness.Fields{"scope": "f:ops"}).Name}
}

// tested names an agent with a golden case and two versions, once its harness is free.
func (v visit) tested() doorCall {
	awaitRest(v.c)
	return doorCall{id: "tested"}
}

// awaitRest returns when the cell has done all that it will do unasked.
func awaitRest(c *harness.Cell) {
	harness.Eventually(c.T, "the cell is at rest", func() bool {
		tries := func(e *cellwardv1.Experiment) bool { return e.Status == "running" }
		plays := func(w *cellwardv1.World) bool {
			return w.Status == "running" && (len(w.Turns) == 0 ||
				c.Get(&cellwardv1.Ask{Id: w.Turns[0].AskId}).Status != "waiting")
		}
		return !slices.ContainsFunc(
			harness.Must(c.ListExperiments(c.T.Context(), &cellwardv1.ListExperimentsRequest{})).Experiments, tries) &&
			!slices.ContainsFunc(harness.Must(c.ListWorlds(c.T.Context(), &cellwardv1.ListWorldsRequest{})).Worlds,
				plays)
	})
}

func with(body harness.Fields) func(visit) doorCall {
	return func(visit) doorCall { return doorCall{body: body} }
}

func peerTwo(visit) doorCall { return doorCall{id: "two"} }

func (v visit) consent() doorCall { return doorCall{body: v.owner.Node.BeginOAuth("desk").Request()} }

// keyed returns a new person with a passkey, in place of a caller who is a person.
func (v visit) keyed() (person, as *harness.Caller) {
	person = v.owner.Invited(v.name)
	if v.inPerson {
		return person, person
	}
	return person, nil
}

func (v visit) newKey() doorCall {
	person, as := v.keyed()
	body, _ := person.NewKey()
	body["passkey"] = person.Proof()
	return doorCall{body: body, as: as}
}

func (v visit) arrival() harness.Fields {
	v.provider.Put(v.name, v.name, "staff")
	return v.owner.Node.VisitProvider(v.name)
}

var askEcho = harness.Fields{"tool": "ask", "arguments": `{"text":"echo, hello"}`}

var doorCalls = map[string]func(visit) doorCall{
	"POST /v1/asks":           with(harness.Fields{"text": "echo, hello"}),
	"POST /v1/asks:read":      with(harness.Fields{"text": "echo, hello"}),
	"GET /v1/asks/{id}":       visit.ask,
	"POST /v1/asks/{id}:stop": visit.ask,

	"GET /v1/asks/{ask_id}/hops":    visit.ask,
	"POST /v1/bodies/{name}:refill": func(visit) doorCall { return doorCall{id: "thrifty"} },
	"POST /v1/bodies:join":          func(v visit) doorCall { return doorCall{body: v.scout.Proof()} },
	"POST /v1/worlds":               with(harness.Fields{"template": harness.ExampleWorld("race")}),
	"GET /v1/worlds/{id}":           visit.endedWorld,
	"GET /v1/worlds/{id}/frames":    visit.endedWorld,
	"GET /v1/worlds/{id}/recording": visit.endedWorld,
	"POST /v1/worlds/{id}:play":     visit.turn,

	"POST /v1/drafts": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"template": "{name: " + v.name + "}"}}
	},
	"GET /v1/drafts/{name}":            visit.draft,
	"POST /v1/drafts/{name}:discard":   visit.draft,
	"POST /v1/drafts/{name}:putToWork": visit.draft,
	"GET /v1/experiments/{id}": func(v visit) doorCall {
		return doorCall{id: v.owner.Do("POST /v1/bodies/"+v.tested().id+":runHarness", nil).Text("id")}
	},
	"POST /v1/bodies/{name}:runHarness": visit.tested,
	"GET /v1/bodies/{name}/versions":    visit.tested,
	"POST /v1/bodies/{name}:promote": func(visit) doorCall {
		return doorCall{id: "tested", body: harness.Fields{"scope": "u:one"}}
	},
	"POST /v1/bodies/{name}:return": func(visit) doorCall {
		return doorCall{id: "tested", body: harness.Fields{"version": 1}}
	},
	"POST /v1/bodies/{name}:rest":         visit.tested,
	"POST /v1/bodies/{name}:decommission": visit.tested,
	"POST /v1/bodies/{name}:restore":      func(visit) doorCall { return doorCall{id: "napper"} },

	"POST /v1/work:take":            with(nil),
	"POST /v1/work/{ask_id}:renew":  work(harness.Fields{}),
	"POST /v1/work/{ask_id}:keep":   work(harness.Fields{"key": "first", "text": "kept"}),
	"POST /v1/work/{ask_id}:call":   work(harness.Fields{"key": "first", "tool": "now", "wait": "20s"}),
	"POST /v1/work/{ask_id}:finish": work(harness.Fields{"error": "no luck"}),

	"POST /v1/servers": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"name": v.name, "url": "http://" + harness.FreeAddr(v.c.T)}}
	},
	"POST /v1/servers/{name}:change": func(visit) doorCall {
		return doorCall{id: "bank", body: harness.Fields{"set": harness.Fields{"timeout": "5m"}}}
	},
	"POST /v1/servers/{name}:login": func(visit) doorCall { return doorCall{id: "guarded", body: harness.BackToLoopback} },
	"POST /v1/servers:finish-login": func(v visit) doorCall {
		return doorCall{body: v.c.Owner().VisitIssuer("guarded")}
	},
	"POST /v1/minds": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"name": v.name, "url": "http://" + harness.FreeAddr(v.c.T), "model": "m"}}
	},
	"POST /v1/minds/{name}:remove":    func(visit) doorCall { return doorCall{id: "spare"} },
	"POST /v1/minds/{name}:check":     func(visit) doorCall { return doorCall{id: "local"} },
	"POST /v1/servers/{name}:retire":  func(visit) doorCall { return doorCall{id: "bank"} },
	"POST /v1/servers/{name}:restore": func(visit) doorCall { return doorCall{id: "vault"} },
	"POST /v1/tools:class":            with(harness.Fields{"tool": "bank/pay", "class": "grave"}),
	"POST /v1/manifest:apply": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"manifest": "levels: [{scope: 'f:" + v.name + "'}]"}}
	},

	"GET /v1/holds/{id}":          visit.hold,
	"GET /v1/holds/{id}/impact":   visit.hold,
	"GET /v1/holds/{id}/call":     visit.hold,
	"POST /v1/holds/{id}:confirm": visit.hold,
	"POST /v1/holds/{id}:cancel":  visit.hold,
	"POST /v1/holds/{id}:resolve": func(v visit) doorCall {
		return doorCall{id: v.unknown, body: harness.Fields{"outcome": "retry"}}
	},
	"POST /v1/holds:confirm": func(v visit) doorCall {
		h := v.c.Owner().Hold(v.hold().id)
		return doorCall{body: harness.Fields{"holds": []harness.Fields{{"id": h.Id, "digest": h.Digest}}}}
	},
	"POST /v1/policies": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"name": v.name, "tools": []string{"bank/pay"}}}
	},
	"POST /v1/policies:test":          with(harness.Fields{"tool": "bank/balance"}),
	"POST /v1/policies/{name}:remove": func(visit) doorCall { return doorCall{id: "idle"} },
	"POST /v1/toolsets": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"name": v.name, "tools": []string{"ask"}}}
	},
	"POST /v1/toolsets/{name}:remove": func(visit) doorCall { return doorCall{id: "desk"} },
	"GET /v1/toolsets/{name}":         func(visit) doorCall { return doorCall{id: "desk"} },
	"GET /v1/toolsets/{name}/tools":   func(visit) doorCall { return doorCall{id: "desk"} },
	"POST /v1/toolsets/{name}:call":   func(visit) doorCall { return doorCall{id: "desk", body: askEcho} },
	"POST /v1/toolsets/{name}:await": func(v visit) doorCall {
		id := v.self.Do("POST /v1/toolsets/desk:call", askEcho).Text("ask_id")
		return doorCall{id: "desk", body: harness.Fields{"id": id}}
	},
	"POST /v1/clients":       with(harness.Fields{"redirect_uris": []string{harness.Callback}}),
	"POST /v1/consents:read": visit.consent,
	"POST /v1/consents":      visit.consent,
	"POST /v1/consents:redeem": func(v visit) doorCall {
		flow := v.owner.Node.BeginOAuth("desk")
		code := flow.Consent(v.owner, "")
		return doorCall{body: harness.Fields{"client_id": flow.ClientID, "code": code, "code_verifier": flow.Verifier}}
	},
	"POST /v1/consents:end": with(harness.Fields{"token": "none"}),
	"POST /v1/notifiers": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"name": v.name, "kind": "slack", "url_env": "NO_SUCH_HOOK"}}
	},
	"POST /v1/notifiers/{name}:remove": func(visit) doorCall { return doorCall{id: "idle"} },

	"POST /v1/allowances": with(harness.Fields{"asks_per_root": 100}),
	"POST /v1/webhook":    with(harness.Fields{"url_env": "NO_SUCH_HOOK"}),

	"POST /v1/intentions": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"words": "echo, every hour, " + v.name}}
	},
	"GET /v1/intentions/{id}":       visit.intention,
	"POST /v1/intentions/{id}:rest": visit.intention,
	"POST /v1/intentions/{id}:restart": func(v visit) doorCall {
		k := v.intention()
		v.self.Do("POST /v1/intentions/"+k.id+":rest", nil)
		return k
	},

	"POST /v1/watches": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"name": v.name, "metric": "spend", "comparison": "above", "threshold": 5}}
	},
	"POST /v1/watches/{name}:remove": func(v visit) doorCall {
		v.owner.Enact("watch spend above 5 as " + v.name)
		return doorCall{id: v.name}
	},
	"POST /v1/asks/{id}:thumb": func(v visit) doorCall {
		return doorCall{id: v.self.Say("echo, hello", "replied", "").Id, body: harness.Fields{"thumb": "up"}}
	},
	"POST /v1/grading": with(harness.Fields{"on": false}),

	"POST /v1/markers": with(harness.Fields{"kind": "observation"}),
	"GET /v1/markers/{id}": func(v visit) doorCall {
		return doorCall{id: v.self.Say("echo, hello", "replied", "").Marker}
	},
	"POST /v1/marker-kinds": func(v visit) doorCall { return doorCall{body: harness.Fields{"name": v.name}} },

	"POST /v1/levels": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"scope": "f:ops/r:" + v.name}}
	},
	"POST /v1/levels:tighten": with(harness.Fields{"scope": "f:ops"}),
	"POST /v1/levels:rule":    with(harness.Fields{"scope": "f:ops", "four_eyes": true}),

	"POST /v1/people":               func(v visit) doorCall { return doorCall{body: harness.Fields{"name": v.name}} },
	"POST /v1/people/{name}:master": visit.person,
	"POST /v1/people/{name}:revoke": visit.person,
	"POST /v1/people:leave":         with(nil),
	"POST /v1/people:reinstate":     with(harness.Fields{"all": true}),
	"POST /v1/device-keys":          with(nil),
	"POST /v1/tokens":               with(nil),
	"POST /v1/seats": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"person": v.name, "code": v.owner.Enrol(v.name, "").App.Code()}}
	},
	"POST /v1/invitations": func(v visit) doorCall { return doorCall{body: harness.Fields{"name": v.name}} },
	"POST /v1/invitations:read": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"invitation": v.owner.Invite(v.name)}}
	},
	"POST /v1/invitations:accept": func(v visit) doorCall {
		return doorCall{body: v.owner.Node.Acceptance(v.owner.Invite(v.name), v.owner.Node.NewPasskey())}
	},
	"POST /v1/passkeys:challenge": with(nil),
	"POST /v1/passkeys:begin":     with(nil),
	"POST /v1/passkeys":           visit.newKey,
	"POST /v1/passkeys/{id}:remove": func(v visit) doorCall {
		k := v.newKey()
		if k.as == nil {
			return doorCall{id: "none"}
		}
		return doorCall{id: k.as.Do("POST /v1/passkeys", k.body).Text("id"), as: k.as}
	},
	"POST /v1/seats:passkey": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"passkey": v.owner.Invited(v.name).Proof()}}
	},
	"POST /v1/holds:challenge": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"holds": v.owner.Seen(v.hold().id)}}
	},
	"POST /v1/sign-in": func(v visit) doorCall {
		groups := []harness.Fields{{"name": v.name, "scope": "universe"}}
		return doorCall{body: harness.Fields{"issuer": v.issuer, "client_id": v.name, "groups": groups}}
	},
	"POST /v1/sign-in:remove": with(nil),
	"POST /v1/sign-in:begin": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"redirect_uri": v.owner.Node.Origin() + "/"}}
	},
	"POST /v1/seats:provider": func(v visit) doorCall { return doorCall{body: v.arrival()} },
	"POST /v1/sign-in:join": func(v visit) doorCall {
		_, as := v.keyed()
		return doorCall{body: harness.Fields{"sign_in": v.arrival()}, as: as}
	},
	"POST /v1/links":      with(nil),
	"POST /v1/seats:link": func(v visit) doorCall { return doorCall{body: harness.Fields{"code": v.owner.Link()}} },
	"POST /v1/seats:owner": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"proof": harness.Must(token.ProveSecret(v.c.Secret, time.Now()))}}
	},
	"POST /v1/seats/{id}:revoke": func(v visit) doorCall {
		if v.twin != nil { // all that is a script's own is itself
			twin := v.twin()
			return doorCall{id: twin.SeatID, as: twin}
		}
		return doorCall{id: v.self.Script().SeatID}
	},

	"GET /v1/facts/{seq}": func(v visit) doorCall { return doorCall{id: fmt.Sprint(v.c.Facts("level.opened")[0].Seq)} },

	"POST /v1/peers": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"name": v.name, "addresses": []string{harness.FreeAddr(v.c.T)}}}
	},
	"POST /v1/peers/{name}:accept": func(visit) doorCall {
		return doorCall{id: "two", body: harness.Fields{"did": did.NewKey().DID()}}
	},
	"POST /v1/peers/{name}:remove": peerTwo,
	"POST /v1/peers/{name}:drill": func(v visit) doorCall {
		v.c.Heal("two")
		return peerTwo(v)
	},
	"GET /v1/peers/{name}/paths": peerTwo,
	"POST /v1/peers/{name}:cut":  peerTwo,
	"POST /v1/peers/{name}:heal": peerTwo,
	"POST /v1/erasures":          with(harness.Fields{"words": "12 Elm Street"}),
	"POST /v1/levels:retain":     with(harness.Fields{"scope": "f:ops", "words": "3600s"}),
	"POST /v1/key:rotate":        with(nil),
	"POST /v1/secret:rotate": func(visit) doorCall {
		next := did.NewSecret()
		return doorCall{body: harness.Fields{"fingerprint": next.Fingerprint(), "recipient": next.Recipient()}}
	},
	"POST /v1/secret:deliver": func(v visit) doorCall {
		return doorCall{body: harness.Fields{"secret": string(v.c.Secret.Text())}}
	},
	"POST /v1/nodes:transfer": with(nil),
	"POST /v1/nodes/{name}:remove": func(v visit) doorCall {
		nodes := v.c.Status().Nodes
		return doorCall{id: nodes[len(nodes)-1].Name}
	},
}

// lastDoors are called after the others and in this order, since they use up the cell.
var lastDoors = []string{"POST /v1/nodes:transfer", "POST /v1/nodes/{name}:remove", "POST /v1/people:leave"}

var braces = regexp.MustCompile(`{\w+}`)

func doorCallFor(t testing.TB, door string, v visit) (line string, k doorCall) {
	t.Helper()
	if prepare := doorCalls[door]; prepare != nil {
		k = prepare(v)
	} else if !strings.HasPrefix(door, "GET ") || braces.MatchString(door) {
		t.Fatalf("%s needs an entry in doorCalls", door)
	}
	return braces.ReplaceAllLiteralString(door, k.id), k
}

// referenceTable returns the head and the rows of the table under a heading of the reference.
func referenceTable(heading string) (head []string, rows [][]string) {
	_, table, _ := strings.Cut(string(harness.Must(os.ReadFile("../../docs/reference.md"))), "\n## "+heading+"\n")
	_, table, _ = strings.Cut(table, "\n| ")
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines("| " + table) {
		cells := strings.Split(strings.ReplaceAll(line, "`", ""), "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		rows = append(rows, cells[1:len(cells)-1])
	}
	return rows[0], rows[2:]
}

// accessTable returns the callers that the table of access names, and each door with the status that each gets.
func accessTable(t testing.TB) (callers []string, rows [][]string) {
	head, accesses := referenceTable("Access")
	callers = head[1:]
	statuses := make(map[string][]string)
	for _, row := range accesses {
		statuses[row[0]] = row[1:]
	}
	_, groups := referenceTable("Doors")
	for _, group := range groups {
		for door := range strings.SplitSeq(group[2], ", ") {
			rows = append(rows, slices.Concat([]string{door}, statuses[group[1]]))
		}
	}
	for _, m := range harness.EveryMethod() {
		if verb, path := harness.Route(m); !slices.ContainsFunc(rows, func(row []string) bool {
			return row[0] == verb+" "+path
		}) {
			t.Errorf("docs/reference.md has no row for %s %s", verb, path)
		}
	}
	slices.SortFunc(rows, func(a, b []string) int {
		verbA, pathA, _ := strings.Cut(a[0], " ")
		verbB, pathB, _ := strings.Cut(b[0], " ")
		return cmp.Or(slices.Index(lastDoors, a[0])-slices.Index(lastDoors, b[0]),
			cmp.Compare(pathA, pathB), cmp.Compare(verbA, verbB))
	})
	return callers, rows
}

// An accessCell is a restored cell with a floor, a crew, a peer that is not running, and every kind of caller.
type accessCell struct {
	*harness.Cell
	spare    []*harness.Node
	callers  map[string]*harness.Caller
	visits   map[string]visit
	scout    *harness.OutsideBody
	issuer   string
	provider *scripted.Provider
}

func newAccessCell(t testing.TB) *accessCell {
	agents := harness.PlanAgentCell(t, "one", 4, harness.Obey, "")
	_, issuerURL, guardedURL := harness.ServeGuarded(t, agents.Bank)
	provider, providerURL := harness.ServeProvider(t)
	agents.StartWith(strings.NewReplacer(
		"minds:", "sign_in: {issuer: '"+providerURL+"', client_id: cell, recheck: 15m, "+
			"groups: [{name: staff, scope: universe}]}\n"+
			"policies: [{name: idle, tools: [bank/pay], when: 'false'}]\n"+
			"toolsets: [{name: desk, tools: [ask]}]\n"+
			"notifiers: [{name: idle, kind: slack, url_env: NO_SUCH_HOOK, policies: [idle]}]\nminds:",
		"mcp_servers:", "  - {name: spare, url: MODEL, model: scripted}\nmcp_servers:",
		"crew:", "  - {name: guarded, url: '"+guardedURL+"', oauth: {issuer: '"+issuerURL+"'}}\n"+
			"  - {name: vault, url: BANK}\ncrew:\n  - {name: thrifty, usd_per_day: 1}",
	).Replace(harness.AgentManifest))
	c := agents.Cell
	c.Knows(harness.PlanCell(t, "two", 1))
	h := &accessCell{Cell: c, spare: c.Nodes[1:], visits: make(map[string]visit), issuer: providerURL, provider: provider}
	c.Nodes, c.Nodes[0].Config.Join = c.Nodes[:1], []string{c.Nodes[0].Config.Cluster}
	owner := c.Found().EnrolledOwner()
	owner.Do("POST /v1/servers:finish-login", owner.VisitIssuer("guarded"))
	owner.Enact("open floor ops")
	for _, prompt := range []string{"One.", "Two."} {
		agents := "crew: [{name: napper}, {name: tested, scope: 'f:ops', prompt: " + prompt +
			", cases: [{ask: hello, contains: [done]}]}]"
		c.Agree(harness.Must(c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: agents})).Hold,
			nil)
	}
	owner.Enact("rest napper")
	owner.Yes(owner.Do("POST /v1/servers/vault:retire", nil).Text("id"), "", "confirmed")
	h.callers = map[string]*harness.Caller{
		"Owner": owner, "Master": owner.Master("mia"), "Person": owner.Enrol("pat", "").Login(),
		"Floor": owner.Enrol("flo", "f:ops").Login(),
	}
	for name, w := range h.callers {
		h.visits[name] = visit{self: w, inPerson: true, unknown: w.Held("open room " + w.Name + " on floor ops")}
	}
	spare := owner.Held("open floor spare")
	owner.Enrol("sue", "") // who stays suspended
	c.Restore(c.TakeBackup())
	c.Owner().Reinstate("mia", "pat", "flo")
	for _, w := range h.callers {
		w.Login()
	}
	for name, grants := range map[string][]string{"Script": nil, "Governing script": {"retrieve", "write", "govern"}} {
		h.callers[name] = owner.Script(grants...)
		h.visits[name] = visit{
			self: h.callers[name], unknown: spare, twin: func() *harness.Caller { return owner.Script(grants...) },
		}
	}
	h.scout = c.OutsideBody("scout", "now").Admitted()
	revoked := harness.Must(c.Login(t.Context(), c.Secret))
	owner.Do("POST /v1/seats/"+revoked.Id+":revoke", nil)
	for name, seat := range map[string]string{"Revoked": revoked.Token, "Lease": h.scout.Seat, "No one": ""} {
		h.callers[name], h.visits[name] = &harness.Caller{Node: owner.Node, Name: name, Seat: seat},
			visit{self: owner, unknown: spare}
	}
	return h
}

func (h *accessCell) visit(caller, name string) visit {
	v := h.visits[caller]
	v.c, v.owner, v.name, v.scout = h.Cell, h.callers["Owner"], name, h.scout
	v.issuer, v.provider = h.issuer, h.provider
	return v
}

// grow adds nodes, so that there is one to lead or be removed.
func (h *accessCell) grow() {
	for _, n := range h.spare {
		h.Nodes = append(h.Nodes, n)
		n.Open()
	}
	h.AwaitReady()
	harness.Eventually(h.T, "every node votes", func() bool {
		return strings.Count(h.Owner().Do("GET /v1/cell", nil).Body, `"voter":true`) == len(h.Nodes)
	})
}

func TestEveryDoorGivesEveryCallerWhatTheDocsSay(t *testing.T) {
	t.Parallel()
	callers, rows := accessTable(t)
	h := newAccessCell(t)
	if len(callers) != len(h.callers) {
		t.Fatalf("the table has %v", callers)
	}
	for i, row := range rows {
		if row[0] == lastDoors[0] {
			h.grow()
		}
		for j, name := range callers {
			line, k := doorCallFor(t, row[0], h.visit(name, fmt.Sprintf("v%d-%d", i, j)))
			if k.as == nil {
				k.as = h.callers[name]
			}
			want, n := harness.Must(strconv.Atoi(row[1+j])), k.as.Node
			if line == "GET /v1/feed" && want == 200 {
				n.Feed(k.as.Headers()...)
			} else if a := n.Rest(line, harness.JSONOf(k.body), k.as.Headers()...); a.Status != want {
				t.Errorf("%s as %s: got %.200s, and the table says %d", row[0], name, a, want)
			} else if words := map[int]string{401: "not seated", 403: "not confirmed"}[want]; words != "" &&
				a.Text("error") != words {
				t.Errorf("%s as %s: got %s", row[0], name, a)
			}
		}
	}
}

func TestEveryPostTakesEffectOnceForItsKey(t *testing.T) {
	t.Parallel()
	givesASecret := []string{
		"POST /v1/seats", "POST /v1/seats:owner", "POST /v1/seats:link", "POST /v1/links", "POST /v1/tokens",
		"POST /v1/people", "POST /v1/consents", "POST /v1/consents:redeem",
		"POST /v1/invitations", "POST /v1/invitations:accept", "POST /v1/seats:passkey",
	}
	// A join's key is its challenge, and a login's its state. A renewal has nothing to double, and a check is a new look.
	keepsNoKey := []string{
		"POST /v1/asks:read", "POST /v1/bodies:join", "POST /v1/work/{ask_id}:renew", "POST /v1/minds/{name}:check",
		"POST /v1/servers/{name}:login", "POST /v1/servers:finish-login", "POST /v1/policies:test",
		"POST /v1/clients", "POST /v1/consents:read", "POST /v1/consents:end", "POST /v1/toolsets/{name}:await",
		"POST /v1/secret:deliver",
		// These change nothing, or have a ticket for their key.
		"POST /v1/invitations:read", "POST /v1/passkeys:challenge", "POST /v1/passkeys:begin", "POST /v1/holds:challenge",
		"POST /v1/sign-in:begin", "POST /v1/seats:provider", "POST /v1/sign-in:join",
	}
	_, rows := accessTable(t)
	h := newAccessCell(t)
	reader := h.callers["Master"].Script("retrieve")
	for i, row := range rows {
		door := row[0]
		if !strings.HasPrefix(door, "POST ") || slices.Contains(keepsNoKey, door) || slices.Contains(lastDoors, door) {
			continue
		}
		line, k := doorCallFor(t, door, h.visit("Master", fmt.Sprint("v", i)))
		if row[len(row)-1] == "401" {
			reader.Barred(line, k.body)
		}
		who, otherLine, other := h.callers["Master"], "POST /v1/markers", harness.Fields{"kind": "improvement"}
		if strings.HasPrefix(door, "POST /v1/work") {
			who, otherLine, other = h.scout.Caller, "POST /v1/work:take", harness.Fields{"wait": "0.001s"}
		}
		if door == "POST /v1/secret:rotate" {
			who = h.callers["Owner"]
		}
		who = cmp.Or(k.as, who)
		if door == "POST /v1/work:take" {
			h.File("scout, look")
			k.body = harness.Fields{"wait": "20s"}
		}
		key := []string{"Idempotency-Key", door}
		first := who.Expect(200, "", line, k.body, key...)
		awaitRest(h.Cell)
		harness.Eventually(t, "every ask has been heard", func() bool { return len(h.Asks("waiting")) == 0 })
		facts := len(h.Facts(""))
		if slices.Contains(givesASecret, door) {
			who.Expect(409, "before", line, k.body, key...)
		} else if again := who.Expect(200, "", line, k.body, key...); again.Text("id")+
			again.Text("hold_id") != first.Text("id")+first.Text("hold_id") {
			t.Errorf("%s gave %s, and then %s", door, first, again)
		}
		if row[len(row)-1] == "401" {
			who.Expect(409, "another request", otherLine, other, key...)
		}
		if added := slices.DeleteFunc(h.Facts("")[facts:], byTheCellAlone); len(added) > 0 {
			t.Errorf("repeating %s added %v", door, added)
		}
	}
}

// byTheCellAlone reports whether a fact is one that comes in its own time: a dial that has timed out, or upkeep.
func byTheCellAlone(f *cellwardv1.Fact) bool {
	return f.Kind == "peer.unseen" || slices.Contains(f.Chain, "the kernel")
}
