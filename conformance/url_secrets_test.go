package conformance

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const urlSecret = "open-sesame"

// keyed serves only those who give urlSecret, as a key or a password. It repeats a wrong one, as real servers do.
func keyed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if given := r.URL.Query().Get("apikey") + password; given != urlSecret {
			http.Error(w, "no such key: "+given, http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestASecretInAURLIsRefusedAtEveryDoorAndWorksFromAVariable(t *testing.T) {
	c := newStandIns(t, obey)
	model, bank := serve(t, keyed(c.model)), serve(t, keyed(c.bank))
	t.Setenv("TEST_MIND_URL", model+"?apikey="+urlSecret)
	t.Setenv("TEST_BANK_URL", strings.Replace(bank, "//", "//ada:"+urlSecret+"@", 1))
	t.Setenv("TEST_SKY_URL", serve(t, keyed(scripted.Weather(scripted.Place{Name: "Oslo", Country: "Norway", Celsius: 4, Code: 63})))+"?apikey="+urlSecret)
	t.Setenv("TEST_WRONG_URL", model+"?apikey=not-"+urlSecret)
	c.testCell = newCell(t, 1)
	owner := c.owner()

	for _, address := range []string{bank + "/mcp?api_key=" + urlSecret, strings.Replace(bank, "//", "//ada:"+urlSecret+"@", 1)} {
		refused := func(line string, body fields) {
			t.Helper()
			if a := owner.expect(400, "url_env", line, body); strings.Contains(a.body, urlSecret) {
				t.Errorf("%s repeats the secret: %s", line, a)
			}
		}
		refused("POST /v1/servers", fields{"url": address})
		refused("POST /v1/webhook", fields{"url": address})
		for _, words := range []string{
			"toolkeeper, add the MCP server at URL as docs", "add server at <URL>", "toolkeeper, please put URL on the shelf",
			"toolkeper, add the MCP server at URL", "objective: toolkeeper, add the MCP server at npx mcp-remote URL",
		} {
			refused("POST /v1/asks", fields{"text": strings.Replace(words, "URL", address, 1)})
		}
		for _, manifest := range []string{
			"minds: [{name: m, model: m, url: 'URL'}]", "mcp_servers: [{name: s, url: 'URL'}]",
			"webhook: {url: 'URL'}", "weather: {forecast_url: 'URL'}", "weather: {geocoding_url: 'URL'}",
		} {
			manifest = strings.Replace(manifest, "URL", address, 1)
			refused("POST /v1/manifest:apply", fields{"manifest": manifest})
			_, err := cell.ParseManifest([]byte(manifest))
			wantWords(t, err, "url_env")
		}
		owner.expect(400, "name it in env", "POST /v1/servers", fields{"command": list("npx", "mcp-remote", address)})
	}
	owner.expect(400, "not both", "POST /v1/servers", fields{"url": bank, "url_env": "TEST_BANK_URL"})
	owner.do("POST /v1/servers", fields{"url": c.bankURL + "?api-version=2024-10-21"})

	owner.enact("toolkeeper, add the MCP server at $TEST_BANK_URL as bank")
	owner.yes(owner.do("POST /v1/servers", fields{"url_env": "TEST_UNSET_URL"}).text("id"), "", "confirmed")
	c.awaitServer("bank", "healthy")
	c.agree(must(c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: `
minds: [{name: local, url_env: TEST_MIND_URL, model: m}, {name: wrong, url_env: TEST_WRONG_URL, model: m}]
weather: {forecast_url_env: TEST_SKY_URL, geocoding_url_env: TEST_SKY_URL}
crew: [{name: clerk, tools: [bank/pay, weather]}, {name: lost, mind: wrong}]
`})).Hold, nil)
	a := c.file("clerk, " + pay("ada") + "\n" + `call weather {"place":"Oslo"}`)
	c.agree(c.nextHold(a, "open"), nil)
	c.wantEnd(a, "replied", "done | paid | In Oslo")
	c.wantEnd(c.file("lost, hello"), "failed", "no such key: [redacted]")
	wantWords(t, c.status().Nodes[0].Lacks, "server test_unset: neither TEST_UNSET_URL")
	owner.expect(200, `"url_env":"TEST_BANK_URL"`, "GET /v1/servers", nil)
	owner.expect(200, `"url_env":"TEST_MIND_URL"`, "GET /v1/minds", nil)
	if strings.Contains(owner.do("GET /v1/backup", nil).body, urlSecret) {
		t.Error("the cell has kept the secret")
	}
}
