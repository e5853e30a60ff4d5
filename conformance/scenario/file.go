package scenario

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

var rewrite = flag.Bool("rewrite", false, "write each scenario's output into its file, in place of checking it")

// A step is one command of a file.
type step struct {
	line    int
	source  []string // the comments before it, the command and its input, as they are written
	command string   // empty for comments at the end of the file
	input   []string
	output  []string
}

// Run runs each file *.txt in a directory as a subtest. They run one at a time, since they set
// the environment and the way in which cells dial.
func Run(t *testing.T, dir string) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no scenarios in %s", dir)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { runFile(t, path) })
		})
	}
}

func runFile(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	steps := parse(string(text))
	r := newRunner(t, path)
	for _, s := range steps {
		got := r.run(s)
		if !*rewrite && !slices.Equal(got, s.output) {
			t.Fatalf("%s:%d: %s\ngot:\n%swant:\n%s", path, s.line, s.command, indent(got), indent(s.output))
		}
		s.output = got
	}
	if *rewrite {
		r.check(os.WriteFile(path, []byte(format(steps)), 0o644))
	}
}

func parse(text string) (steps []*step) {
	next := &step{}
	last := next
	for i, line := range strings.Split(strings.TrimRight(text, "\r\n"), "\n") {
		line = strings.TrimRight(line, " \t\r")
		switch {
		case strings.HasPrefix(line, "  "):
			last.output = append(last.output, line[2:])
		case strings.HasPrefix(line, "|"):
			last.source = append(last.source, line)
			last.input = append(last.input, strings.TrimPrefix(line[1:], " "))
		case line == "", strings.HasPrefix(line, "#"):
			next.source = append(next.source, line)
		default:
			next.line, next.command, next.source = i+1, line, append(next.source, line)
			steps = append(steps, next)
			last, next = next, &step{}
		}
	}
	return append(steps, next)
}

func format(steps []*step) string {
	var text strings.Builder
	for _, s := range steps {
		for _, line := range s.source {
			text.WriteString(line + "\n")
		}
		text.WriteString(indent(s.output))
	}
	return text.String()
}

func indent(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("  " + line + "\n")
	}
	return text.String()
}
