//go:build netns

package netns

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A process runs on a host until it is stopped or the test ends.
type process struct {
	*host
	cmd    *exec.Cmd
	output string // the file with all that it printed
	ended  chan struct{}
}

func (h *host) start(args ...string) *process {
	p := &process{
		host: h, cmd: h.command(h.t.Context(), args...), output: filepath.Join(h.t.TempDir(), "output"),
		ended: make(chan struct{}),
	}
	output, err := os.Create(p.output)
	must(h.t, err)
	defer output.Close()
	p.cmd.Stdout, p.cmd.Stderr = output, output
	must(h.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // stop looks at the status
		close(p.ended)
	}()
	h.t.Cleanup(func() {
		<-p.ended
		if h.t.Failed() {
			lines := p.lines()
			h.t.Logf("%s: %q ended with:\n%s", h.name, args, strings.Join(lines[max(0, len(lines)-20):], "\n"))
		}
	})
	return p
}

// lines returns the whole lines that the process has printed.
func (p *process) lines() []string {
	b, err := os.ReadFile(p.output)
	must(p.t, err)
	lines := strings.Split(string(b), "\n")
	return lines[:len(lines)-1]
}

// stop signals the processes together, as a supervisor would. Each must end
// cleanly before that supervisor's grace is over.
func stop(grace time.Duration, processes ...*process) {
	for _, p := range processes {
		must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	}
	over := time.After(grace)
	for _, p := range processes {
		p.t.Helper()
		select {
		case <-p.ended:
		case <-over:
			p.t.Fatalf("%s still runs %s after SIGTERM", p.name, grace)
		}
		if !p.cmd.ProcessState.Success() {
			p.t.Fatalf("%s after SIGTERM: %s", p.name, p.cmd.ProcessState)
		}
	}
}
