//go:build outside

package app

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// A reader types what a page prints. It changes only ports, paths and the words in capitals.
type reader struct {
	*shell
	swaps []string                 // in pairs: what the page has, and what stands for it here
	up    *job                     // the latest
	hold  string                   // the latest that was printed
	user  string                   // who logged in last
	codes map[string]func() string // each person's authenticator
}

// newReader begins with nothing but the examples and, unless the page installs it, the command.
func newReader(t *testing.T) *reader {
	r := &reader{shell: newShell(t), user: "owner", codes: make(map[string]func() string)}
	r.env = append(r.env, "PATH="+r.dir+"/bin:"+r.dir+"/self:"+os.Getenv("PATH"),
		"PYTHONPATH="+must(filepath.Abs(repo+"/gateway/python/src")), "PYTHONDONTWRITEBYTECODE=1")
	r.swaps = []string{
		":4600", fmt.Sprint(":", r.port), " 4610", fmt.Sprint(" ", r.port+10),
		":9000", fmt.Sprint(":", r.port+50), " 9000", fmt.Sprint(" ", r.port+50),
	}
	check(t, os.Mkdir(r.dir+"/self", 0o700))
	check(t, os.Symlink(must(os.Executable()), r.dir+"/self/cellward"))
	check(t, fs.WalkDir(os.DirFS(repo), "docs/examples", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() {
			return os.MkdirAll(filepath.Join(r.dir, path), 0o700)
		}
		r.put(path, r.swap(string(must(os.ReadFile(filepath.Join(repo, path))))))
		return nil
	}))
	return r
}

func (r *reader) swap(text string) string { return strings.NewReplacer(r.swaps...).Replace(text) }

var (
	// These run until they are stopped.
	aServer = regexp.MustCompile(`^(go run|python) `)
	// These look at work that goes on by itself, which a person is too slow to outrun.
	aLook = regexp.MustCompile(`^cellward (show|holds|calls|tree|\w+ ls)\b`)

	anID      = regexp.MustCompile(`\b[a-z2-7]{24}\b`)
	aHold     = regexp.MustCompile(`cellward yes ([a-z2-7]{24})`)
	aCell     = regexp.MustCompile(`(?m)^cell (\w+) +(did:key:\w+)`)
	anAccount = regexp.MustCompile(`^cellward (enroll|login) (\w+)`)
)

// do takes a step, checks that it prints what the page shows, and returns that.
func (r *reader) do(s step) (printed string) {
	r.t.Helper()
	verb, person := "", ""
	if m := anAccount.FindStringSubmatch(s.line); m != nil {
		verb, person = m[1], m[2]
	}
	if verb == "login" {
		r.user = person
	}
	printed = r.enter(r.fillIn(s.line), s)
	if verb == "enroll" {
		r.codes[person] = authenticator(printed)
	}
	for _, m := range aHold.FindAllStringSubmatch(printed, -1) {
		r.hold = m[1]
	}
	for _, m := range aCell.FindAllStringSubmatch(printed, -1) {
		r.swaps = append(r.swaps, "DID_OF_"+strings.ToUpper(m[1]), m[2])
	}
	return printed
}

func (r *reader) fillIn(line string) string {
	line = strings.ReplaceAll(r.swap(line), "HOLD", r.hold)
	if !strings.Contains(line, "--code CODE") {
		return line
	}
	if r.codes[r.user] == nil {
		r.t.Fatalf("%s takes a code, and the page has not enrolled %s", line, r.user)
	}
	return strings.ReplaceAll(line, "CODE", r.codes[r.user]())
}

func (r *reader) enter(line string, s step) (printed string) {
	r.t.Helper()
	r.t.Log(line)
	switch {
	case s.prompt:
		before := len(r.up.stdout.String())
		must(fmt.Fprintln(r.up.stdin, line))
		return r.await(s.shows, func() string { return r.up.stdout.String()[before:] })
	case s.startsCells():
		if !strings.Contains(line, "--dir") {
			line += fmt.Sprintf(" --dir '%s/.cellward' --port %d", r.dir, r.port)
		}
		r.up = r.terminal(line).awaits("Try:")
		return r.await(s.shows, r.up.stdout.String)
	case aServer.MatchString(line):
		return r.await(s.shows, r.terminal(line).awaits("\n").stdout.String)
	case aLook.MatchString(line):
		return r.await(s.shows, func() string { return r.finish(line, exitDone) })
	}
	want := exitDone
	if slices.ContainsFunc(s.shows, func(shown string) bool { return strings.HasPrefix(shown, "cellward: ") }) {
		want = exitFailed
	}
	printed = r.finish(line, want)
	if !r.sees(s.shows, printed) {
		r.t.Fatalf("the page shows:\n%s\nand this was printed:\n%s", strings.Join(s.shows, "\n"), printed)
	}
	return printed
}

// finish runs a line that must end with a status, and returns what it printed.
func (r *reader) finish(line string, want int) string {
	r.t.Helper()
	j := r.terminal(line)
	eventually(r.t, line+" ends", j.hasEnded)
	if j.status() != want {
		r.t.Fatalf("want status %d; got %d: %s", want, j.status(), j)
	}
	return j.stdout.String()
}

// terminal gives a line to a shell, with both streams in one. The go command
// runs in the repository, with the caller's caches.
func (r *reader) terminal(line string) *job {
	cmd := exec.Command("bash", "-o", "pipefail", "-c", "exec 2>&1; "+line)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.dir, r.env, &syscall.SysProcAttr{Setpgid: true}
	switch program, _, _ := strings.Cut(line, " "); program {
	case "go":
		settings := must(exec.Command("go", "env", "GOENV").Output())
		cmd.Dir, cmd.Env = repo, append(os.Environ(), "GOENV="+strings.TrimSpace(string(settings)),
			"GOBIN="+r.dir+"/bin", "XDG_CONFIG_HOME="+r.dir+"/config")
	case "python": // whose default door has the page's port
		cmd.Env = slices.Concat(r.env, []string{"CELLWARD_URL=http://" + r.addr(0)})
	}
	j := r.launch(cmd, func() {})
	r.t.Cleanup(j.interruptGroup)
	return j
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// interruptGroup is Ctrl-C, which reaches the child of go run too.
func (j *job) interruptGroup() {
	if !j.hasEnded() {
		_ = syscall.Kill(-j.cmd.Process.Pid, syscall.SIGINT)
		<-j.ended
	}
}

// await looks until it sees the lines shown.
func (r *reader) await(shows []string, look func() string) (printed string) {
	r.t.Helper()
	seen := false
	defer func() {
		if !seen {
			r.t.Logf("the page shows:\n%s\nand this was printed:\n%s", strings.Join(shows, "\n"), printed)
		}
	}()
	eventually(r.t, "it prints what the page shows", func() bool {
		printed = look()
		seen = r.sees(shows, printed)
		return seen
	})
	return printed
}

// sees reports whether the lines shown, in which "…" is anything, were printed.
// It learns what the page's ids stand for.
func (r *reader) sees(shows []string, printed string) bool {
	shown := strings.ReplaceAll(r.swap(strings.Join(shows, "\n")), "\n…\n", "\n…")
	shown = strings.TrimSuffix(strings.TrimPrefix(shown, "…\n"), "\n…")
	pattern := anID.ReplaceAllLiteralString(regexp.QuoteMeta(shown), `(\w{24})`)
	found := regexp.MustCompile(`(?s)` + strings.ReplaceAll(pattern, "…", ".*?")).FindStringSubmatch(printed)
	if found == nil {
		return false
	}
	for i, id := range anID.FindAllString(shown, -1) {
		r.swaps = append(r.swaps, id, found[i+1])
	}
	return true
}
