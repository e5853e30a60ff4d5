//go:build wide && linux

package app

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/conformance/scripted"
)

// These need what .ci/servers.sh installs.

// newWideShell returns a shell that has the machine's authorities, for npx and uvx.
func newWideShell(t *testing.T) *shell {
	sh := newShell(t)
	for _, name := range []string{"CELLWARD_SERVERS", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} {
		if value, ok := os.LookupEnv(name); ok {
			sh.env = append(sh.env, name+"="+value)
		}
	}
	return sh
}

func python(sdk string) string {
	return filepath.Join(os.Getenv("CELLWARD_SERVERS"), "mcp-"+sdk, "bin/python")
}

func script(name string) string { return must(filepath.Abs("testdata/" + name)) }

// other starts another program, which is killed as the test ends.
func (sh *shell) other(program string, args ...string) *job {
	cmd := exec.CommandContext(sh.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = sh.dir, sh.env, local.ChildAttr()
	return sh.launch(cmd, func() {})
}

// upWith starts the shell's cell with one server, named s, and a clerk who obeys.
func (sh *shell) upWith(server string) *job {
	sh.put("m.yaml", fmt.Sprintf("minds: [{name: m, url: %q, model: m}]\nmcp_servers: [{name: s, %s}]\n"+
		"crew: [{name: clerk, tools: [s/*]}]", serveHTTP(sh.t, scripted.NewModel(obey)), server))
	return sh.start(fmt.Sprint("up --cells one --nodes 1 --manifest m.yaml --port ", sh.port)).awaits("Try:")
}

// callWithYes has the clerk call a tool of s, says Yes, and returns the ask.
func (sh *shell) callWithYes(tool, arguments string) *job {
	ask := sh.start("ask", "clerk, s/"+tool+" "+arguments).awaits("cellward yes ")
	sh.start("yes " + holdIn(sh.t, ask.stderr.String())).status()
	return ask
}

func TestOtherPeoplesCommandsAnswerFromTheirSandbox(t *testing.T) {
	const memory = `{"entities":[{"name":"Åse","entityType":"vendor","observations":[]}]}`
	adder := script("adder.py")
	for name, c := range map[string]struct{ server, tool, arguments, want string }{
		"memory": {
			"command: [mcp-server-memory], env: [MEMORY_FILE_PATH=HERE/work/memory.jsonl]", "create_entities", memory, "Åse",
		},
		"npx": {
			"command: [npx, -y, '@modelcontextprotocol/server-filesystem@2026.8.31', HERE/work]",
			"write_file", `{"path":"HERE/work/note","content":"hi"}`, "Successfully wrote",
		},
		"uvx": {
			"command: [uvx, --with=mcp==1.9.2, --with=pydantic==2.11.7, mcp-server-time==0.6.2, --local-timezone=UTC]",
			"get_current_time", `{"timezone":"Europe/Oslo"}`, "Europe/Oslo",
		},
		"python 1.6.0": {"command: [" + python("1.6.0") + ", " + adder + "]", "add", `{"a":2,"b":3}`, "mcp 1.6.0 makes it 5"},
		"python 1.9.2": {"command: [" + python("1.9.2") + ", " + adder + "]", "add", `{"a":2}`, "mcp 1.9.2 makes it 2"},
		"python 2.4.1": {
			"command: [" + python("2.4.1") + ", " + adder + "]", "add", `{"a":2,"b":null}`, "mcp 2.4.1 makes it 2",
		},
		"narrowed": {
			"command: [" + python("2.4.1") + ", " + adder + "], sandbox: {read: [" + adder + "]}",
			"add", `{"a":1,"b":1}`, "makes it 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sh := newWideShell(t)
			check(t, os.Mkdir(filepath.Join(sh.dir, "work"), 0o700))
			here := strings.NewReplacer("HERE", sh.dir).Replace
			sh.upWith(here(c.server))
			sh.until("s/"+c.tool, "tool ls")
			if ask := sh.callWithYes(c.tool, here(c.arguments)).awaits("It gave: "); ask.status() != exitDone ||
				!strings.Contains(ask.stdout.String(), c.want) {
				t.Error(ask)
			}
		})
	}
}

func TestAServerOverLegacySSEAnswersAndAgainAfterItsRestart(t *testing.T) {
	sh := newWideShell(t)
	serve := func() *job {
		return sh.other(python("1.6.0"), script("adder.py"), fmt.Sprint(sh.port+300)).awaits("Uvicorn running")
	}
	server := serve()
	sh.upWith("url: 'http://" + sh.addr(300) + "/sse'")
	sh.until("s/add", "tool ls")
	sh.callWithYes("add", `{"a":2,"b":3}`).awaits("makes it 5")

	check(t, server.cmd.Process.Kill())
	server.status()
	sh.until("unhealthy", "server ls")
	serve()
	sh.until(" healthy", "server ls")
	sh.callWithYes("add", `{"a":2,"b":4}`).awaits("makes it 6")
}

func TestAServerBehindARealIssuer(t *testing.T) {
	sh := newWideShell(t)
	sh.env = append(sh.env, "CLIENT_SECRET=the-cells-own")
	issuer := sh.other("node", script("guarded.mjs"), fmt.Sprint(sh.port+300)).awaits("listening")
	server := fmt.Sprintf("url: 'http://%s/mcp', oauth: {issuer: 'http://%s'", sh.addr(301), sh.addr(300))

	up := sh.upWith(server + "}")
	sh.until("cellward server login s", "server ls")
	sh.beginLogin("s").awaits("is logged in")
	for range 2 { // the second time, with the refresh token that the store has
		sh.until(" healthy", "server ls")
		sh.callWithYes("whoami", "{}").awaits("It gave: ada")
		up.interrupt()
		up = sh.upWith(server + "}")
	}
	issuer.awaits("granted refresh_token")
	up.interrupt()

	sh.upWith(server + ", grant: client_credentials, client_id: cell, client_secret_env: CLIENT_SECRET}")
	sh.until(" healthy", "server ls")
	sh.callWithYes("whoami", "{}").awaits("It gave: cell")
}
