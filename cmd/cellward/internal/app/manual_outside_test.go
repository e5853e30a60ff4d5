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
	"syscall"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

func TestTheREADMEAsItIsPrinted(t *testing.T) {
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

func TestTheFirstHourAnAuditAndTheStudioAsTheyArePrinted(t *testing.T) {
	r := newReader(t)
	r.swaps = append(r.swaps, "9000", fmt.Sprint(r.port+50))
	const examples = "docs/examples/first-hour/"
	check(t, os.MkdirAll(filepath.Join(r.dir, examples), 0o700))
	for _, file := range must(os.ReadDir(filepath.Join(repo, examples))) {
		r.put(examples+file.Name(), r.swap(string(must(os.ReadFile(filepath.Join(repo, examples, file.Name()))))))
	}
	for _, s := range readPage("docs/first-hour.md").steps() {
		r.do(s)
	}
	for _, s := range readPage("docs/audit.md").steps() {
		r.do(s)
	}
	studio := readPage("docs/studio.md")
	studio.blocks = studio.blocks[:1] // the others are about agents of the reader's own
	for _, s := range studio.steps() {
		r.do(s)
	}
	r.ok("clerk: version 2 at the universe, active", "ask show the seats")
}

// A reader types what a page prints. It changes only ports, ids, and where up keeps its cells.
type reader struct {
	*shell
	swaps []string // in pairs: what the page has, and what stands for it here
	up    *job
}

func newReader(t *testing.T) *reader {
	r := &reader{shell: newShell(t)}
	bin := filepath.Join(r.dir, "bin")
	r.env = append(r.env, "PATH="+bin+":"+os.Getenv("PATH"))
	r.swaps = []string{":4600", fmt.Sprint(":", r.port)}
	return r
}

func (r *reader) swap(text string) string { return strings.NewReplacer(r.swaps...).Replace(text) }

// do takes a step, checks that it prints what the page shows, and returns that.
func (r *reader) do(s step) (printed string) {
	r.t.Helper()
	line := r.swap(s.line)
	r.t.Log(line)
	if s.prompt {
		before := len(r.up.stdout.String())
		must(fmt.Fprintln(r.up.stdin, line))
		return r.await(s.shows, func() string { return r.up.stdout.String()[before:] })
	}
	if strings.Contains(line, "cellward up") {
		r.up = r.terminal(fmt.Sprintf("%s --dir '%s/.cellward' --port %d", line, r.dir, r.port))
		return r.await(s.shows, r.up.awaits("Try:").stdout.String)
	}
	if strings.HasPrefix(line, "cellward show ") || line == "cellward tool ls" {
		// These look at work that goes on by itself, which a person is too slow to outrun.
		return r.await(s.shows, func() string { return r.ok("", strings.TrimPrefix(line, "cellward ")) })
	}
	j := r.terminal(line)
	if !strings.HasPrefix(line, "go run ") { // which is a server
		want := exitDone
		if slices.ContainsFunc(s.shows, func(shown string) bool { return strings.HasPrefix(shown, "cellward: ") }) {
			want = exitFailed
		}
		if j.status() != want {
			r.t.Fatalf("want status %d; got %d: %s", want, j.status(), j)
		}
	}
	return r.await(s.shows, j.stdout.String)
}

// terminal gives a line to a shell, with both streams in one. The go command
// runs in the repository, with the caller's caches.
func (r *reader) terminal(line string) *job {
	cmd := exec.Command("bash", "-o", "pipefail", "-c", "exec 2>&1; "+line)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.dir, r.env, &syscall.SysProcAttr{Setpgid: true}
	if strings.HasPrefix(line, "go ") {
		settings := must(exec.Command("go", "env", "GOENV").Output())
		cmd.Dir, cmd.Env = repo, append(os.Environ(), "GOENV="+strings.TrimSpace(string(settings)),
			"GOBIN="+r.dir+"/bin", "XDG_CONFIG_HOME="+r.dir+"/config")
	}
	j := r.launch(cmd, func() {})
	r.t.Cleanup(j.interruptGroup)
	return j
}

// interruptGroup is Ctrl-C, which reaches the child of go run too.
func (j *job) interruptGroup() {
	select {
	case <-j.ended:
	default:
		_ = syscall.Kill(-j.cmd.Process.Pid, syscall.SIGINT)
		<-j.ended
	}
}

var anID = regexp.MustCompile(`\b[a-z2-7]{24}\b`)

// await looks until it sees the lines shown, in which "…" is anything. It learns
// what the page's ids stand for.
func (r *reader) await(shows []string, look func() string) (printed string) {
	r.t.Helper()
	shown := strings.NewReplacer("\n…\n", "\n…").Replace(r.swap(strings.Join(shows, "\n")))
	shown = strings.TrimSuffix(strings.TrimPrefix(shown, "…\n"), "\n…")
	pattern := anID.ReplaceAllLiteralString(regexp.QuoteMeta(shown), `(\w{24})`)
	lines := regexp.MustCompile(`(?s)` + strings.ReplaceAll(pattern, "…", ".*?"))
	var found []string
	defer func() {
		if found == nil {
			r.t.Logf("the page shows:\n%s\nand this was printed:\n%s", shown, printed)
		}
	}()
	eventually(r.t, "it prints what the page shows", func() bool {
		printed = look()
		found = lines.FindStringSubmatch(printed)
		return found != nil
	})
	for i, id := range anID.FindAllString(shown, -1) {
		r.swaps = append(r.swaps, id, found[i+1])
	}
	return printed
}
