package worldcmd

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
)

const (
	longestAnswer = 2 << 20
	// parting is how long a program has to end by itself, once its input is closed.
	parting = 2 * time.Second
)

// A program is an agent that speaks JSON lines. It has one turn at a time.
type program struct {
	template *world.Template
	turns    *json.Encoder
	answers  *bufio.Scanner
	end      func()
}

// startProgram runs a command line in the shell. For "-" it speaks on the command's own input and output.
func startProgram(cmd *cobra.Command, line string, t *world.Template) (*program, error) {
	if line == "-" {
		return newProgram(t, cmd.OutOrStdout(), cmd.InOrStdin(), func() {}), nil
	}
	shell := []string{"sh", "-c"}
	if runtime.GOOS == "windows" {
		shell = []string{"cmd", "/C"}
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	child := exec.CommandContext(ctx, shell[0], shell[1], line)
	child.Stderr, child.WaitDelay = cmd.ErrOrStderr(), parting
	killWithChildren(child)
	in, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	err := cmp.Or(inErr, outErr)
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("start the agent: %w", err)
	}
	return newProgram(t, in, out, func() {
		defer cancel()
		defer time.AfterFunc(parting, cancel).Stop()
		_ = in.Close()   // which tells it that the run is over
		_ = child.Wait() // how it ends changes nothing in the run
	}), nil
}

func newProgram(t *world.Template, turns io.Writer, answers io.Reader, end func()) *program {
	p := &program{t, json.NewEncoder(turns), bufio.NewScanner(answers), end}
	p.turns.SetEscapeHTML(false)
	p.answers.Buffer(nil, longestAnswer)
	return p
}

// decide gives up when its context ends. That ends the run, so nothing is asked again.
func (p *program) decide(
	ctx context.Context, id string, seen *world.Perception, valid []string,
) (*world.Decision, error) {
	var d *world.Decision
	done := make(chan error, 1)
	go func() {
		var err error
		d, err = p.ask(p.template.Question(world.Turn{Entity: id, Perception: seen, Valid: valid}))
		done <- err
	}()
	select {
	case err := <-done:
		return d, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

var errEnded = errors.New("the agent ended without answering")

func (p *program) ask(q world.Question) (*world.Decision, error) {
	_ = p.turns.Encode(q) // if it has ended, what it wrote first says more than the broken pipe
	for p.answers.Scan() {
		line := bytes.TrimSpace(p.answers.Bytes())
		if len(line) == 0 {
			continue
		}
		d, err := world.ParseDecision(line)
		if err != nil {
			return nil, fmt.Errorf("the agent wrote %.80q, which is no decision (anything else belongs on standard error): %w",
				line, err)
		}
		if d != nil && d.Action == "pass" && !slices.Contains(q.Valid, "pass") {
			d = nil
		}
		return d, nil
	}
	if err := p.answers.Err(); err != nil {
		return nil, fmt.Errorf("read the agent's answer: %w", err)
	}
	return nil, errEnded
}
