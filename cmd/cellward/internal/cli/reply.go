package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// A replyWriter shows a reply on a terminal as it is written. It never takes back what
// it has shown: a draft that starts again does so on a new line.
type replyWriter struct {
	w    io.Writer
	line string // what has been shown of the present draft, whose line is still open
}

// show brings the terminal up to a draft.
func (t *replyWriter) show(draft string) {
	// Space at the end may be half of a CRLF, or be gone from the reply.
	draft = terminal.Printable(strings.TrimSpace(draft))
	if draft == "" {
		return
	}
	if !strings.HasPrefix(draft, t.line) {
		t.interrupt()
	}
	fmt.Fprint(t.w, draft[len(t.line):])
	t.line = draft
}

// interrupt makes way for other words. The next draft is shown from its start.
func (t *replyWriter) interrupt() {
	if t.line != "" {
		fmt.Fprintln(t.w, " …")
	}
	t.line = ""
}

// finish shows the rest of a reply that goes on from the draft, and reports whether it did.
func (t *replyWriter) finish(reply string) bool {
	rest, extends := strings.CutPrefix(terminal.Printable(strings.TrimSpace(reply)), t.line)
	if t.line == "" || !extends {
		return false
	}
	fmt.Fprintln(t.w, rest)
	t.line = ""
	return true
}
