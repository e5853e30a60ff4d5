package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A site is where one system runs for one turn: a directory, and what was started in it.
type site struct {
	dir     string
	slow    bool     // its servers wait 1 ms more at each sync
	env     []string // for all its programs
	servers []*server
	closers []func()
}

type server struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// command gives a program none of the caller's environment, so that no proxy
// or setting of theirs changes what is measured or where it connects.
func (s *site) command(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.dir, slices.Concat([]string{"HOME=" + s.dir, "TMPDIR=" + s.dir}, s.env, env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// slowSyncs are strace's flags. With -D the server is still this process's child, and strace ends with it.
var slowSyncs = []string{
	"-D", "-f", "--seccomp-bpf", "-qq", "-o", os.DevNull, "-e", "signal=none",
	"-e", "trace=fsync,fdatasync", "-e", "inject=fsync,fdatasync:delay_exit=1000",
}

// serve starts a server, which runs until it is killed or the site closes.
func (s *site) serve(ctx context.Context, env []string, program string, args ...string) error {
	log, err := os.Create(filepath.Join(s.dir, fmt.Sprintf("%s-%d.log", filepath.Base(program), len(s.servers))))
	if err != nil {
		return err
	}
	defer log.Close()
	if s.slow {
		path, err := exec.LookPath(program)
		if err != nil {
			return err
		}
		program, args = "strace", slices.Concat(slowSyncs, []string{path}, args)
	}
	p := &server{cmd: s.command(ctx, env, program, args...), log: log.Name(), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // await reports an early end
	}()
	s.servers = append(s.servers, p)
	return nil
}

func (p *server) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.exited
}

// stop lets a server end what it started.
func (p *server) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
	}
}

// await tries something until it works, a server ends or a minute has passed.
func (s *site) await(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		once, cancel := context.WithTimeout(ctx, 5*time.Second)
		err := try(once)
		cancel()
		if err == nil || ctx.Err() != nil {
			return err
		}
		for _, p := range s.servers {
			select {
			case <-p.exited:
				return fmt.Errorf("a server ended with %s; see %s", p.cmd.ProcessState, p.log)
			default:
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (s *site) onClose(f func()) { s.closers = append(s.closers, f) }

func (s *site) close() {
	for _, f := range slices.Backward(s.closers) {
		f()
	}
	for _, p := range s.servers {
		p.kill()
	}
}

// freeAddresses returns loopback addresses that nothing listens on. They lie
// below the ports that Linux gives to outgoing connections, which could
// otherwise take one before its server does.
func freeAddresses(n int) (addresses []string, err error) {
	for _, offset := range rand.Perm(2000) {
		address := fmt.Sprint("127.0.0.1:", 11000+offset)
		if ln, err := net.Listen("tcp", address); err == nil && ln.Close() == nil {
			addresses = append(addresses, address)
			if len(addresses) == n {
				return addresses, nil
			}
		}
	}
	return nil, errors.New("too few loopback ports are free from 11000 to 12999")
}
