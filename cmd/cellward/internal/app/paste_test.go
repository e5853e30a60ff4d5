package app

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

var printedCommand = regexp.MustCompile("(?m)cellward [a-z][^`\n]*")

// paste gives a real shell the printed command that begins with some words, and returns what that says.
func (sh *shell) paste(printed, start string) string {
	sh.t.Helper()
	for _, line := range printedCommand.FindAllString(printed, -1) {
		if !strings.HasPrefix(line, "cellward "+start) {
			continue
		}
		cmd := exec.Command("sh", "-c", "cellward() { "+terminal.ShellWord(must(os.Executable()))+` "$@"; }; `+line)
		cmd.Dir, cmd.Env = sh.dir, sh.env
		said, err := cmd.CombinedOutput()
		if err != nil {
			sh.t.Fatalf("pasting %s: %v\n%s", line, err, said)
		}
		return string(said)
	}
	sh.t.Fatalf("no `cellward %s` in:\n%s", start, printed)
	return ""
}

// Nothing is saved here, so a command that drops or mangles a flag finds no cell or no seat.
func TestAPrintedCommandCanBePasted(t *testing.T) {
	sh := newShell(t)
	sh.start("serve --dir a --peer two=" + sh.addr(201) + sh.ports(0))
	sh.awaitReady(0)
	const seatFile = "the owner's  $seat"
	sh.write(seatFile, sh.read("a/owner.seat"))
	run := func(line string, more ...string) string {
		j := sh.start(line, append(more, "--url", sh.addr(0), "--seat-file", seatFile)...)
		j.status()
		return j.stdout.String() + j.stderr.String()
	}
	want := func(got, words string) {
		t.Helper()
		if !strings.Contains(got, words) {
			t.Errorf("want %q in:\n%s", words, got)
		}
	}

	want(sh.paste(run("level open f:ops"), "yes"), "Opened floor ops")
	waited := run("ask --timeout 1s open floor two")
	want(sh.paste(waited, "show"), "held")
	want(sh.paste(run("status"), "holds"), "Open floor two")
	want(sh.paste(run("tree"), "cancel"), "is cancelled")
	want(sh.paste(run("ask --timeout 1s echo@two, hello"), "stop"), "cancelled")
	want(sh.paste(run("intention add echo, hourly, say hi"), "intention rest"), "rest")
	run("intention add echo, hourly, say bye")
	want(sh.paste(run("tree --kind intention --limit 1"), "ask stop"), "Rested")
	sh.paste(run("peer cut two"), "peer heal")
	run("peer cut two")
	sh.paste(run("peer ls"), "peer heal")
	want(sh.paste(run("tool ls"), "server ls"), "The shelf is empty")

	// This act is not over at its Yes, so `yes` says how to see what comes of it.
	agreed := sh.paste(run("ask --timeout 1s objective: 1. echo@two, hello"), "yes")
	want(sh.paste(agreed, "show"), "echo@two")

	race := must(filepath.Abs("../../../../docs/examples/worlds/race.json"))
	started := run("world start --seat alice=person:owner", race)
	want(sh.paste(started, "world show"), "Race to 10")
	sh.paste(started, "stop")
}

func TestUpRefusesAMindWhoseURLHasASecret(t *testing.T) {
	sh := newShell(t)
	for _, address := range []string{"ada:sesame@127.0.0.1:1", "http://127.0.0.1:1/v1?key=sesame"} {
		j := sh.start("up --model m --mind " + address)
		if j.status() == exitDone || !strings.Contains(j.stderr.String(), "url_env, with --mind-url-env") ||
			strings.Contains(j.stderr.String(), "sesame") {
			t.Error(j)
		}
	}
	sh.env = append(sh.env, "MIND_URL=http://"+sh.addr(300)+"?key=sesame")
	sh.start("up --cells one --nodes 1 --model m --mind-url-env MIND_URL --port " +
		strings.Split(sh.addr(0), ":")[1]).awaits("Try:")
	sh.ok("$MIND_URL", "mind ls")
	sh.ok("at the URL in $MIND_URL", "server add --name docs --url-env MIND_URL")
}
