package ops

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	releasedDir  = "../testdata/released"
	releasedBank = "released-bank" // the command of the stored server
)

// released is cell.json: what the release said of the cell that it wrote.
type released struct {
	DID                     string
	Secrets, Authenticators map[string]string // by the name of a cell, and of a person

	OpenAct, OpenCall, UnknownCall string // holds
	Parked, Waking, World          string // an ask, an intention and a running world

	Answers map[string]any // by path
}

func readReleased(name string) []byte {
	return harness.Must(os.ReadFile(filepath.Join(releasedDir, name)))
}

func TestWhatTheReleaseWroteOpensWhole(t *testing.T) {
	if *remakeWith != "" {
		remakeReleased(t)
	}
	putBankOnPath(t, "")
	var r released
	harness.Check(t, json.Unmarshal(readReleased("cell.json"), &r))
	t.Run("the export", r.checkExport)
	t.Run("the directories", r.checkDirectories)
	t.Run("the backup", r.checkBackup)
}

// putBankOnPath makes releasedBank a command that serves MCP, after some words of the shell's.
func putBankOnPath(t *testing.T, before string) {
	dir := t.TempDir()
	script := "#!/bin/sh\n" + before + "exec '" + strings.Join(scripted.Process(dir).Command(), "' '") + "'\n"
	harness.Check(t, os.WriteFile(filepath.Join(dir, releasedBank), []byte(script), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// plan plans the two cells at free addresses, which their flags put in place of those that were stored.
func (r *released) plan(t *testing.T) (one, two *harness.Cell) {
	one, two = harness.PlanCell(t, "one", 1), harness.PlanCell(t, "two", 1)
	one.Knows(two)
	two.Knows(one)
	for _, c := range []*harness.Cell{one, two} {
		harness.Check(t, os.WriteFile(c.SecretFile, []byte(r.Secrets[c.Name]), 0o600))
		c.Secret = harness.Must(cell.ReadSecret(c.SecretFile))
	}
	mind := harness.Fields{
		"name": "local", "url": harness.Serve(t, scripted.NewModel(harness.Obey)), "model": "scripted",
	}
	mind["usd_per_mtok_in"] = 1
	one.Nodes[0].Config.Manifest = harness.Must(
		cell.ParseManifest([]byte(harness.JSONOf(harness.Fields{"minds": harness.List(mind)}))))
	return one, two
}

// reopen starts a cell whose seats have all lapsed, and returns the owner with a new one.
func reopen(c *harness.Cell) *harness.Caller {
	c.Start()
	proof := harness.Must(token.ProveSecret(c.Secret, time.Now()))
	c.Seat = c.Owner().Do("POST /v1/seats:owner", harness.Fields{"proof": proof}).Text("token")
	c.Client = c.NewClient(c.Seat, c.Nodes...)
	return c.Owner()
}

// person returns someone of the stored cell, with only codes that are later than any that it has spent.
func (r *released) person(c *harness.Cell, name string) *harness.Caller {
	now := time.Now().Unix() / 30
	app := &harness.Authenticator{Secret: r.Authenticators[name], Spent: []int64{now - 1, now}}
	return &harness.Caller{Node: c.Nodes[0], Name: name, App: app}
}

func (r *released) checkExport(t *testing.T) {
	report, err := audit.Verify(bytes.NewReader(readReleased("export.jsonl")), did.DID(r.DID))
	harness.Check(t, err)
	if !report.Selection.Whole() || report.Facts < 100 {
		t.Fatalf("got %+v", report)
	}
}

func (r *released) checkDirectories(t *testing.T) {
	one, two := r.plan(t)
	archive := harness.Must(zip.OpenReader(filepath.Join(releasedDir, "directories.zip")))
	defer archive.Close()
	for _, c := range []*harness.Cell{one, two} {
		harness.Check(t, os.CopyFS(c.Nodes[0].Config.Dir, harness.Must(fs.Sub(archive, c.Name))))
	}
	owner := reopen(one)
	r.checkAnswers(one)
	r.checkRecord(one)

	ada := r.person(one, "ada").Login()
	r.person(one, "sam").Login().Do("GET /v1/nodes", nil)
	gone := r.person(one, "gil")
	gone.RefusedAtLogin(gone.App.Code())
	r.checkWork(one, ada)

	ada.Yes(r.OpenAct, "", "confirmed")
	owner.Expect(200, "u:one/f:ops/r:vault", "GET /v1/levels", nil)
	call := ada.Yes(r.OpenCall, "", "confirmed")
	one.WantEnd(&cellwardv1.Ask{Id: call.AskId}, "replied", `done | {"to":"bo"}`)
	lost := one.Resolve(owner.Hold(r.UnknownCall), "retry")
	one.WantEnd(&cellwardv1.Ask{Id: lost.AskId}, "replied", `done | {"to":"cy"}`)

	reopen(two)
	one.Heal("two")
	one.WantEnd(&cellwardv1.Ask{Id: r.Parked}, "replied", harness.Oslo)
	one.Want("the peer's alarm", one.Peer("two").Alarm, "")
}

func (r *released) checkBackup(t *testing.T) {
	one, _ := r.plan(t)
	harness.Must(cell.Restore(filepath.Join(releasedDir, "backup"), one.Nodes[0].Config.Dir, one.SecretFile))
	owner := reopen(one)
	one.Want("the people", owner.Statuses(), "[ada:suspended gil:revoked owner:enrolled sam:suspended]")
	owner.Reinstate()
	r.checkAnswers(one, "/v1/holds")
	r.checkRecord(one)
	r.checkWork(one, r.person(one, "ada").Login())

	for _, id := range []string{r.OpenAct, r.OpenCall, r.UnknownCall} {
		one.Want("a hold that may have run since the backup", owner.Hold(id).Status, "unknown")
	}
	call := one.Resolve(owner.Hold(r.OpenCall), "retry")
	one.WantEnd(&cellwardv1.Ask{Id: call.AskId}, "replied", `done | {"to":"bo"}`)
}

// checkAnswers finds all that the release's doors said in what today's say, but for some paths.
func (r *released) checkAnswers(one *harness.Cell, except ...string) {
	one.Want("the cell's key", one.Status().Did, r.DID)
	one.AwaitServer("bank", "healthy")
	one.Owner().Expect(200, "/v1?key=[redacted]", "GET /v1/minds", nil)
	for path, was := range r.Answers {
		if slices.Contains(except, path) {
			continue
		}
		if lost := missingJSON(was, one.Owner().Do("GET "+path, nil).JSON); lost != "" {
			one.T.Errorf("GET %s lacks %s", path, lost)
		}
	}
}

// missingJSON says what of some decoded JSON is not in another, which may have more fields and items.
func missingJSON(was, now any) string {
	switch was := was.(type) {
	case harness.Fields:
		now, _ := now.(harness.Fields)
		for name, field := range was {
			if lost := missingJSON(field, now[name]); lost != "" {
				return name + ": " + lost
			}
		}
	case []any:
		now, _ := now.([]any)
		for _, item := range was {
			if !slices.ContainsFunc(now, func(other any) bool { return missingJSON(item, other) == "" }) {
				return string(harness.Must(json.Marshal(item)))
			}
		}
	default:
		if was != now {
			return fmt.Sprintf("%v (it is %v)", was, now)
		}
	}
	return ""
}

// checkRecord finds that today's export verifies, and begins with the release's facts.
func (r *released) checkRecord(one *harness.Cell) {
	today := one.Owner().Do("GET /v1/record", nil).Body
	harness.Must(audit.Verify(strings.NewReader(today), did.DID(r.DID)))
	was := strings.Split(strings.TrimSpace(string(readReleased("export.jsonl"))), "\n")
	now := strings.Split(today, "\n")
	for i := 1; i < len(was)-1; i++ { // between the header and the trailer
		var old, kept harness.Fields
		harness.Check(one.T, json.Unmarshal([]byte(was[i]), &old))
		harness.Check(one.T, json.Unmarshal([]byte(now[i]), &kept))
		delete(old, "proof") // it is for a tree of one size
		if lost := missingJSON(old, kept); lost != "" {
			one.T.Fatalf("fact %d lacks %s", i, lost)
		}
	}
}

// checkWork finds that notes are recalled, an intention wakes and a world goes on.
func (r *released) checkWork(one *harness.Cell, ada *harness.Caller) {
	owner := one.Owner()
	owner.Say("librarian, where is the boiler?", "replied", "cellar")
	ada.Say("librarian, when are deploys?", "replied", "Tuesdays")

	ada.Do("POST /v1/markers", harness.Fields{"kind": "observation", "words": "the disk is full"})
	harness.Eventually(one.T, "the intention runs", func() bool { return ada.Intention(r.Waking).Runs > 0 })

	// Its turn has timed out unless the files are new, so it may have moved on by itself.
	world := harness.Decode[cellwardv1.World](owner.Do("GET /v1/worlds/"+r.World, nil))
	one.Want("the running world", harness.List(world.Status, world.Seed), "[running 42]")
	harness.Eventually(one.T, "the world takes a move", func() bool {
		return one.Nodes[0].Rest("POST /v1/worlds/"+r.World+":play", `{"action": "sprint"}`).Status == 200
	})
}
