//go:build wide && linux

package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// The kit starts its servers, and then this as their client, which says where they are and waits for a cell to visit.
const kitClient = `printf '{"url": "%s", "context": %s}' "$1" "${MCP_CONFORMANCE_CONTEXT:-null}" >given.part
mv given.part given
cat visited`

// A kitRun is one scenario of MCP's conformance kit, and the cell that plays its client.
type kitRun struct {
	*shell
	scenario string
	up       *job
	oauth    map[string]string

	URL     string
	Context struct {
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
		ToolCalls    []kitCall
	}
}

type kitCall struct {
	Name      string
	Arguments json.RawMessage
}

var kitScenario = regexp.MustCompile(`(?m)^  - (\S+) \[(.*)\]$`)

func TestTheKitsClientScenariosPassOrTheManualNamesThem(t *testing.T) {
	manual := string(must(os.ReadFile("../../../../docs/shelf.md")))
	list := newWideShell(t).other("conformance", "list", "--client")
	list.status()
	scenarios := kitScenario.FindAllStringSubmatch(list.stdout.String(), -1)
	if len(scenarios) < 40 {
		t.Fatal(list)
	}
	for _, found := range scenarios {
		scenario := found[1]
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			kit := playKit(t, scenario)
			named := strings.Contains(manual, "`"+scenario+"`")
			switch passed := kit.status() == 0; {
			case passed && named:
				t.Error("it passes, and the manual says that it does not")
			case !passed && !named:
				t.Error(kit)
			}
		})
	}
}

func playKit(t *testing.T, scenario string) *job {
	r := &kitRun{shell: newWideShell(t), scenario: scenario, oauth: make(map[string]string)}
	visited := filepath.Join(r.dir, "visited")
	check(t, syscall.Mkfifo(visited, 0o600))
	r.put("client.sh", kitClient)
	kit := r.other("conformance", "client", "--scenario", scenario, "--timeout", "170000", "--command", "sh client.sh")
	eventually(t, "the kit starts its client", func() bool {
		given, err := os.ReadFile(filepath.Join(r.dir, "given"))
		return err == nil && json.Unmarshal(given, r) == nil
	})
	defer func() { check(t, os.WriteFile(visited, nil, 0o600)) }()
	r.visit()
	r.up.interrupt()
	return kit
}

// visit does as an operator would: logs in when the cell says to, and calls each tool.
func (r *kitRun) visit() {
	r.oauth["client_id"] = r.Context.ClientID
	if r.Context.ClientSecret != "" {
		r.env = append(r.env, "CLIENT_SECRET="+r.Context.ClientSecret)
		r.oauth["client_secret_env"] = "CLIENT_SECRET"
	}
	switch r.scenario {
	case "auth/basic-cimd":
		r.oauth["client_id"] = "https://conformance-test.local/client-metadata.json"
	case "auth/client-credentials-basic":
		r.oauth["grant"] = "client_credentials"
	}
	r.restart()
	for range 3 {
		if r.connect() && r.callTools() {
			return
		}
	}
}

func (r *kitRun) restart() {
	if r.up != nil {
		r.up.interrupt()
	}
	r.up = r.upWith(fmt.Sprintf("url: %q, oauth: %s", r.URL, must(json.Marshal(r.oauth))))
}

// standing returns "" once the server is healthy, or why it is not.
func (r *kitRun) standing() (why string) {
	var listed struct{ Servers []struct{ Rung, Why string } }
	eventually(r.t, "the server has been tried", func() bool {
		check(r.t, json.Unmarshal([]byte(r.ok("", "server ls --json")), &listed))
		return strings.HasSuffix(listed.Servers[0].Rung, "healthy")
	})
	return listed.Servers[0].Why
}

var issuerAdvice = regexp.MustCompile("--oauth-issuer ([^`]+)`")

// connect takes the cell's advice, and reports whether the server is healthy.
func (r *kitRun) connect() bool {
	why := r.standing()
	if strings.Contains(why, "cellward server login") {
		why = r.logIn()
	}
	if issuer := issuerAdvice.FindStringSubmatch(why); issuer != nil && r.oauth["issuer"] != issuer[1] {
		r.oauth["issuer"] = issuer[1]
		r.restart()
		return r.connect()
	}
	r.t.Log(cmp.Or(why, "it is healthy"))
	return why == ""
}

func (r *kitRun) logIn() (why string) {
	login := r.beginLogin("s")
	if login.status() != exitDone {
		return login.stderr.String()
	}
	r.restart()
	return r.standing()
}

// callTools reports whether that was all, and no call wanted another login.
func (r *kitRun) callTools() bool {
	var listed struct {
		Tools []struct{ Name, Schema string }
	}
	check(r.t, json.Unmarshal([]byte(r.ok("", "tool ls --json --server s")), &listed))
	calls := r.Context.ToolCalls
	for _, tool := range listed.Tools {
		name := strings.TrimPrefix(tool.Name, "s/")
		switch {
		case r.Context.ToolCalls != nil:
		case name == "add_numbers":
			calls = append(calls, kitCall{name, []byte(`{"a":2,"b":3}`)})
		case name == "json_schema_2020_12_tool":
			calls = append(calls, kitCall{"json_schema_echo", []byte(`{"schema":` + tool.Schema + `}`)})
		case !strings.Contains(tool.Schema, `"required":["`):
			calls = append(calls, kitCall{name, []byte(`{}`)})
		case name == "valid_tool":
			calls = append(calls, kitCall{name, []byte(`{"region":"us-west1"}`)})
		}
	}
	for _, call := range calls {
		ask := r.start("ask --timeout 10s", "clerk, s/"+call.Name+" "+string(call.Arguments))
		eventually(r.t, "the call holds, or is refused", func() bool {
			return ask.stdout.String() != "" || yesCommand.MatchString(ask.stderr.String())
		})
		if ask.stdout.String() == "" {
			r.start("yes " + holdIn(r.t, ask.stderr.String())).status()
		}
		ask.status()
		r.t.Log(ask.stdout.String())
		if strings.Contains(ask.String(), "wants a login") {
			r.logIn()
			return false
		}
	}
	return true
}
