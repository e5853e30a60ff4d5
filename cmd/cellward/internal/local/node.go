package local

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	stopGrace    = 15 * time.Second // a leader may take 13 s to stop in good order
	readyRecheck = 10 * time.Millisecond
)

// A Node is one `serve` process. Change its fields only while it is stopped.
type Node struct {
	Cell *Cell
	Name string
	Dir  string
	Log  string // the file that takes its output
	Exe  string // the binary that it runs

	// It listens on these. Metrics is empty unless the plan asked for it.
	HTTP, Cluster, Seam, Metrics string
	// Others reach it at these, which are Cluster and Seam unless a relay stands between.
	AdvertiseCluster, AdvertiseSeam string

	mu   sync.Mutex
	proc *process // the latest, running or not
}

type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func (n *Node) String() string { return n.Cell.Name + "/" + n.Name }

// URL returns the node's door.
func (n *Node) URL() string { return "http://" + n.HTTP }

func (n *Node) args() []string {
	var join []string
	for _, other := range n.Cell.Nodes {
		join = append(join, other.AdvertiseCluster)
	}
	args := []string{
		"serve", "--dir", n.Dir, "--cell", n.Cell.Name, "--node", n.Name, "--secret-file", n.Cell.SecretFile(),
		"--http", n.HTTP, "--cluster", n.Cluster, "--seam", n.Seam, "--join", strings.Join(join, ","),
		"--advertise-cluster", n.AdvertiseCluster, "--advertise-seam", n.AdvertiseSeam,
	}
	if n.Metrics != "" {
		args = append(args, "--metrics", n.Metrics)
	}
	if d := n.Cell.deployment; d.plan.Manifest != nil {
		args = append(args, "--manifest", d.manifestFile())
	}
	for _, peer := range n.Cell.deployment.Cells {
		if peer == n.Cell {
			continue
		}
		var seams []string
		for _, other := range peer.Nodes {
			seams = append(seams, other.AdvertiseSeam)
		}
		args = append(args, "--peer", peer.Name+"="+strings.Join(seams, ","))
	}
	return append(args, n.Cell.deployment.plan.Args...)
}

// Start starts the node's process, and does not wait for it to be ready.
func (n *Node) Start() error {
	if err := os.MkdirAll(filepath.Dir(n.Log), 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(n.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(n.Exe, n.args()...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, ChildAttr()
	cmd.Env = append(environment(), n.Cell.deployment.plan.variables()...)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start node %s: %w", n, err)
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
	}()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.proc = p
	return nil
}

// environment returns this process's, less the variables that a command would read as its flags.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CELLWARD_") })
}

func (n *Node) process() *process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.proc
}

// PID returns the id of the node's latest process. The node must have been started.
func (n *Node) PID() int { return n.process().cmd.Process.Pid }

// Exited is closed once the node's latest process has ended. The node must have been started.
func (n *Node) Exited() <-chan struct{} { return n.process().exited }

// Running reports whether the node has a process, paused or not.
func (n *Node) Running() bool {
	p := n.process()
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal to the node, if it is running.
func (n *Node) Signal(sig os.Signal) {
	if p := n.process(); p != nil {
		_ = p.cmd.Process.Signal(sig) // fails only if it has ended
	}
}

// Kill ends the node with SIGKILL, and waits.
func (n *Node) Kill() {
	if n.Running() {
		n.Signal(syscall.SIGKILL)
		<-n.Exited()
	}
}

// Stop asks the node to end, and kills it if it does not.
func (n *Node) Stop() {
	if !n.Running() {
		return
	}
	n.Signal(syscall.SIGTERM)
	n.Signal(syscall.SIGCONT)
	select {
	case <-n.Exited():
	case <-time.After(stopGrace):
		n.Kill()
	}
}

// Ended returns how the node's process ended, once it has.
func (n *Node) Ended() *os.ProcessState {
	p := n.process()
	<-p.exited
	return p.cmd.ProcessState
}

// PeakMemory returns the most bytes that a process ever had resident.
func PeakMemory(ended *os.ProcessState) int64 {
	peak := ended.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// Failure says why the node's process ended, in its own last words if it had any.
func (n *Node) Failure() error {
	why := n.Ended().String()
	if log, err := os.ReadFile(n.Log); err == nil && n.Ended().Exited() {
		lines := strings.Split(strings.TrimSpace(string(log)), "\n")
		if words, ok := strings.CutPrefix(lines[len(lines)-1], "cellward: "); ok {
			why = words
		}
	}
	return fmt.Errorf("node %s stopped: %s (its log is %s)", n, why, n.Log)
}

var probes = &http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// AwaitReady returns once the node answers /readyz with 200.
func (n *Node) AwaitReady(ctx context.Context) error { return n.await(ctx, "/readyz") }

func (n *Node) await(ctx context.Context, path string) error {
	for {
		if response, err := probes.Get(n.URL() + path); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-time.After(readyRecheck):
		case <-n.Exited():
			return n.Failure()
		case <-ctx.Done():
			return fmt.Errorf("node %s is not ready (its log is %s): %w", n, n.Log, context.Cause(ctx))
		}
	}
}
