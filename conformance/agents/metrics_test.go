package agents

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cellward/cellward/conformance/harness"
)

func TestModelsToolsAndPoliciesAreCounted(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey,
		`policies: [{name: embargo, tools: [bank/pay], when: 'args.to == "mallory"', class: forbidden}]`)
	a := c.WantEnd(c.File("clerk, call bank/balance {}\n"+harness.Pay("mallory")), "replied", "done | 100")

	registry, page := prometheus.NewRegistry(), httptest.NewRecorder()
	registry.MustRegister(c.Nodes[0].Node.Metrics())
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	scrape := page.Body.String()
	for _, line := range []string{
		`cellward_model_call_seconds_count{mind="local",outcome="ok"} 2`,
		fmt.Sprint(`cellward_model_tokens_total{mind="local",type="input"} `, a.Spend.TokensIn),
		`cellward_tool_call_seconds_count{outcome="ok",tool="bank/balance"} 1`,
		`cellward_policy_decisions_total{class="forbidden",policy="embargo"} 1`,
	} {
		harness.WantWords(t, scrape, line+"\n")
	}

	for _, file := range []string{"docs/operations.md", "deploy/grafana/cellward.json"} {
		text := string(harness.Must(os.ReadFile("../../" + file)))
		for _, name := range regexp.MustCompile(`cellward_(model|tool|policy)_\w+`).FindAllString(text, -1) {
			if !strings.Contains(scrape, name) {
				t.Errorf("%s has %s, which the node does not export", file, name)
			}
		}
	}
}
