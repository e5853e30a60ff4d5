//go:build wide && linux

package app

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/scripted"
)

// slowYes is longer than any of the clients waits for one call.
const slowYes = 70 * time.Second

var idToAwait = regexp.MustCompile(`await_hold with (\{"id": "\w+"\})`)

// followThrough is a model that makes the call that it is asked for, and awaits that as it is told to, a few times.
func followThrough(req scripted.Request) scripted.Reply {
	results := req.Results()
	switch {
	case req.Asked() == "list":
		var names []string
		for _, tool := range req.Tools {
			names = append(names, strings.Replace(tool, "/", "__", 1))
		}
		slices.Sort(names)
		return scripted.Reply{Text: strings.Join(names, " ")}
	case len(results) == 0:
		return obey(req)
	}
	last := results[len(results)-1].Text
	if id := idToAwait.FindStringSubmatch(strings.ReplaceAll(last, `\"`, `"`)); id != nil && len(results) < 6 {
		return scripted.Reply{Calls: []scripted.Call{{Tool: "await_hold", Arguments: id[1]}}}
	}
	return scripted.Reply{Text: last}
}

func unstreamed(req scripted.Request) scripted.Reply {
	reply := followThrough(req)
	reply.Plain = true
	reply.TokensIn, reply.TokensOut = 0, 0 // Pydantic AI would want their total
	return reply
}

func (sh *shell) agentToken() string {
	return regexp.MustCompile(`cw1\.\S+`).FindString(sh.ok("", "seat token --grants write"))
}

func TestOtherPeoplesAgentsGetAHeldCallsResultAfterASlowYes(t *testing.T) {
	sh, installed := newWideShell(t), os.Getenv("CELLWARD_SERVERS")
	sh.env = append(sh.env, "NODE_PATH="+installed+"/node_modules", "PYTHONUNBUFFERED=1",
		"OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false", "FASTMCP_CHECK_FOR_UPDATES=off")
	bank := sh.other(python("2.4.1"), script("clients/bank.py"), fmt.Sprint(sh.port+300)).awaits("Uvicorn running")
	sh.put("m.yaml", "mcp_servers: [{name: bank, url: 'http://"+sh.addr(300)+"/mcp', classes: {balance: routine}}]\n"+
		"toolsets: [{name: desk, tools: [bank/*]}]")
	sh.start(fmt.Sprint("up --cells one --manifest m.yaml --port ", sh.port)).awaits("Try:")
	token := sh.agentToken()
	url, model := "http://"+sh.addr(0)+"/mcp/desk", serveHTTP(t, scripted.NewModel(unstreamed))+"/v1"

	agents := map[string]*job{
		"python":     sh.other(python("2.4.1"), script("clients/agent.py"), "python", url, token, model),
		"typescript": sh.other("node", script("clients/agent.cjs"), "typescript", url, token),
	}
	for _, name := range []string{"openai", "pydantic", "langchain"} {
		agents[name] = sh.other(installedProgram(name, "python"), script("clients/agent.py"),
			name, url, token, model)
	}
	for _, agent := range agents {
		agent.awaits("tools: await_hold bank__balance bank__pay").awaits("100")
	}
	var open struct{ Holds []struct{ ID string } }
	eventually(t, "each has a hold", func() bool {
		check(t, json.Unmarshal([]byte(sh.ok("", "holds --json")), &open))
		return len(open.Holds) >= len(agents)
	})
	time.Sleep(slowYes) // it is the wait itself that is tried
	if paid := bank.stdout.String(); strings.Contains(paid, "paying") {
		t.Fatalf("before any Yes, the bank says %s", paid)
	}
	for _, hold := range open.Holds {
		sh.ok("", "yes "+hold.ID)
	}
	for name, agent := range agents {
		_, ending, _ := strings.Cut(agent.awaits("ended:").stdout.String(), "ended:")
		payments := strings.Count(bank.stdout.String(), "paying "+name+"\n")
		if agent.status() != 0 || !strings.Contains(ending, "paid") || payments != 1 {
			t.Errorf("%s was paid %d times: %s", name, payments, agent)
		}
	}
	sh.ok("No hold waits", "holds")
}
