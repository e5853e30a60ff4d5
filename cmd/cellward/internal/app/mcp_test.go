package app

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/conformance/scripted"
)

func TestAClientRunsTheBlockThatMCPPrintsPastANodeThatIsDown(t *testing.T) {
	t.Parallel()
	sh, bank := newShell(t), scripted.NewMCP(scripted.Tool{Name: "pay"})
	sh.put("client.json", `{"mcpServers": {"bank": {"url": "`+serveHTTP(t, bank)+`"}}}`)
	sh.start(fmt.Sprint("up --cells one --nodes 1 --port ", sh.port)).awaits("Try:")
	sh.fails(exitFailed, "there is no toolset named", "mcp desk --config")
	sh.ok("tools: bank/*", "server import client.json --toolset desk --yes")
	eventually(t, "the bank has its tools", func() bool { return strings.Contains(sh.ok("", "tool ls"), "bank/pay") })
	sh.fails(exitFailed, "has no such tool", "toolset set desk bank/pya")
	sh.ok("", "yes "+holdIn(t, sh.ok("Set toolset desk", "toolset set desk bank/*,ask --wait 50ms")))
	sh.ok("http://"+sh.addr(0)+"/mcp/desk", "toolset ls")

	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	deadFirst := "--url http://" + sh.addr(399) + ",http://" + sh.addr(0) + " --seat-file .cellward/one/owner.seat"
	check(t, json.Unmarshal([]byte(sh.ok("", "mcp desk --config "+deadFirst)), &config))
	cmd := exec.CommandContext(t.Context(), config.MCPServers["desk"].Command, config.MCPServers["desk"].Args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = os.TempDir(), sh.env, local.ChildAttr()
	client := mcp.NewClient(&mcp.Implementation{Name: "editor"}, nil)
	session := must(client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil))
	defer session.Close()
	pay := func() *mcp.CallToolResult {
		return must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "bank__pay"}))
	}

	call, _ := pay().Meta["cellward/call"].(map[string]any)
	sh.ok("toolset:desk calls bank/pay", "holds")
	sh.ok("stopped waiting at", "holds")
	sh.ok("", fmt.Sprint("yes ", call["hold_id"]))
	eventually(t, "the call has its result", func() bool { return !pay().IsError })
	if len(bank.Calls()) != 1 {
		t.Errorf("the bank got %v", bank.Calls())
	}
	sh.ok("", "record export -o record.jsonl")
	if export := string(must(os.ReadFile(sh.dir + "/record.jsonl"))); !strings.Contains(export, `"owner","token `) {
		t.Errorf("the call was not made with a token: %s", export)
	}
	sh.ok("", "yes "+holdIn(t, sh.ok("Take away toolset desk", "toolset rm desk")))
	sh.ok("No toolsets", "toolset ls")
}
