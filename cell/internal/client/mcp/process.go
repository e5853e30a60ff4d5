package mcp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/cellward/cellward/cell/internal/client/sandbox"
)

// A process is a server and all that it starts, in a process group of their own.
type process struct {
	stdin, stdout *os.File
	stderr        *tail
	cmd           *exec.Cmd
	exited        chan struct{} // closed once the group is dead and cmd.ProcessState is set

	mu    sync.Mutex
	group int // 0 once it is dead, since its number may then be reused
}

// guardScript leads the group. Only this process holds the other end of its
// input, so however this process dies, the read returns and the group is killed.
// Linux's parent-death signal would reach the child alone.
const guardScript = `trap '' HUP INT TERM; read -r _; kill -s KILL 0`

// command runs the server as it is where the system has no sandbox, unless it was to be narrowed.
func (spec Spec) command() (cmd *exec.Cmd, done func(), err error) {
	env := append(environment(spec.Env), spec.Plain...)
	if spec.Sandbox != nil && (spec.Sandbox.Narrow || sandbox.Available()) {
		return spec.Sandbox.Command(spec.Command, env)
	}
	cmd = exec.Command(spec.Command[0], spec.Command[1:]...)
	cmd.Env = env
	return cmd, func() {}, nil
}

func startProcess(spec Spec, stderr *tail) (p *process, err error) {
	cmd, done, err := spec.command()
	if err == nil {
		p, err = startCommand(cmd, stderr, done)
		if err != nil {
			done()
		}
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		err = errors.New("no such command on this node")
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Command[0], err)
	}
	return p, nil
}

// startCommand calls done once a command that it started has ended.
func startCommand(cmd *exec.Cmd, stderr *tail, done func()) (*process, error) {
	cmd.Stderr, cmd.WaitDelay = stderr, grace
	p := &process{cmd: cmd, stderr: stderr, exited: make(chan struct{})}

	// These pipes are ours and not cmd's, which would close stdout before its last line was read.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	cmd.Stdin, cmd.Stdout, p.stdin, p.stdout = childIn, childOut, stdin, stdout

	group, dismiss, err := startGuard()
	if err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
		if err = cmd.Start(); err != nil {
			dismiss()
		}
	}
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	p.group = group
	if group == 0 {
		p.group = cmd.Process.Pid
	}
	go func() {
		_ = cmd.Wait() // ProcessState says how it ended.
		p.signal(syscall.SIGKILL)
		dismiss()
		done()
		_ = stdout.SetReadDeadline(time.Now().Add(2 * grace)) // One that left the group may hold it open.
		close(p.exited)
	}()
	return p, nil
}

// startGuard returns a new process group, or 0 on a system with no shell. That
// is a bare container, where the kernel ends every process with the first.
func startGuard() (group int, dismiss func(), err error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "cellward-guard")
	guard.Env = []string{}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return 0, nil, err
	}
	if err := guard.Start(); errors.Is(err, fs.ErrNotExist) {
		return 0, func() {}, nil
	} else if err != nil {
		return 0, nil, err
	}
	return guard.Process.Pid, func() {
		_ = lifeline.Close()
		_ = guard.Wait() // It always dies of a signal.
	}, nil
}

func environment(named map[string]string) []string {
	env := []string{} // A nil one would inherit everything.
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range named {
		env = append(env, name+"="+value) // The last of a name wins.
	}
	return env
}

func (p *process) signal(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != 0 {
		_ = syscall.Kill(-p.group, sig) // It fails only if all are gone.
	}
	if sig == syscall.SIGKILL {
		_ = p.cmd.Process.Kill() // The child itself may have left the group.
		p.group = 0
	}
}

// stop ends the group as MCP asks: end of input, then SIGTERM, then SIGKILL.
func (p *process) stop() {
	_ = p.stdin.Close()
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !p.exitsWithin(grace) {
			p.signal(sig)
		}
	}
	<-p.exited
	_ = p.stdout.Close()
}

func (p *process) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// A tail keeps the end of what is written to it, and never blocks the writer.
type tail struct {
	secrets secrets
	mu      sync.Mutex
	kept    []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	// Enough is kept to recognise a secret that began before the part that is shown.
	t.kept = t.kept[max(len(t.kept)-maxTail-t.secrets.longest(), 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return words(t.secrets.last(string(t.kept), maxTail))
}
