package agents

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
)

const balance = "clerk, call bank/balance {}"

// planBehind plans a cell whose bank is reached through a handler that the test can replace.
func planBehind(t *testing.T) (c *harness.AgentCell, serve func(http.Handler)) {
	c = harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	var now atomic.Pointer[http.Handler]
	serve = func(h http.Handler) { now.Store(&h) }
	serve(c.Bank)
	c.BankURL = harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*now.Load()).ServeHTTP(w, r)
	}))
	c.StartWith(harness.AgentManifest)
	return c, serve
}

func TestACallToAServerThatHasRestartedIsMadeOnce(t *testing.T) {
	t.Parallel()
	c, serve := planBehind(t)
	c.Found()
	serve(c.Bank.Restarted())
	c.WantEnd(c.File(balance), "replied", "done | 100")

	a := c.File("clerk, " + harness.Pay("acme"))
	h := c.NextHold(a, "open")
	serve(c.Bank.Restarted())
	c.Agree(h, nil)
	c.WantEnd(a, "replied", "done | paid")
	c.Want("calls, and falls in health", harness.List(len(c.Bank.Calls()), len(c.Facts("server.unhealthy"))), "[2 0]")
}

func TestABusyServerKeepsItsTools(t *testing.T) {
	t.Parallel()
	c, serve := planBehind(t)
	c.Found()
	var refused atomic.Int32
	serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte("tools/list")) {
			c.Bank.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		refused.Add(1)
	}))
	c.Bank.Set(scripted.Tool{Name: "fresh"}) // whose notice has the tools listed
	harness.Eventually(t, "a listing is refused", func() bool { return refused.Load() > 0 })
	c.WantEnd(c.File(balance), "replied", "done | 100")

	a := c.File("clerk, " + harness.Pay("acme"))
	c.Agree(c.NextHold(a, "open"), nil)
	harness.Eventually(t, "another is refused", func() bool { return refused.Load() > 1 })
	serve(c.Bank)
	c.WantEnd(a, "replied", "done | paid")
	harness.WantCount(t, "falls in health", len(c.Facts("server.unhealthy")), 0)
}

func TestAToolThatCanNeverBeCalledIsSetAsideAndTheBodySaysSo(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.Bank.Set(scripted.Tool{Name: "odd", Schema: `{"type":"object","properties":{"n":{"type":"int"}}}`})
	c.Found()
	harness.WantWords(t, c.AwaitServer("bank", "healthy").SetAside, `"odd": its schema cannot be used: properties.n.type`)
	const words = "server bank has tools that are set aside"
	harness.WantWords(t, harness.Journey(c.WantEnd(c.File(balance), "replied", "done | 100")), words)
	harness.WantWords(t, c.LastRequest().System, words)
	c.Want("it is offered", strings.Contains(strings.Join(c.LastRequest().Tools, " "), "odd"), "false")
}

func TestALoginIsSealedAndRenewedAndOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	issuer, issuerURL, bankURL := harness.ServeGuarded(t, c.Bank.Stateless())
	c.BankURL = bankURL
	c.StartWith(harness.AgentManifest)
	owner := c.Found().EnrolledOwner()
	harness.WantWords(t, c.AwaitServer("bank", "unhealthy").Why, "run `cellward server login bank`")

	// The issuer is on another port, which nobody has configured yet.
	owner.Expect(409, "--oauth-issuer "+issuerURL, "POST /v1/servers/bank:login", harness.BackToLoopback)
	change := harness.Fields{"oauth": harness.Fields{"issuer": issuerURL}, "classes": harness.Fields{"balance": "routine"}}
	owner.Yes(owner.Do("POST /v1/servers/bank:change", harness.Fields{"set": change}).Text("id"),
		owner.App.Code(), "confirmed")
	c.AwaitServer("bank", "unhealthy")
	back := owner.VisitIssuer("bank")
	forged := harness.Fields{"state": "another", "code": back["code"]}
	owner.Expect(409, "has lapsed", "POST /v1/servers:finish-login", forged)
	owner.Do("POST /v1/servers:finish-login", back)
	owner.Expect(409, "was used", "POST /v1/servers:finish-login", back)
	c.AwaitServer("bank", "healthy")

	for range 2 { // each time with a refresh token that only the store has
		issuer.Expire(false)
		c.WantEnd(c.File(balance), "replied", "done | 100")
		c.Stop()
		c.Start()
	}
	harness.WantCount(t, "calls", len(c.Calls("balance")), 2)
	kept := c.Stored() + owner.Do("GET /v1/record", nil).Body
	for _, token := range issuer.Issued() {
		c.Want("a token is in clear", strings.Contains(kept, token), "false")
	}

	issuer.Expire(true)
	c.Stop()
	c.Start()
	harness.WantWords(t, c.AwaitServer("bank", "unhealthy").Why, "the last one has ended; run `cellward server login bank`")
}

func TestALoginWaitsUntilTheLeaderHasTriedItsServer(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	issuer := scripted.NewIssuer()
	issuerURL := harness.Serve(t, issuer)
	guarded := issuer.Guard(issuerURL, c.Bank.Stateless())
	c.BankURL = harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/.well-known/") {
			guarded.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer scope="ledger"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	c.StartWith(`mcp_servers: [{name: bank, url: BANK, oauth: {issuer: '` + issuerURL + `'}}]`)
	c.Found()
	c.AwaitServer("bank", "unhealthy")

	c.Stop()
	c.Start()
	page := c.Owner().Do("POST /v1/servers/bank:login", harness.BackToLoopback).Text("url")
	harness.WantWords(t, page, "scope=ledger")
}

func TestAServerThatTakesNoLoginSaysWhy(t *testing.T) {
	t.Setenv("SOME_KEY", "Bearer some-key")
	t.Setenv("SOME_CLIENT_SECRET", scripted.ClientSecret)
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith(`
mcp_servers:
  - {name: command, command: ['false']}
  - {name: keyed, url: BANK, headers_env: {authorization: SOME_KEY}}
  - {name: lacking, url: BANK, oauth: {client_id: cell, client_secret_env: SOME_CLIENT_SECRET}}
  - {name: old, url: BANK}`)
	owner := c.Found().EnrolledOwner()
	owner.Yes(owner.Do("POST /v1/servers/old:retire", nil).Text("id"), "", "confirmed")
	t.Setenv("SOME_CLIENT_SECRET", "")
	for name, why := range map[string]string{
		"command": "it is a command",
		"keyed":   "it is given an Authorization header",
		"lacking": "SOME_CLIENT_SECRET",
		"old":     "it is retired",
	} {
		owner.Expect(409, why, "POST /v1/servers/"+name+":login", harness.BackToLoopback)
	}
}

func TestAClientsOwnCredentialsGoOnlyToItsIssuer(t *testing.T) {
	t.Setenv("SOME_CLIENT_SECRET", scripted.ClientSecret)
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	issuer, issuerURL, bankURL := harness.ServeGuarded(t, c.Bank.Stateless())
	c.BankURL = bankURL
	const client = "grant: client_credentials, client_id: cell, client_secret_env: SOME_CLIENT_SECRET"
	c.StartWith(`
minds: [{name: local, url: MODEL, model: scripted}]
mcp_servers:
  - {name: bank, url: BANK, classes: {balance: routine}, oauth: {issuer: '` + issuerURL + `', ` + client + `}}
  - {name: astray, url: BANK, oauth: {` + client + `}}
crew: [{name: clerk, tools: [bank/*]}]`)
	c.Found()
	harness.WantWords(t, c.AwaitServer("astray", "unhealthy").Why, "it takes its tokens from "+issuerURL)
	harness.WantCount(t, "tokens", len(issuer.Issued()), 2)
	issuer.Expire(true)
	c.WantEnd(c.File(balance), "replied", "done | 100")
	harness.WantCount(t, "calls", len(c.Calls("balance")), 1)

	elsewhere := harness.Fields{"set": harness.Fields{"oauth": harness.Fields{"issuer": "http://localhost:9"}}}
	c.Owner().Expect(200, "grave, since it sends $SOME_CLIENT_SECRET", "POST /v1/servers/bank:change", elsewhere)
}
