package app

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
)

const testPatience = time.Minute

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testPatience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// A shell runs cellward as a person would, in a home and a directory of its own.
type shell struct {
	t    *testing.T
	dir  string
	env  []string
	port int // the first of 400 that are this test's
}

func newShell(t *testing.T) *shell {
	sh := &shell{t: t, dir: t.TempDir()}
	sh.env = []string{
		"HOME=" + sh.dir, "XDG_CONFIG_HOME=" + sh.dir + "/config", "PATH=" + os.Getenv("PATH"),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	first, claim, err := local.ClaimPorts(func(first int) error {
		return local.CheckPorts(fmt.Sprint("127.0.0.1:", first))
	})
	check(t, err)
	t.Cleanup(func() { _ = claim.Close() })
	sh.port = first
	return sh
}

func (sh *shell) addr(offset int) string { return fmt.Sprint("127.0.0.1:", sh.port+offset) }

// ports returns serve's address flags for the node at an offset.
func (sh *shell) ports(offset int) string {
	return fmt.Sprintf(" --http %s --cluster %s --seam %s ", sh.addr(offset), sh.addr(offset+100), sh.addr(offset+200))
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type job struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr output
	ended          chan struct{}
}

// start runs a command line, split at spaces, and then any further arguments whole.
func (sh *shell) start(line string, more ...string) *job {
	ctx, cancel := context.WithTimeout(context.Background(), 3*testPatience)
	cmd := exec.CommandContext(ctx, must(os.Executable()), append(strings.Fields(line), more...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = sh.dir, sh.env, local.ChildAttr()
	return sh.launch(cmd, cancel)
}

// launch starts a process that ends with the test, and calls done once it has ended.
func (sh *shell) launch(cmd *exec.Cmd, done func()) *job {
	j := &job{t: sh.t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &j.stdout, &j.stderr
	j.stdin = must(j.cmd.StdinPipe())
	check(sh.t, j.cmd.Start())
	go func() {
		defer close(j.ended)
		defer done()
		_ = j.cmd.Wait()
	}()
	sh.t.Cleanup(func() { j.interrupt() })
	return j
}

func (j *job) status() int {
	<-j.ended
	return j.cmd.ProcessState.ExitCode()
}

func (j *job) interrupt() int {
	_ = j.cmd.Process.Signal(syscall.SIGTERM)
	return j.status()
}

func (j *job) String() string { return fmt.Sprintf("%v\n%s%s", j.cmd.Args[1:], &j.stdout, &j.stderr) }

// awaits returns once the job has printed some words, on either stream.
func (j *job) awaits(words string) *job {
	j.t.Helper()
	eventually(j.t, "it says "+words, func() bool {
		select {
		case <-j.ended:
			if !strings.Contains(j.stdout.String()+j.stderr.String(), words) {
				j.t.Fatalf("it ended without saying %q: %s", words, j)
			}
		default:
		}
		return strings.Contains(j.stdout.String()+j.stderr.String(), words)
	})
	return j
}

// ok runs a command that must succeed and print some words, and returns all that it printed.
func (sh *shell) ok(words, line string, more ...string) string {
	sh.t.Helper()
	j := sh.start(line, more...)
	if j.status() != exitDone || !strings.Contains(j.stdout.String(), words) {
		sh.t.Fatalf("want success and %q; got status %d: %s", words, j.status(), j)
	}
	return j.stdout.String()
}

// fails runs a command that must end with a status and one plain message.
func (sh *shell) fails(status int, words, line string) {
	sh.t.Helper()
	j := sh.start(line)
	j.status()
	_, message, _ := strings.Cut(j.stderr.String(), "cellward: ")
	message, _, _ = strings.Cut(message, "See `cellward")
	if j.status() != status || !strings.Contains(message, words) || strings.Count(message, "\n") != 1 ||
		strings.Contains(message, "rpc error") {
		sh.t.Errorf("want status %d and one line with %q; got status %d: %s", status, words, j.status(), j)
	}
}
