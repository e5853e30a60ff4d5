package doors

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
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
	c := harness.NewStandIns(t, harness.Obey)
	model, bank := harness.Serve(t, keyed(c.Model)), harness.Serve(t, keyed(c.Bank))
	t.Setenv("TEST_MIND_URL", model+"?apikey="+urlSecret)
	t.Setenv("TEST_BANK_URL", strings.Replace(bank, "//", "//ada:"+urlSecret+"@", 1))
	t.Setenv("TEST_SKY_URL",
		harness.Serve(t,
			keyed(scripted.Weather(scripted.Place{Name: "Oslo", Country: "Norway", Celsius: 4, Code: 63})))+
			"?apikey="+urlSecret)
	t.Setenv("TEST_WRONG_URL", model+"?apikey=not-"+urlSecret)
	c.Cell = harness.NewCell(t, 1)
	owner := c.Owner()

	for _, address := range []string{
		bank + "/mcp?api_key=" + urlSecret, strings.Replace(bank, "//", "//ada:"+urlSecret+"@", 1),
	} {
		refused := func(line string, body harness.Fields) {
			t.Helper()
			if a := owner.Expect(400, "url_env", line, body); strings.Contains(a.Body, urlSecret) {
				t.Errorf("%s repeats the secret: %s", line, a)
			}
		}
		refused("POST /v1/servers", harness.Fields{"url": address})
		refused("POST /v1/webhook", harness.Fields{"url": address})
		for _, words := range []string{
			"toolkeeper, add the MCP server at URL as docs", "add server at <URL>",
			"toolkeeper, please put URL on the shelf",
			"toolkeper, add the MCP server at URL", "objective: toolkeeper, add the MCP server at npx mcp-remote URL",
		} {
			refused("POST /v1/asks", harness.Fields{"text": strings.Replace(words, "URL", address, 1)})
		}
		for _, manifest := range []string{
			"minds: [{name: m, model: m, url: 'URL'}]", "mcp_servers: [{name: s, url: 'URL'}]",
			"webhook: {url: 'URL'}", "weather: {forecast_url: 'URL'}", "weather: {geocoding_url: 'URL'}",
		} {
			manifest = strings.Replace(manifest, "URL", address, 1)
			refused("POST /v1/manifest:apply", harness.Fields{"manifest": manifest})
			_, err := cell.ParseManifest([]byte(manifest))
			harness.WantWords(t, err, "url_env")
		}
		owner.Expect(400, "name it in env", "POST /v1/servers",
			harness.Fields{"command": harness.List("npx", "mcp-remote", address)})
	}
	owner.Expect(400, "not both", "POST /v1/servers", harness.Fields{"url": bank, "url_env": "TEST_BANK_URL"})
	owner.Do("POST /v1/servers", harness.Fields{"url": c.BankURL + "?api-version=2024-10-21"})

	owner.Enact("toolkeeper, add the MCP server at $TEST_BANK_URL as bank")
	owner.Yes(owner.Do("POST /v1/servers", harness.Fields{"url_env": "TEST_UNSET_URL"}).Text("id"), "", "confirmed")
	c.AwaitServer("bank", "healthy")
	c.Agree(harness.Must(c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: `
minds: [{name: local, url_env: TEST_MIND_URL, model: m}, {name: wrong, url_env: TEST_WRONG_URL, model: m}]
weather: {forecast_url_env: TEST_SKY_URL, geocoding_url_env: TEST_SKY_URL}
crew: [{name: clerk, tools: [bank/pay, weather]}, {name: lost, mind: wrong}]
`})).Hold, nil)
	a := c.File("clerk, " + harness.Pay("ada") + "\n" + `call weather {"place":"Oslo"}`)
	c.Agree(c.NextHold(a, "open"), nil)
	c.WantEnd(a, "replied", "done | paid | In Oslo")
	c.WantEnd(c.File("lost, hello"), "failed", "no such key: [redacted]")
	harness.WantWords(t, c.Status().Nodes[0].Lacks, "server test_unset: neither TEST_UNSET_URL")
	owner.Expect(200, `"url_env":"TEST_BANK_URL"`, "GET /v1/servers", nil)
	owner.Expect(200, `"url_env":"TEST_MIND_URL"`, "GET /v1/minds", nil)
	if strings.Contains(c.Stored(), urlSecret) {
		t.Error("the cell has kept the secret")
	}
}
