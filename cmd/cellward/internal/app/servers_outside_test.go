//go:build outside && linux

package app

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

// children returns the live processes that a shell's cell has started, whose command lines
// have some words. They are told from any others by the shell's own home.
func (sh *shell) children(words string) (pids []int) {
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		environment, _ := os.ReadFile(dir + "/environ") // it may have ended
		command, _ := os.ReadFile(dir + "/cmdline")
		if bytes.Contains(environment, []byte("HOME="+sh.dir+"\x00")) && bytes.Contains(command, []byte(words)) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(dir))))
		}
	}
	return pids
}

func TestTheReferenceServers(t *testing.T) {
	sh := newShell(t)
	notes := filepath.Join(must(filepath.EvalSymlinks(sh.dir)), "notes")
	check(t, os.Mkdir(notes, 0o700))
	sh.put("notes/old.txt", "the door is blue")
	sh.env = append(sh.env, "NAMED=given-to-it", "UNNAMED=kept-from-it")
	sh.put("m.yaml", fmt.Sprintf(`
minds: [{name: m, url: %q, model: m}]
mcp_servers:
  - {name: files, command: [mcp-server-filesystem, %q], classes: {read_text_file: routine}}
  - {name: all, command: [sh, -c, "mcp-server-everything; exit"], env: [NAMED], classes: {echo: routine, get-env: routine}}
crew: [{name: clerk, tools: [files/*, all/*]}]
`, serveHTTP(t, scripted.NewModel(obey)), notes))
	up := sh.start(fmt.Sprint("up --cells one --nodes 1 --manifest m.yaml --port ", sh.port)).awaits("Try:")
	healthy := func() {
		t.Helper()
		sh.until("files   healthy", "server ls")
		sh.until("all     healthy", "server ls")
	}
	if strings.Contains(up.stderr.String(), "is not found") {
		t.Fatalf("source .ci/tools.sh for the servers: %s", up)
	}
	healthy()

	read := fmt.Sprintf(`clerk, files/read_text_file {"path":"%s/old.txt"}`, notes)
	sh.ok("It gave: the door is blue", "ask", read)
	sh.ok("Echo: hello", `ask clerk, all/echo {"message":"hello"}`)
	if env := sh.ok("NAMED", "ask clerk, all/get-env {}"); strings.Contains(env, "UNNAMED") {
		t.Errorf("the server was given %s", env)
	}
	sh.ok("No holds", "holds --status all")

	for _, decision := range []string{"cancel", "yes"} {
		path := filepath.Join(notes, decision+".txt")
		ask := sh.start("ask",
			fmt.Sprintf(`clerk, files/write_file {"path":%q,"content":"blåbær <&>"}`, path)).awaits("cellward yes ")
		if _, err := os.Stat(path); err == nil {
			t.Fatalf("the file is written, and nobody has said Yes: %s", ask)
		}
		sh.ok("", decision+" "+holdIn(t, ask.stderr.String()))
		status := ask.status()
		switch written, err := os.ReadFile(path); {
		case status != exitDone,
			decision == "yes" && string(written) != "blåbær <&>",
			decision == "cancel" && (err == nil || !strings.Contains(ask.stdout.String(), "The call was not made")):
			t.Fatalf("after %s the file has %q, %v: %s", decision, written, err, ask)
		}
	}

	// The server says that this only reads, which does not make it routine.
	sum := sh.start(`ask clerk, all/get-sum {"a":2,"b":3}`).awaits("cellward yes ")
	sh.ok("", "yes "+holdIn(t, sum.stderr.String()))
	sum.awaits("is 5")

	first := sh.children("mcp-server-filesystem")
	if len(first) != 1 {
		t.Fatalf("the file server is %v", first)
	}
	check(t, syscall.Kill(first[0], syscall.SIGKILL))
	eventually(t, "the server is started again", func() bool {
		now := sh.children("mcp-server-filesystem")
		return len(now) == 1 && now[0] != first[0]
	})
	healthy()
	sh.ok("It gave: the door is blue", "ask", read)

	if up.interrupt() != exitDone || len(sh.children("mcp-server-")) > 0 {
		t.Fatalf("servers %v outlived a cell that was stopped: %s", sh.children("mcp-server-"), up)
	}
	sh.start("up").awaits("Try:")
	eventually(t, "both servers run, and the launcher of one", func() bool { return len(sh.children("mcp-server-")) == 3 })
	sh.ok("Echo: again", `ask clerk, all/echo {"message":"again"}`)
	check(t, syscall.Kill(sh.children("\x00serve\x00")[0], syscall.SIGKILL))
	eventually(t, "no server outlives a node that was killed", func() bool { return len(sh.children("mcp-server-")) == 0 })
}
