package app

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const oslo = "the weather in Oslo is 4 °C and raining"

// readmeLine runs the README's example for a program, against this shell's cells.
func (sh *shell) readmeLine(program string) string {
	sh.t.Helper()
	readme := string(must(os.ReadFile("../../../../README.md")))
	line := regexp.MustCompile(`(?m)^` + program + ` (?:.*\\\n)*.*`).FindString(readme)
	cmd := exec.Command("sh", "-c", strings.ReplaceAll(line, "127.0.0.1:4600", sh.addr(0)))
	cmd.Dir, cmd.Env = sh.dir, sh.env
	out, err := cmd.CombinedOutput()
	if line == "" || err != nil {
		sh.t.Fatalf("%q: %v: %s", line, err, out)
	}
	return string(out)
}

func TestUpAnswersAcrossTheSeamAndStillDoesAfterARestart(t *testing.T) {
	sh := newShell(t)
	up := sh.start(fmt.Sprint("up --port ", sh.port))
	must(io.WriteString(up.stdin,
		"librarian@two, remember that "+oslo+"\r\n\necho@three, hi\nlibrarian@two, what is the weather?"))
	check(t, up.stdin.Close())
	up.awaits("My note says: “" + oslo + "”").awaits("librarian answered in cell two")
	if got := up.stderr.String(); got != `there is no cell named "three"; the cells are one (this one), two`+"\n" {
		t.Errorf("up is not quiet: %s", got)
	}
	dids := regexp.MustCompile(`did:key:\w+`).FindAllString(up.stdout.String(), -1)
	pids := regexp.MustCompile(`pid (\d+)`).FindAllStringSubmatch(up.stdout.String(), -1)
	if len(dids) != 2 || len(pids) != 6 || !strings.Contains(up.stdout.String(), sh.addr(12)) {
		t.Fatal(up)
	}

	// QUIC's own warning about its buffers goes past any logger, unless it is turned off.
	if log := sh.read(".cellward/one/n0.log"); strings.Contains(log, "quic-go") || strings.Count(log, "UDP buffers") > 1 {
		t.Errorf("the node's log has %s", log)
	}

	answers := func() {
		t.Helper()
		ask := sh.start("ask librarian@two, what is the weather?")
		if ask.status() != exitDone || !strings.Contains(ask.stdout.String(), oslo) ||
			!strings.Contains(ask.stderr.String(), "answered in cell two") {
			t.Fatal(ask)
		}
		for _, program := range []string{"curl", "grpcurl"} {
			if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
				t.Logf("%s is not installed, so the README's line for it was not run", program)
			} else if got := sh.readmeLine(program); !strings.Contains(got, oslo) ||
				!strings.Contains(got, "answered in cell two") {
				t.Fatalf("%s gave %s", program, got)
			}
		}
	}
	answers()
	sh.fails(exitFailed, "is locked", "up")
	sh.fails(exitFailed, "is in use; stop what has it, or choose another --port",
		fmt.Sprint("up --dir other --port ", sh.port))

	if up.interrupt() != exitDone {
		t.Fatal(up)
	}
	for _, pid := range pids {
		if syscall.Kill(must(strconv.Atoi(pid[1])), 0) == nil {
			t.Errorf("node %s outlived up", pid[1])
		}
	}
	sh.fails(exitFailed, "no cell answers at http://"+sh.addr(0), "status")
	sh.fails(exitFailed, "have 3 nodes", "up --nodes 1")

	again := sh.start("up").awaits("Try:")
	if got := regexp.MustCompile(`did:key:\w+`).FindAllString(again.stdout.String(), -1); !slices.Equal(got, dids) {
		t.Fatalf("the cells were %v and are %v", dids, got)
	}
	answers()
}

func TestTheTerminalsCommands(t *testing.T) {
	sh := newShell(t)
	up := sh.start(fmt.Sprint("up --nodes 1 --port ", sh.port)).awaits("Try:")
	feed := sh.start("feed --json --after 0")
	sh.ok("leader", "status")
	sh.ok("Cell two", "status --cell two")
	sh.ok("Cell two", "status --url localhost:"+strconv.Itoa(sh.port+10))

	// A pipe gets a reply's own bytes. What is laid out for a person cannot steer the terminal.
	const tricky = "\x1b[2Jtwo\nlines"
	sh.ok(tricky, "ask echo,", tricky)
	var list struct{ Asks []struct{ ID, Reply string } }
	check(t, json.Unmarshal([]byte(sh.ok("", "asks --json")), &list))
	shown := sh.ok(`\u001b[2Jtwo lines`, "asks") + sh.ok("journey", "show "+list.Asks[0].ID)
	if strings.Contains(shown, "\x1b") || list.Asks[0].Reply != tricky {
		t.Fatal(shown)
	}
	once := "ask --no-wait --idempotency-key k echo, once"
	sh.ok(sh.ok("", once), once)

	sh.ok("is cut for 1h", "peer cut two --for 1h")
	waiting := sh.start("ask echo@two, patience").awaits("parked")
	must(io.WriteString(up.stdin, "echo@two, in the background\necho, the prompt is free\n"))
	up.awaits("\nthe prompt is free")
	sh.fails(exitFailed, "the ask is parked and goes on", "ask --timeout 1s echo@two, impatience")
	id := strings.TrimSpace(sh.ok("", "ask --no-wait echo@two, never mind"))
	sh.ok("is cancelled", "stop "+id)
	sh.ok("cut until", "peer ls")
	sh.ok("patience", "asks --status parked")
	sh.ok("is open", "peer heal two")
	if waiting.status() != exitDone || waiting.stdout.String() != "patience\n" {
		t.Fatal(waiting)
	}
	up.awaits("\nin the background")
	if feed.awaits(`"kind":"ask.cancelled","id":"`+id).interrupt() != exitDone {
		t.Fatal(feed)
	}

	sh.fails(exitFailed, "refused: cell two has no body named clerk", "ask clerk@two, pay")
	sh.fails(exitFailed, "this cell has echo, librarian", "ask @clerk pay")
	sh.fails(exitFailed, "there is no ask", "show none")
	sh.fails(exitFailed, "the peers are two", "peer cut three")
	sh.fails(exitFailed, "not seated", "status --seat-file .cellward/two/owner.seat")
	sh.fails(exitFailed, "not seated", "status --url "+sh.addr(50)) // the saved seat goes to no other address
	sh.fails(exitFailed, "is not the secret of the cell", "login --secret-file .cellward/two/cell.secret")

	// A secret that went through a Windows editor is the same secret.
	secret := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(sh.dir, ".cellward/two/cell.secret")))))
	check(t, os.WriteFile(filepath.Join(sh.dir, "secret.txt"), []byte("\ufeff"+secret+"\r\n"), 0o600))
	var seat struct{ ID string }
	check(t, json.Unmarshal([]byte(sh.ok("token", "login --json --secret-file secret.txt --url "+sh.addr(10))), &seat))
	sh.ok("Cell two", "status")
	sh.ok(seat.ID, "seat ls")
	sh.ok("revoked", "seat revoke "+seat.ID)
	sh.fails(exitFailed, "not seated", "status")
}
