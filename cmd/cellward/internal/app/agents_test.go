package app

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cellward/cellward/conformance/scripted"
)

func serveHTTP(t *testing.T, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// obey is a model that makes the call in the words "TOOL ARGUMENTS", and then gives its result.
func obey(req scripted.Request) scripted.Reply {
	reply := scripted.Reply{Text: "You said: " + req.Asked(), TokensIn: 1000, TokensOut: 100}
	if results := req.Results(); len(results) > 0 {
		reply.Text = "It gave: " + results[0].Text
	} else if tool, arguments, _ := strings.Cut(req.Asked(), " "); strings.Contains(tool, "/") {
		reply.Text, reply.Calls = "", []scripted.Call{{Tool: tool, Arguments: arguments}}
	}
	return reply
}

func (sh *shell) put(name, text string) {
	check(sh.t, os.WriteFile(filepath.Join(sh.dir, name), []byte(text), 0o600))
}

// until runs a command again and again, until it prints some words.
func (sh *shell) until(words, line string) {
	sh.t.Helper()
	eventually(sh.t, line+" says "+words, func() bool { return strings.Contains(sh.ok("", line), words) })
}

func TestABadManifestOrMindWritesNothing(t *testing.T) {
	sh := newShell(t)
	sh.put("bad.yaml", "crew:\n  - name: clerk\n    promt: hi\n")
	sh.fails(exitFailed, "bad.yaml, line 3: ", "serve --dir data --manifest bad.yaml"+sh.ports(0))
	sh.fails(exitFailed, "bad.yaml, line 3: ", "up --manifest bad.yaml")
	sh.fails(exitFailed, "/dev/null is empty", "up --manifest /dev/null")
	sh.put("bad.yaml", "\xff\xfe\r\x00\n\x00") // an empty line in UTF-16
	sh.fails(exitFailed, "bad.yaml is empty", "up --manifest bad.yaml")
	sh.fails(exitFailed, "none.yaml: no such file", "up --manifest none.yaml")
	sh.fails(exitUsage, "--mind needs --model", "up --mind localhost:1")
	sh.fails(exitUsage, "go with --mind", "up --model m")
	sh.fails(exitUsage, "--mind-api: ", "up --mind localhost:1 --model m --mind-api gemini")
	sh.fails(exitUsage, "--mind-key-env: this looks like a secret",
		"up --mind localhost:1 --model m --mind-key-env sk-abc")
	sh.fails(exitUsage, "needs -f", "apply bad.yaml")
	sh.fails(exitUsage, "needs a URL, or --", "server add files npx")
	if left := must(os.ReadDir(sh.dir)); len(left) != 1 {
		t.Errorf("they left %v", left)
	}
}

func TestTheExampleManifestWithAMind(t *testing.T) {
	sh, model := newShell(t), scripted.NewModel(obey)
	sh.env = append(sh.env, "OPENAI_API_KEY=not-for-this-host")
	example := must(filepath.Abs("../../../../docs/examples/manifest.yaml"))
	up := sh.start(fmt.Sprint("up --nodes 1 --model m --mind-api anthropic --port ", sh.port),
		"--mind", serveHTTP(t, model), "--manifest", example).awaits("Try:")
	if got := sh.ok("", "ask what is up?"); got != "You said: what is up?\n" || up.stderr.String() != "" {
		t.Fatal(got, up)
	}
	if req := model.Requests()[0]; req.API != "anthropic" || req.Key != "" || req.Model != "m" {
		t.Errorf("the model was asked %+v", req)
	}
	sh.ok("You said: and there?", "ask librarian@two, and there?")
	sh.ok("u:one/f:ops", "body ls")
	sh.ok("review the notes", "intention ls")
	sh.ok("1000 tokens in, 100 out", "mind ls")
}

func TestApplyTheShelfAndABudget(t *testing.T) {
	sh, bank := newShell(t), scripted.NewMCP(scripted.Tool{Name: "pay", Description: "Pays\nsomeone."})
	bankURL := serveHTTP(t, bank)
	sh.put("up.yaml", "mcp_servers: [{name: gone, command: [no-such-program], env: [NO_SUCH_TOKEN]}]")
	up := sh.start(fmt.Sprint("up --cells one --nodes 1 --manifest up.yaml --port ", sh.port)).awaits("Try:")
	for _, words := range []string{"On n0: server gone: neither NO_SUCH_TOKEN", "Server gone is unhealthy"} {
		up.awaits(words)
		sh.ok(words, "status")
	}

	manifest := fmt.Sprintf("minds: [{name: m, url: %q, model: m, usd_per_mtok_in: 10}]\r\ncrew: [{name: clerk, prompt: "+
		"Pay Åse., tools: [bank/*], usd_per_day: 0.02}]\r\n", serveHTTP(t, scripted.NewModel(obey)))
	sh.put("m.yaml", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(manifest)))
	sh.ok("consequential  Retire server gone.", "apply -f m.yaml --prune --dry-run")
	sh.ok("No hold waits", "holds")
	piped := sh.start("apply -f - --prune")
	must(io.WriteString(piped.stdin, manifest))
	check(t, piped.stdin.Close())
	piped.status()
	sh.ok("applied: 3 changes", "yes "+holdIn(t, piped.stdout.String()))
	sh.ok("as the manifest says already", "apply -f m.yaml --prune --yes")
	if status := sh.ok("", "status"); strings.Contains(status, "gone") {
		t.Error(status)
	}

	sh.ok("is on the shelf", "server add --yes --name bank "+bankURL)
	sh.until("bank/pay  consequential  1        healthy  Pays someone.", "tool ls --server bank")
	sh.ok(bankURL, "server ls")
	sh.ok("(grave", "tool class bank/pay routine")
	sh.ok("`prog -y \"a b\"`", "server add --name x --env A,B -- prog -y", "a b")
	sh.fails(exitFailed, "needs an authenticator", "server restore gone --yes")

	// An objective shows each of its holds in turn.
	ask := sh.start(`ask objective: 1. clerk, bank/pay {"to":"ada"} 2. echo, {1}`).awaits("cellward yes ")
	sh.ok("", "yes "+holdIn(t, ask.stderr.String()))
	ask.awaits(`arguments  {"to":"ada"}`)
	var call struct {
		AskID string `json:"ask_id"`
	}
	check(t, json.Unmarshal([]byte(sh.ok("", "yes --json "+holdIn(t, ask.stderr.String()))), &call))
	if ask.status() != exitDone || !strings.Contains(ask.stdout.String(), `2. echo: It gave: {"to":"ada"}`) ||
		len(bank.Calls()) != 1 {
		t.Fatal(ask, bank.Calls())
	}
	sh.ok("2000 tokens in, 200 out, $0.02", "show "+call.AskID)
	took := regexp.MustCompile(`time and cost\n  mind \S+ +[\d.]+ s +1000 tokens in, 100 out, \$0.01\d*\n` +
		`  held for a person +[\d.]+ s *\n  tool bank/pay +[\d.]+ s *\n  mind .*\n  in all +[\d.]+ s +2000 tokens in`)
	if shown := sh.ok("", "show "+call.AskID); !took.MatchString(shown) {
		t.Errorf("show does not say where the time went:\n%s", shown)
	}
	sh.ok("hop 2: result of bank/pay\n  {\"to\":\"ada\"}", "show --hops "+call.AskID)
	sh.ok("hop 2: result of bank/pay", "show --hops "+holdIn(t, ask.stderr.String()))

	sh.fails(exitFailed, "has spent its budget", "ask clerk, hello")
	sh.fails(exitUsage, "above zero", "body refill clerk --usd 0")
	sh.ok("may spend $1.00 more", "body refill clerk --usd 1 --yes")
	sh.ok("$0.02 of $1.02", "body ls")
	sh.ok("You said: hello", "ask clerk, hello")

	// So does the prompt, which takes the next line only when a step's hold has had its effect.
	must(io.WriteString(up.stdin, "objective: 1. clerk, bank/pay {}\n"))
	must(fmt.Fprintln(up.stdin, "yes", holdIn(t, up.awaits("cellward yes ").stdout.String())))
	must(fmt.Fprintf(up.stdin, "cancel %s\necho, next\n", holdIn(t, up.awaits("arguments  {}").stdout.String())))
	before, _, _ := strings.Cut(up.awaits("\nnext").stdout.String(), "\nnext")
	if !strings.Contains(before, "The call was not made: cancelled by owner") {
		t.Error(up)
	}

	sh.ok("is retired", "server retire bank --yes")
	sh.ok("is restored", "server restore bank --yes")
}

func TestUpSaysThatItsManifestWasRefused(t *testing.T) {
	sh := newShell(t)
	sh.put("m.yaml", "crew: [{name: clerk, mind: absent}]")
	sh.start(fmt.Sprint("up --cells one --nodes 1 --manifest m.yaml --port ",
		sh.port)).awaits("was not applied: clerk names the mind absent")
}
