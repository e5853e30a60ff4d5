package app

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cellward/cellward/conformance/scripted"
)

// newTerminal returns a pseudo-terminal for a program to write to, and what it shows.
func newTerminal(t *testing.T) (*os.File, *output) {
	master := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	check(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	terminal := must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN))),
		os.O_RDWR|unix.O_NOCTTY, 0))
	t.Cleanup(func() { _, _ = terminal.Close(), master.Close() })
	screen := new(output)
	go func() { _, _ = io.Copy(screen, master) }()
	return terminal, screen
}

func TestATerminalGetsTheReplyAsItIsWrittenAndAPipeOnceItIsWhole(t *testing.T) {
	sh, rest := newShell(t), make(chan struct{})
	model := scripted.NewModel(func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "Once upon a time", Pause: rest}
	})
	sh.start(fmt.Sprint("up --cells one --nodes 1 --model m --port ", sh.port),
		"--mind", serveHTTP(t, model)).awaits("Try:")

	piped := sh.start("ask librarian, a story")
	terminal, screen := newTerminal(t)
	ask := exec.CommandContext(t.Context(), must(os.Executable()), "ask", "librarian, a story")
	ask.Dir, ask.Env, ask.Stdout, ask.Stderr = sh.dir, sh.env, terminal, terminal
	check(t, ask.Start())
	eventually(t, "the draft is shown", func() bool {
		return strings.Contains(screen.String(), "Once upon a time") && model.Waiting() == 2
	})
	if piped.stdout.String() != "" {
		t.Error(piped)
	}

	close(rest)
	check(t, ask.Wait())
	must(io.WriteString(terminal, "$"))
	eventually(t, "all is shown", func() bool { return strings.HasSuffix(screen.String(), "$") })
	if strings.Count(screen.String(), "Once") != 1 || !strings.Contains(screen.String(), "Once upon a time\r\n") {
		t.Errorf("the terminal shows %q", screen)
	}
	if piped.status() != exitDone || piped.stdout.String() != "Once upon a time\n" {
		t.Error(piped)
	}
}
