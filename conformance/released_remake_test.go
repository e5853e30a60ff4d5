package conformance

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

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// This file writes testdata/released. It speaks to the release's binary, so it
// uses only what that has.

var remakeWith = flag.String("remake-released", "", "the directory in which testdata/released/remake.sh built the release")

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
func (c *testCell) runRelease(binary string, flags ...string) (end func(syscall.Signal)) {
	n := c.nodes[0]
	flags = append([]string{
		"serve", "--dir", n.cfg.Dir, "--cell", c.name, "--node", n.cfg.Node, "--secret-file", c.secretFile,
		"--http", n.http, "--cluster", n.cfg.Cluster, "--seam", n.cfg.Seam, "--knock-rate", "0",
	}, flags...)
	binary = filepath.Join(*remakeWith, binary)
	node := exec.CommandContext(c.t.Context(), binary, flags...)
	node.Stderr = c.t.Output()
	check(c.t, node.Start())
	eventually(c.t, "the release is ready", func() bool {
		if c.seat == "" {
			_ = exec.Command(binary, "init", n.cfg.Cluster, "--secret-file", c.secretFile).Run() // it works once
		}
		response, err := plainHTTP.Get("http://" + n.http + "/readyz")
		if err != nil {
			return false
		}
		check(c.t, response.Body.Close())
		return response.StatusCode == http.StatusOK
	})
	c.takeSeat()
	return func(signal syscall.Signal) {
		check(c.t, node.Process.Signal(signal))
		_ = node.Wait() // a killed process has no status of its own
	}
}

// endsAtCy ends a server's input at a call that names cy, whose outcome is then unknown.
const endsAtCy = `while read -r line; do case $line in *'"cy"'*) exit ;; esac; printf '%s\n' "$line"; done | `

func remakeReleased(t *testing.T) {
	putBankOnPath(t, endsAtCy)
	one, two := layCell(t, "one", 1), layCell(t, "two", 1)
	directories := t.TempDir()
	kept := &released{Secrets: map[string]string{}, Authenticators: map[string]string{}, Answers: map[string]any{}}
	for _, c := range []*testCell{one, two} {
		c.nodes[0].cfg.Dir = filepath.Join(directories, c.name)
		kept.Secrets[c.name] = string(c.secret.Text())
	}

	stop := one.runRelease("long-holds")
	one.owner().enact("open floor ops", "open room desk on floor ops")
	rule := one.owner().do("POST /v1/levels:rule", fields{"scope": "f:ops", "hold_for": "3153600000s"})
	one.owner().yes(rule.text("id"), "", "confirmed")
	stop(syscall.SIGTERM)

	manifest := filepath.Join(t.TempDir(), "manifest.yaml")
	text := strings.ReplaceAll(releasedManifest, "MODEL", serve(t, scripted.NewModel(obey)))
	check(t, os.WriteFile(manifest, []byte(text), 0o600))
	stopOne := one.runRelease("release", "--manifest", manifest, "--peer", "two="+two.nodes[0].cfg.Seam)
	stopTwo := two.runRelease("release", "--peer", "one="+one.nodes[0].cfg.Seam)
	ada := kept.makePeople(one)
	kept.makeWork(one, ada)
	kept.makeHolds(one, ada)
	kept.makeParkedAsk(one)

	for path, changing := range releasedAnswers {
		kept.Answers[path] = withoutFields(one.owner().do("GET "+path, nil).json, changing)
	}
	kept.DID = one.status().Did
	writeReleased(t, "export.jsonl", []byte(one.owner().do("GET /v1/record", nil).body))
	writeReleased(t, "backup", []byte(one.owner().do("GET /v1/backup", nil).body))
	writeReleased(t, "cell.json", append(must(json.MarshalIndent(kept, "", " ")), '\n'))
	stopOne(syscall.SIGKILL)
	stopTwo(syscall.SIGKILL)

	var archive strings.Builder
	w := zip.NewWriter(&archive)
	check(t, w.AddFS(os.DirFS(directories)))
	check(t, w.Close())
	writeReleased(t, "directories.zip", []byte(archive.String()))
}

func writeReleased(t *testing.T, name string, data []byte) {
	check(t, os.WriteFile(filepath.Join(releasedDir, name), data, 0o600))
}

func (r *released) makePeople(one *testCell) (ada *caller) {
	owner := one.enrolledOwner()
	ada = owner.enrol("ada", "f:ops").login()
	gone := owner.enrol("gil", "")
	owner.do("POST /v1/people/gil:revoke", nil)
	for _, w := range []*caller{owner, ada, gone, owner.master("sam")} {
		r.Authenticators[w.name] = w.app.secret
	}
	return ada
}

func (r *released) makeWork(one *testCell, ada *caller) {
	owner := one.owner()
	owner.say("remember that the boiler is in the cellar", "replied", "Noted")
	ada.say("remember that deploys are on Tuesdays", "replied", "Noted")
	owner.stand("echo, every day at 09:00 in Europe/Oslo, good morning")
	owner.do("POST /v1/intentions/"+owner.stand("echo, hourly, say the time").Id+":rest", nil)
	r.Waking = ada.stand("echo, whenever an observation lands, say so").Id
	owner.do("POST /v1/drafts", fields{"template": "name: teller\nprompt: You count coins.\ncases: [{name: talks, ask: hi, contains: [hi]}]"})

	race := string(must(os.ReadFile("../docs/examples/worlds/race.json")))
	start := fields{"template": race, "scope": "f:ops/r:desk", "seed": "42"}
	ended := "/v1/worlds/" + owner.do("POST /v1/worlds", start).text("id")
	eventually(one.t, "the world ends", func() bool { return owner.do("GET "+ended, nil).text("status") != "running" })
	for _, path := range []string{ended, ended + "/frames", ended + "/recording"} {
		r.Answers[path] = owner.do("GET "+path, nil).json
	}

	start["seats"] = fields{"alice": "person:owner"}
	r.World = owner.do("POST /v1/worlds", start).text("id")
	eventually(one.t, "the world waits for a turn", func() bool {
		return len(decode[cellwardv1.World](owner.do("GET /v1/worlds/"+r.World, nil)).Turns) > 0
	})
}

func (r *released) makeHolds(one *testCell, ada *caller) {
	r.OpenAct = ada.held("open room vault on floor ops")
	r.OpenCall = ada.held(`clerk, call bank/ping {"to":"bo"}`)

	lost := ada.say(`clerk, call bank/ping {"to":"cy"}`, "held", "")
	ada.yes(lost.HoldId, "", "confirmed")
	r.UnknownCall = one.nextHold(lost, "unknown").Id
	one.awaitServer("bank", "healthy")
}

func (r *released) makeParkedAsk(one *testCell) {
	one.awaitPeer("two", "up")
	one.wantEnd(one.file("librarian@two, remember that "+oslo), "replied", "Noted")
	one.cut("two")
	parked := one.file("librarian@two, what is the weather?")
	eventually(one.t, "the ask parks", func() bool { return one.get(parked).Status == "parked" })
	r.Parked = parked.Id
}

var ofAnEnding = []string{"journey", "status", "replied_at", "spend", "reply", "served_by", "served_as", "reply_signature"}

// withoutFields returns decoded JSON with none of some fields, at any depth. Of an ask
// that has not ended, it keeps only what was asked.
func withoutFields(value any, names []string) any {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			withoutFields(item, names)
		}
	case fields:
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
