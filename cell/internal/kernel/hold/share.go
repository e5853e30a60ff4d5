package hold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A hold may need the Yes of someone whose level has only part of what it changes, as when
// a body leaves their floor. They are shown their share of it, and nothing of the rest.

// sharesOf returns the changes of an act that concern a level other than its hold's own.
func sharesOf(terms Terms, scope token.Scope) (shares []*Share) {
	for _, change := range terms.each() {
		for _, level := range []token.Scope{change.Scope, change.Also} {
			if level != "" && level != scope {
				shares = append(shares, &Share{Level: string(level), Words: cmp.Or(change.Words, terms.Words)})
			}
		}
	}
	return shares
}

// share returns the words of the hold's changes within a level, or "" if it has none there.
func (h *Hold) share(level token.Scope) string {
	var lines []string
	for _, s := range h.Shares {
		if level.Contains(token.Scope(s.Level)) {
			lines = append(lines, s.Words)
		}
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// A viewer is a person, looking from a level.
type viewer struct {
	person string
	level  token.Scope
}

func (v viewer) seesWhole(h *Hold) bool { return v.level.Contains(token.Scope(h.Scope)) }

// sees reports whether a viewer may see a hold, or a share of it.
func (m *Manager) sees(tx *raftstore.Tx, v viewer, h *Hold) bool {
	return v.seesWhole(h) || h.share(v.level) != "" && m.Names(tx, h, v.person)
}

// showTo returns as much of a hold as a viewer sees.
func (m *Manager) showTo(tx *raftstore.Tx, v viewer, h *Hold) *cellwardv1.Hold {
	shown := m.Show(tx, h)
	if !v.seesWhole(h) {
		shown.Words = h.share(v.level) + "\nThis is part of an act that reaches outside your level, where you cannot see it."
		shown.Arguments = ""
	}
	return shown
}
