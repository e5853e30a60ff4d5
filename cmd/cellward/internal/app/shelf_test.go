package app

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

var loginPage = regexp.MustCompile(`Open this in a browser:\n(\S+)\n`)

// beginLogin runs `server login`, and visits the page that it names, if it names one.
func (sh *shell) beginLogin(server string) *job {
	login := sh.start("server login " + server)
	var page []string
	eventually(sh.t, "it names a page, or gives up", func() bool {
		page = loginPage.FindStringSubmatch(login.stderr.String())
		return page != nil || strings.Contains(login.stderr.String(), "cellward: ")
	})
	if page != nil {
		browser := &http.Client{Jar: must(cookiejar.New(nil))}
		resp, err := browser.Get(page[1])
		check(sh.t, err)
		defer resp.Body.Close()
		if text := must(io.ReadAll(resp.Body)); resp.StatusCode != http.StatusOK {
			sh.t.Fatalf("the browser was shown %s: %s", resp.Status, text)
		}
	}
	return login
}

func TestServersAreImportedChangedAndLoggedInTo(t *testing.T) {
	sh, bank, issuer := newShell(t), scripted.NewMCP(scripted.Tool{Name: "pay"}), scripted.NewIssuer()
	issuerURL := serveHTTP(t, issuer)
	sh.env = append(sh.env, "DOCS_AUTHORIZATION=Bearer from-the-node")
	sh.start(fmt.Sprint("up --cells one --nodes 1 --port ", sh.port)).awaits("Try:")

	sh.put("mcp.json", fmt.Sprintf("\ufeff"+`{"mcpServers": { // as an editor saved it
		"Bank": {"type": "http", "url": %q},
		"docs": {"url": %q, "headers": {"Authorization": "Bearer from-the-file"}},
	}}`, serveHTTP(t, issuer.Guard(issuerURL, bank)), serveHTTP(t, bank)))
	imported := sh.start("server import mcp.json --yes").awaits("Set DOCS_AUTHORIZATION on every node")
	if imported.status() != exitDone {
		t.Fatal(imported)
	}
	sh.until("docs/pay", "tool ls")
	if holds := sh.ok("DOCS_AUTHORIZATION", "holds --status all --json"); strings.Contains(holds, "from-the-") {
		t.Errorf("a secret is stored: %s", holds)
	}

	sh.until("cellward server login bank", "server ls")
	sh.fails(exitFailed, "server set bank --oauth-issuer "+issuerURL, "server login bank")
	sh.ok("is changed", "server set bank --yes --timeout 5m --oauth-issuer "+issuerURL)
	sh.until("cellward server login bank", "server ls")
	sh.beginLogin("bank").awaits("The cell is logged in to server bank.")
	sh.until("bank/pay", "tool ls")
	sh.fails(exitUsage, "needs something to change", "server set bank")
}

func TestAMindIsAddedCheckedAndTakenAway(t *testing.T) {
	sh := newShell(t)
	able := serveHTTP(t, scripted.NewModel(func(req scripted.Request) scripted.Reply {
		switch results := req.Results(); {
		case len(results) > 0:
			return scripted.Reply{Text: results[0].Text}
		case len(req.Tools) > 0 && strings.Contains(req.Asked(), "get_word"):
			return scripted.Reply{Calls: []scripted.Call{{Tool: "get_word"}}}
		}
		return scripted.Reply{Text: "```json\n{\"usd\": 49}\n```", TokensIn: 9, TokensOut: 2}
	}))
	sh.start(fmt.Sprint("up --cells one --nodes 1 --port ", sh.port)).awaits("Try:")

	sh.ok("cellward mind check able", "mind add able --yes "+able+" m")
	sh.ok("it called a tool, and used the result", "mind check able")
	sh.put("m.yaml", "crew: [{name: clerk}]")
	sh.ok("applied", "apply -f m.yaml --yes")
	sh.put("usd.json", `{"required": ["usd"]}`)
	if reply := sh.ok("", "ask --reply-schema usd.json clerk, what is due?"); reply != "{\"usd\":49}\n" {
		t.Errorf("the reply is %q", reply)
	}

	sh.ok("is set", "mind add plain --yes "+serveHTTP(t, scripted.NewModel(obey))+" m")
	if plain := sh.start("mind check plain").awaits("the model called no tool"); plain.status() != exitFailed {
		t.Error(plain)
	}
	sh.ok("is taken away", "mind rm plain --yes")
	sh.fails(exitFailed, `no mind named "plain"`, "mind check plain")
}
