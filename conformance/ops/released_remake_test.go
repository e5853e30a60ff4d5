package ops

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// This file writes testdata/released. It speaks to the release's binary, so it
// uses only what that has.

var remakeWith = flag.String("remake-released", "",
	"the directory in which testdata/released/remake.sh built the release")

const releasedManifest = `
levels:
  - {scope: f:ledger, mode: prod}
minds:
  - {name: local, url: MODEL, model: scripted, usd_per_mtok_in: 1, usd_per_mtok_out: 2}
  - {name: keyed, url: "http://127.0.0.1:1/v1?key=a-test-secret", model: unused}
mcp_servers:
  - {name: bank, command: [` + releasedBank + `]}
crew:
  - {name: clerk, prompt: You pay invoices., tools: [bank/ping], usd_per_day: 5}
`

// releasedAnswers are the doors whose answers are kept, each with the fields that change by themselves.
var releasedAnswers = map[string][]string{
	"/v1/asks?page_size=1000": nil,
	"/v1/bodies":              {"spend_today", "usd_today", "about"},
	"/v1/drafts/teller":       nil,
	"/v1/holds":               {"why"},
	"/v1/intentions":          {"next_at", "runs", "skipped", "last_ask"},
	"/v1/levels":              {"asks", "intentions", "bodies"},
	"/v1/minds":               {"spend", "url", "why"},
	"/v1/peers":               {"state", "why", "addresses", "cut_until", "witnessed"},
	"/v1/people":              nil,
	"/v1/servers":             {"rung", "why"},
	"/v1/tools":               {"rung"},
}

// runRelease serves a cell's one node with a binary, until the function that it returns is called.
func runRelease(c *harness.Cell, binary string, flags ...string) (end func(syscall.Signal)) {
	n := c.Nodes[0]
	flags = append([]string{
		"serve", "--dir", n.Config.Dir, "--cell", c.Name, "--node", n.Config.Node, "--secret-file", c.SecretFile,
		"--http", n.HTTP, "--cluster", n.Config.Cluster, "--seam", n.Config.Seam, "--knock-rate", "0",
	}, flags...)
	binary = filepath.Join(*remakeWith, binary)
	node := exec.CommandContext(c.T.Context(), binary, flags...)
	node.Stderr = c.T.Output()
	harness.Check(c.T, node.Start())
	harness.Eventually(c.T, "the release is ready", func() bool {
		if c.Seat == "" {
			_ = exec.Command(binary, "init", n.Config.Cluster, "--secret-file", c.SecretFile).Run() // it works once
		}
		response, err := harness.PlainHTTP.Get("http://" + n.HTTP + "/readyz")
		if err != nil {
			return false
		}
		harness.Check(c.T, response.Body.Close())
		return response.StatusCode == http.StatusOK
	})
	c.TakeSeat()
	return func(signal syscall.Signal) {
		harness.Check(c.T, node.Process.Signal(signal))
		_ = node.Wait() // a killed process has no status of its own
	}
}

// endsAtCy ends a server's input at a call that names cy, whose outcome is then unknown.
const endsAtCy = `while read -r line; do case $line in *'"cy"'*) exit ;; esac; printf '%s\n' "$line"; done | `

func remakeReleased(t *testing.T) {
	putBankOnPath(t, endsAtCy)
	one, two := harness.PlanCell(t, "one", 1), harness.PlanCell(t, "two", 1)
	directories := t.TempDir()
	kept := &released{Secrets: map[string]string{}, Authenticators: map[string]string{}, Answers: map[string]any{}}
	for _, c := range []*harness.Cell{one, two} {
		c.Nodes[0].Config.Dir = filepath.Join(directories, c.Name)
		kept.Secrets[c.Name] = string(c.Secret.Text())
	}

	stop := runRelease(one, "long-holds")
	one.Owner().Enact("open floor ops", "open room desk on floor ops")
	rule := one.Owner().Do("POST /v1/levels:rule", harness.Fields{"scope": "f:ops", "hold_for": "3153600000s"})
	one.Owner().Yes(rule.Text("id"), "", "confirmed")
	stop(syscall.SIGTERM)

	manifest := filepath.Join(t.TempDir(), "manifest.yaml")
	text := strings.ReplaceAll(releasedManifest, "MODEL", harness.Serve(t, scripted.NewModel(harness.Obey)))
	harness.Check(t, os.WriteFile(manifest, []byte(text), 0o600))
	stopOne := runRelease(one, "release", "--manifest", manifest, "--peer", "two="+two.Nodes[0].Config.Seam)
	stopTwo := runRelease(two, "release", "--peer", "one="+one.Nodes[0].Config.Seam)
	ada := kept.makePeople(one)
	kept.makeWork(one, ada)
	kept.makeHolds(one, ada)
	kept.makeParkedAsk(one)

	for path, changing := range releasedAnswers {
		kept.Answers[path] = withoutFields(one.Owner().Do("GET "+path, nil).JSON, changing)
	}
	kept.DID = one.Status().Did
	writeReleased(t, "export.jsonl", []byte(one.Owner().Do("GET /v1/record", nil).Body))
	writeReleased(t, "backup", []byte(one.Owner().Do("GET /v1/backup", nil).Body))
	writeReleased(t, "cell.json", append(harness.Must(json.MarshalIndent(kept, "", " ")), '\n'))
	stopOne(syscall.SIGKILL)
	stopTwo(syscall.SIGKILL)

	var archive strings.Builder
	w := zip.NewWriter(&archive)
	harness.Check(t, w.AddFS(os.DirFS(directories)))
	harness.Check(t, w.Close())
	writeReleased(t, "directories.zip", []byte(archive.String()))
}

func writeReleased(t *testing.T, name string, data []byte) {
	harness.Check(t, os.WriteFile(filepath.Join(releasedDir, name), data, 0o600))
}

func (r *released) makePeople(one *harness.Cell) (ada *harness.Caller) {
	owner := one.EnrolledOwner()
	ada = owner.Enrol("ada", "f:ops").Login()
	gone := owner.Enrol("gil", "")
	owner.Do("POST /v1/people/gil:revoke", nil)
	for _, w := range []*harness.Caller{owner, ada, gone, owner.Master("sam")} {
		r.Authenticators[w.Name] = w.App.Secret
	}
	return ada
}

func (r *released) makeWork(one *harness.Cell, ada *harness.Caller) {
	owner := one.Owner()
	owner.Say("remember that the boiler is in the cellar", "replied", "Noted")
	ada.Say("remember that deploys are on Tuesdays", "replied", "Noted")
	owner.Stand("echo, every day at 09:00 in Europe/Oslo, good morning")
	owner.Do("POST /v1/intentions/"+owner.Stand("echo, hourly, say the time").Id+":rest", nil)
	r.Waking = ada.Stand("echo, whenever an observation lands, say so").Id
	owner.Do("POST /v1/drafts", harness.Fields{
		"template": "name: teller\nprompt: You count coins.\ncases: [{name: talks, ask: hi, contains: [hi]}]",
	})

	race := string(harness.Must(os.ReadFile("../../docs/examples/worlds/race.json")))
	start := harness.Fields{"template": race, "scope": "f:ops/r:desk", "seed": "42"}
	ended := "/v1/worlds/" + owner.Do("POST /v1/worlds", start).Text("id")
	harness.Eventually(one.T, "the world ends", func() bool {
		return owner.Do("GET "+ended, nil).Text("status") != "running"
	})
	for _, path := range []string{ended, ended + "/frames", ended + "/recording"} {
		r.Answers[path] = owner.Do("GET "+path, nil).JSON
	}

	start["seats"] = harness.Fields{"alice": "person:owner"}
	r.World = owner.Do("POST /v1/worlds", start).Text("id")
	harness.Eventually(one.T, "the world waits for a turn", func() bool {
		return len(harness.Decode[cellwardv1.World](owner.Do("GET /v1/worlds/"+r.World, nil)).Turns) > 0
	})
}

func (r *released) makeHolds(one *harness.Cell, ada *harness.Caller) {
	r.OpenAct = ada.Held("open room vault on floor ops")
	r.OpenCall = ada.Held(`clerk, call bank/ping {"to":"bo"}`)

	lost := ada.Say(`clerk, call bank/ping {"to":"cy"}`, "held", "")
	ada.Yes(lost.HoldId, "", "confirmed")
	r.UnknownCall = one.NextHold(lost, "unknown").Id
	one.AwaitServer("bank", "healthy")
}

func (r *released) makeParkedAsk(one *harness.Cell) {
	one.AwaitPeer("two", "up")
	one.WantEnd(one.File("librarian@two, remember that "+harness.Oslo), "replied", "Noted")
	one.Cut("two")
	parked := one.File("librarian@two, what is the weather?")
	harness.Eventually(one.T, "the ask parks", func() bool { return one.Get(parked).Status == "parked" })
	r.Parked = parked.Id
}

var ofAnEnding = []string{
	"journey", "status", "replied_at", "spend", "reply", "served_by", "served_as", "reply_signature",
}

// withoutFields returns decoded JSON with none of some fields, at any depth. Of an ask
// that has not ended, it keeps only what was asked.
func withoutFields(value any, names []string) any {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			withoutFields(item, names)
		}
	case harness.Fields:
		for _, name := range names {
			delete(v, name)
		}
		if _, isAsk := v["journey"]; isAsk && v["replied_at"] == nil {
			withoutFields(v, ofAnEnding)
		}
		for _, field := range v {
			withoutFields(field, names)
		}
	}
	return value
}
