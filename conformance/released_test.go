package conformance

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
	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	releasedDir  = "testdata/released"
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

func readReleased(name string) []byte { return must(os.ReadFile(filepath.Join(releasedDir, name))) }

func TestWhatTheReleaseWroteOpensWhole(t *testing.T) {
	if *remakeWith != "" {
		remakeReleased(t)
	}
	putBankOnPath(t, "")
	var r released
	check(t, json.Unmarshal(readReleased("cell.json"), &r))
	t.Run("the export", r.checkExport)
	t.Run("the directories", r.checkDirectories)
	t.Run("the backup", r.checkBackup)
}

// putBankOnPath makes releasedBank a command that serves MCP, after some words of the shell's.
func putBankOnPath(t *testing.T, before string) {
	dir := t.TempDir()
	script := "#!/bin/sh\n" + before + "exec '" + strings.Join(scripted.Process(dir).Command(), "' '") + "'\n"
	check(t, os.WriteFile(filepath.Join(dir, releasedBank), []byte(script), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// lay plans the two cells at free addresses, which their flags put in place of those that were stored.
func (r *released) lay(t *testing.T) (one, two *testCell) {
	one, two = layCell(t, "one", 1), layCell(t, "two", 1)
	one.knows(two)
	two.knows(one)
	for _, c := range []*testCell{one, two} {
		check(t, os.WriteFile(c.secretFile, []byte(r.Secrets[c.name]), 0o600))
		c.secret = must(cell.ReadSecret(c.secretFile))
	}
	mind := fields{"name": "local", "url": serve(t, scripted.NewModel(obey)), "model": "scripted"}
	mind["usd_per_mtok_in"] = 1
	one.nodes[0].cfg.Manifest = must(cell.ParseManifest([]byte(jsonOf(fields{"minds": list(mind)}))))
	return one, two
}

// reopen starts a cell whose seats have all lapsed, and returns the owner with a new one.
func (c *testCell) reopen() *caller {
	c.start()
	proof := must(token.ProveSecret(c.secret, time.Now()))
	c.seat = c.owner().do("POST /v1/seats:owner", fields{"proof": proof}).text("token")
	c.Client = c.client(c.seat, c.nodes...)
	return c.owner()
}

// person returns someone of the stored cell, with only codes that are later than any that it has spent.
func (r *released) person(c *testCell, name string) *caller {
	now := time.Now().Unix() / 30
	app := &authenticator{secret: r.Authenticators[name], spent: []int64{now - 1, now}}
	return &caller{node: c.nodes[0], name: name, app: app}
}

func (r *released) checkExport(t *testing.T) {
	report, err := audit.Verify(bytes.NewReader(readReleased("export.jsonl")), did.DID(r.DID))
	check(t, err)
	if !report.Selection.Whole() || report.Facts < 100 {
		t.Fatalf("got %+v", report)
	}
}

func (r *released) checkDirectories(t *testing.T) {
	one, two := r.lay(t)
	archive := must(zip.OpenReader(filepath.Join(releasedDir, "directories.zip")))
	defer archive.Close()
	for _, c := range []*testCell{one, two} {
		check(t, os.CopyFS(c.nodes[0].cfg.Dir, must(fs.Sub(archive, c.name))))
	}
	owner := one.reopen()
	r.checkAnswers(one)
	r.checkRecord(one)

	ada := r.person(one, "ada").login()
	r.person(one, "sam").login().do("GET /v1/nodes", nil)
	gone := r.person(one, "gil")
	gone.refusedAtLogin(gone.app.code())
	r.checkWork(one, ada)

	ada.yes(r.OpenAct, "", "confirmed")
	owner.expect(200, "u:one/f:ops/r:vault", "GET /v1/levels", nil)
	call := ada.yes(r.OpenCall, "", "confirmed")
	one.wantEnd(&cellwardv1.Ask{Id: call.AskId}, "replied", `done | {"to":"bo"}`)
	lost := one.resolve(owner.hold(r.UnknownCall), "retry")
	one.wantEnd(&cellwardv1.Ask{Id: lost.AskId}, "replied", `done | {"to":"cy"}`)

	two.reopen()
	one.heal("two")
	one.wantEnd(&cellwardv1.Ask{Id: r.Parked}, "replied", oslo)
	one.want("the peer's alarm", one.peer("two").Alarm, "")
}

func (r *released) checkBackup(t *testing.T) {
	one, _ := r.lay(t)
	must(cell.Restore(filepath.Join(releasedDir, "backup"), one.nodes[0].cfg.Dir, one.secretFile))
	owner := one.reopen()
	one.want("the people", owner.statuses(), "[ada:suspended gil:revoked owner:enrolled sam:suspended]")
	owner.reinstate()
	r.checkAnswers(one, "/v1/holds")
	r.checkRecord(one)
	r.checkWork(one, r.person(one, "ada").login())

	for _, id := range []string{r.OpenAct, r.OpenCall, r.UnknownCall} {
		one.want("a hold that may have run since the backup", owner.hold(id).Status, "unknown")
	}
	call := one.resolve(owner.hold(r.OpenCall), "retry")
	one.wantEnd(&cellwardv1.Ask{Id: call.AskId}, "replied", `done | {"to":"bo"}`)
}

// checkAnswers finds all that the release's doors said in what today's say, but for some paths.
func (r *released) checkAnswers(one *testCell, except ...string) {
	one.want("the cell's key", one.status().Did, r.DID)
	one.awaitServer("bank", "healthy")
	one.owner().expect(200, "/v1?key=[redacted]", "GET /v1/minds", nil)
	for path, was := range r.Answers {
		if slices.Contains(except, path) {
			continue
		}
		if lost := missingJSON(was, one.owner().do("GET "+path, nil).json); lost != "" {
			one.t.Errorf("GET %s lacks %s", path, lost)
		}
	}
}

// missingJSON says what of some decoded JSON is not in another, which may have more fields and items.
func missingJSON(was, now any) string {
	switch was := was.(type) {
	case fields:
		now, _ := now.(fields)
		for name, field := range was {
			if lost := missingJSON(field, now[name]); lost != "" {
				return name + ": " + lost
			}
		}
	case []any:
		now, _ := now.([]any)
		for _, item := range was {
			if !slices.ContainsFunc(now, func(other any) bool { return missingJSON(item, other) == "" }) {
				return string(must(json.Marshal(item)))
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
func (r *released) checkRecord(one *testCell) {
	today := one.owner().do("GET /v1/record", nil).body
	must(audit.Verify(strings.NewReader(today), did.DID(r.DID)))
	was := strings.Split(strings.TrimSpace(string(readReleased("export.jsonl"))), "\n")
	now := strings.Split(today, "\n")
	for i := 1; i < len(was)-1; i++ { // between the header and the trailer
		var old, kept fields
		check(one.t, json.Unmarshal([]byte(was[i]), &old))
		check(one.t, json.Unmarshal([]byte(now[i]), &kept))
		delete(old, "proof") // it is for a tree of one size
		if lost := missingJSON(old, kept); lost != "" {
			one.t.Fatalf("fact %d lacks %s", i, lost)
		}
	}
}

// checkWork finds that notes are recalled, an intention wakes and a world goes on.
func (r *released) checkWork(one *testCell, ada *caller) {
	owner := one.owner()
	owner.say("librarian, where is the boiler?", "replied", "cellar")
	ada.say("librarian, when are deploys?", "replied", "Tuesdays")

	ada.do("POST /v1/markers", fields{"kind": "observation", "words": "the disk is full"})
	eventually(one.t, "the intention runs", func() bool { return ada.intention(r.Waking).Runs > 0 })

	// Its turn has timed out unless the files are new, so it may have moved on by itself.
	world := decode[cellwardv1.World](owner.do("GET /v1/worlds/"+r.World, nil))
	one.want("the running world", list(world.Status, world.Seed), "[running 42]")
	eventually(one.t, "the world takes a move", func() bool {
		return one.nodes[0].rest("POST /v1/worlds/"+r.World+":play", `{"action": "sprint"}`).status == 200
	})
}
