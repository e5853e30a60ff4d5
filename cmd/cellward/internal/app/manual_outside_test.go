//go:build outside

package app

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

func TestTheREADMEAsItIsPrinted(t *testing.T) {
	t.Parallel()
	// These take minutes, and are steps of CI in their own right.
	inCI := map[string]string{"go test ./...": "go test ./...", "cellward drill": `"$CELLWARD_BIN" drill`}
	ci := strings.Split(string(must(os.ReadFile(repo+"/.ci/run"))), "\n")

	r, printed := newReader(t), ""
	for _, s := range readPage("README.md").steps() {
		switch {
		case inCI[s.line] != "":
			if !slices.Contains(ci, inCI[s.line]) {
				t.Errorf(".ci/run no longer runs %s", s.line)
			}
		case strings.Contains(s.line, "--mind"): // another way to start, so it has cells of its own
			other := newReader(t)
			other.swaps = append(other.swaps, "http://127.0.0.1:11434", serveHTTP(t, scripted.NewModel(obey)))
			other.do(s)
			other.do(step{line: "Who is there?", prompt: true, shows: []string{"You said: Who is there?"}})
			other.up.interruptGroup()
		default:
			printed = r.do(s)
		}
	}
	if !strings.Contains(printed, "parked") || !strings.Contains(printed, oslo) {
		t.Errorf("the last ask was to park and resume, and gave %s", printed)
	}
}

// guides are the pages whose commands are run, each from a fresh directory.
var guides = []string{
	"first-hour", "toolsets", "policies", "studio", "peers", "operations", "audit",
	"shelf", "holds", "people", "minds", "bodies", "outside-bodies", "intentions", "watches", "rotation", "erasure",
}

const practiceCell = "docs/first-hour.md#a-practice-cell"

// notRun has the sections that their own page's walk leaves out, and why.
// Other tests check that their commands and flags exist.
var notRun = map[string]string{
	practiceCell:                          "it starts afresh, for the other pages",
	"docs/operations.md#open-the-door":    "it needs the machines' names and their certificates",
	"docs/operations.md#change-the-nodes": "it needs more machines",
}

func TestTheGuidesAsTheyArePrinted(t *testing.T) {
	t.Parallel()
	for _, name := range guides {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, path := newReader(t), "docs/"+name+".md"
			guide := readPage(path)
			if len(guide.steps()) == 0 {
				t.Fatal("it has no commands")
			}
			if name == "operations" {
				r.standInForAMachine()
			} else if !slices.ContainsFunc(guide.steps(), step.startsCells) {
				r.startPracticeCell()
			}
			for _, b := range guide.blocks {
				if notRun[path+"#"+b.section] == "" {
					r.follow(b)
				}
			}
		})
	}
}

// A manifest that is to be saved has its file's name in its first line.
var savedAs = regexp.MustCompile(`^# (\S+\.yaml)\n`)

func (r *reader) follow(b block) {
	r.t.Helper()
	if m := savedAs.FindStringSubmatch(b.text); m != nil {
		r.put(m[1], r.swap(b.text))
	}
	for _, s := range b.steps() {
		r.do(s)
	}
}

// startPracticeCell gives each cell one node, to save time. The guides that print these lines have three.
func (r *reader) startPracticeCell() {
	path, section, _ := strings.Cut(practiceCell, "#")
	blocks := readPage(path).blocks
	for _, s := range blocks[slices.IndexFunc(blocks, func(b block) bool { return b.section == section })].steps() {
		if s.startsCells() {
			s.line += " --nodes 1"
		}
		r.do(s)
	}
}

func (s step) startsCells() bool { return strings.Contains(s.line, "cellward up") }

// standInForAMachine moves the system's directories into the reader's, unpacks an archive there,
// and has a script play systemd for a cell of one node.
func (r *reader) standInForAMachine() {
	for _, dir := range []string{"/usr/local/bin", "/etc/cellward", "/etc/systemd/system", "/var/lib", "/var/backups"} {
		check(r.t, os.MkdirAll(r.dir+dir, 0o700))
		r.swaps = append(r.swaps, dir, r.dir+dir)
	}
	r.swaps = append(r.swaps, ":4700", fmt.Sprint(":", r.port+100), ":4900", fmt.Sprint(":", r.port+300))
	check(r.t, os.CopyFS(r.dir, os.DirFS(repo+"/deploy/systemd")))
	check(r.t, os.Symlink(must(os.Executable()), r.dir+"/cellward"))

	unit := string(must(os.ReadFile(r.dir + "/cellward.service")))
	serve := r.swap(regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(unit)[1]) +
		" --node a --join " + r.addr(100) + " --metrics " + r.addr(300) + r.ports(0)
	r.env = append(r.env, "SERVE="+serve, r.swap("CREDENTIALS_DIRECTORY=/etc/cellward"),
		"CELLWARD_URL=http://"+r.addr(0))
	check(r.t, os.Symlink(must(filepath.Abs("testdata/systemctl")), r.dir+"/self/systemctl"))
	for _, needsRoot := range []string{"useradd", "chown"} {
		check(r.t, os.Symlink(must(exec.LookPath("true")), r.dir+"/self/"+needsRoot))
	}
	r.t.Cleanup(func() { r.finish("systemctl stop cellward", exitDone) })
}
