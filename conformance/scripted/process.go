package scripted

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A Process is an MCP server that runs as a command, with one tool named ping. It is
// a directory, through which a test steers the server and learns of its starts.
type Process string

// What a Process does as it starts, while it is Set to.
const (
	Crash = "crash" // exits
	Stall = "stall" // waits
)

const processArg = "scripted-mcp"

// Command returns what runs the server: this program, which must call ServeProcess first.
func (p Process) Command() []string {
	program, _ := os.Executable() // the cell says so if there is no such command
	return []string{program, processArg, string(p)}
}

// Set turns Crash or Stall on or off.
func (p Process) Set(what string, on bool) error {
	if on {
		return os.WriteFile(p.file(what), nil, 0o600)
	}
	return os.Remove(p.file(what))
}

// Starts returns the id of each process that has been started, in order.
func (p Process) Starts() (pids []int) {
	text, _ := os.ReadFile(p.file("pids")) // there is none until the first start
	for word := range strings.FieldsSeq(string(text)) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Kill kills the newest process.
func (p Process) Kill() error {
	pids := p.Starts()
	if len(pids) == 0 {
		return fmt.Errorf("the server in %s has never started", p)
	}
	process, err := os.FindProcess(pids[len(pids)-1])
	if err != nil {
		return err
	}
	return process.Kill()
}

func (p Process) file(name string) string { return filepath.Join(string(p), name) }

func (p Process) is(what string) bool {
	_, err := os.Stat(p.file(what))
	return err == nil
}

// ServeProcess returns at once, unless this program was started by a Process's Command.
// Then it is the server, and exits.
func ServeProcess() {
	if len(os.Args) != 3 || os.Args[1] != processArg {
		return
	}
	p := Process(os.Args[2])
	pids, err := os.OpenFile(p.file("pids"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = fmt.Fprintln(pids, os.Getpid())
	}
	if err != nil || p.is(Crash) {
		os.Exit(1)
	}
	for p.is(Stall) {
		time.Sleep(10 * time.Millisecond)
	}
	_ = NewMCP(Tool{Name: "ping"}).ServeStdio(context.Background()) // it ends with its input
	os.Exit(0)
}
