package token

import (
	"fmt"
	"strings"
)

const maxNameLength = 48

// A Scope is the path of a level: u:CELL, u:CELL/f:FLOOR or u:CELL/f:FLOOR/r:ROOM.
type Scope string

// Universe returns the scope that contains every level of a cell.
func Universe(cell string) Scope { return Scope("u:" + cell) }

// ParseScope checks that s, without surrounding white space, is a scope.
func ParseScope(s string) (Scope, error) {
	scope := Scope(strings.TrimSpace(s))
	if err := scope.check(); err != nil {
		return "", err
	}
	return scope, nil
}

func (s Scope) check() error {
	kinds := []string{"u:", "f:", "r:"}
	for step := range strings.SplitSeq(string(s), "/") {
		if len(kinds) == 0 || !strings.HasPrefix(step, kinds[0]) {
			return fmt.Errorf("%.160q is not a scope: write u:CELL, u:CELL/f:FLOOR or u:CELL/f:FLOOR/r:ROOM", string(s))
		}
		if err := CheckName(step[len(kinds[0]):]); err != nil {
			return fmt.Errorf("scope %.160q: %w", string(s), err)
		}
		kinds = kinds[1:]
	}
	return nil
}

// Contains reports whether other is s or a level below it. The empty scope
// contains nothing.
func (s Scope) Contains(other Scope) bool {
	rest, ok := strings.CutPrefix(string(other), string(s))
	return ok && s != "" && (rest == "" || rest[0] == '/')
}

// Parent returns the level above s, or "" for a universe.
func (s Scope) Parent() Scope { return s[:max(strings.LastIndexByte(string(s), '/'), 0)] }

// CheckName checks the rule for the names of cells, nodes and levels.
func CheckName(name string) error {
	if name == "" || len(name) > maxNameLength || strings.ContainsFunc(name, notInNames) {
		return fmt.Errorf("%.64q is not a name: use 1 to %d of a-z, 0-9, _ and -", name, maxNameLength)
	}
	return nil
}

func notInNames(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
