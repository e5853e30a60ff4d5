//go:build netns

package netns

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const note = "the weather in Oslo is 4 °C and raining"

// A status is what `cellward status` says.
type status struct {
	DID, Leader string
	Nodes       []struct{ Voter bool }
	Peers       []struct{ State string }
}

// cellward runs a command with --json, and decodes its result.
func (h *host) cellward(result any, args ...string) error {
	out, err := h.try(slices.Concat([]string{"cellward"}, args, []string{"--json"})...)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(out), result)
}

// awaitWhole waits until the host's cell has three voters, and its peers are up.
func (h *host) awaitWhole() (s status) {
	h.t.Helper()
	eventually(h.t, func() error {
		s = status{}
		if err := h.cellward(&s, "status"); err != nil {
			return err
		}
		whole := len(s.Nodes) == 3
		for _, n := range s.Nodes {
			whole = whole && n.Voter
		}
		for _, p := range s.Peers {
			whole = whole && p.State == "up"
		}
		if !whole {
			return fmt.Errorf("%s sees %+v", h.name, s)
		}
		return nil
	})
	return s
}

func (h *host) tell(librarian string) {
	h.t.Helper()
	h.run("cellward", "ask", librarian+", remember that "+note)
}

// wantSameCell checks that the cell is the one that it was, and that the librarian
// recalls what it was told.
func (h *host) wantSameCell(was status, librarian string) {
	h.t.Helper()
	if is := h.awaitWhole(); is.DID != was.DID {
		h.t.Fatalf("%s is in cell %s, which was %s", h.name, is.DID, was.DID)
	}
	if reply := h.run("cellward", "ask", librarian+", what is the weather?"); !strings.Contains(reply, note) {
		h.t.Fatalf("%s replied %q", librarian, reply)
	}
}
