package mcp

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// launcher starts a server beside a grandchild that ignores SIGTERM and holds a FIFO open.
func launcher(fifo string) Spec {
	return shell(`exec 3>"$1"; (trap '' TERM; exec sleep 60) & "$0" server`, fifo)
}

func TestGrandchildrenDoNotOutliveTheLink(t *testing.T) {
	for how, live := range map[string]func(t *testing.T, fifo string){
		"closed": func(t *testing.T, fifo string) { open(t, launcher(fifo)).Close() },
		"the server died": func(t *testing.T, fifo string) {
			_, err := open(t, launcher(fifo)).Call(t.Context(), "die", []byte("{}"), nil)
			unknown(t, err)
		},
		"the node was killed": func(t *testing.T, fifo string) {
			node := exec.Command(os.Args[0], "node", fifo)
			_, _ = node.StdinPipe()
			out, _ := node.StdoutPipe()
			equal(t, node.Start(), nil)
			line, _ := bufio.NewReader(out).ReadString('\n')
			equal(t, line, "open\n")
			equal(t, node.Process.Kill(), nil)
			fails(t, node.Wait(), "killed")
		},
	} {
		t.Run(how, func(t *testing.T) {
			fifo := filepath.Join(t.TempDir(), "fifo")
			equal(t, syscall.Mkfifo(fifo, 0o600), nil)
			allDead := make(chan error, 1)
			go func() {
				_, err := os.ReadFile(fifo) // It ends when the last writer does.
				allDead <- err
			}()
			live(t, fifo)
			select {
			case err := <-allDead:
				equal(t, err, nil)
			case <-time.After(20 * time.Second):
				t.Error("a grandchild lives on")
			}
		})
	}
}

func TestANoisyServerWorksAndItsDeathIsExplained(t *testing.T) {
	l := open(t,
		shell(`head -c 1048576 /dev/zero | tr '\0' x >&2; echo Listening; echo '{"level":"info"}'; exec "$0" server`))
	equal(t, l.Err(), nil)
	_, err := l.Call(t.Context(), "die", []byte("{}"), nil)
	unknown(t, err)
	<-l.Done()
	fails(t, l.Err(), "exit status 3")
	fails(t, l.Err(), "bad token [redacted]")
	_, err = l.Call(t.Context(), "echo", []byte("{}"), nil)
	equal(t, errors.Is(err, ErrNotSent), true)
}

func TestAChildGetsOnlyTheVariablesNamed(t *testing.T) {
	t.Setenv("OTHER_KEY", "not for it")
	env := call(t, open(t, child()), "env", "{}").Text
	if strings.Contains(env, "OTHER_KEY") || !strings.Contains(env, "TOKEN=[redacted]") ||
		!strings.Contains(env, "PATH=") {
		t.Errorf("got %s", env)
	}
}

func TestACallToAServerThatReadsNothingCanBeAbandoned(t *testing.T) {
	l := open(t, child())
	list(t, l)
	equal(t, l.wire.(*stdio).cmd.Process.Signal(syscall.SIGSTOP), nil)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := l.Call(ctx, "echo", []byte(`{"s":"`+strings.Repeat("x", 200_000)+`"}`), nil)
	equal(t, errors.Is(err, context.DeadlineExceeded), true)
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	_, err := newLineReader(strings.NewReader(strings.Repeat("1,", maxMessage/2+1))).next()
	equal(t, err, errTooLarge)
}
