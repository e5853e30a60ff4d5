// Package level keeps the floors and rooms of a cell, and the rule that each
// sets for the acts within it. A level stands for ever.
package level

import (
	"cmp"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const (
	maxLevels    = 10_000
	maxApprovers = 64
	shortestHold = time.Second
	longestHold  = 30 * 24 * time.Hour
)

var (
	levels = raftstore.NewTable("level", func(l *Level) raftstore.Key { return pathKey(token.Scope(l.Scope)) })
	opened = raftstore.NewCounter("level#")
)

// pathKey makes a level's key a prefix of just the keys of those within it.
func pathKey(scope token.Scope) (key raftstore.Key) {
	for step := range strings.SplitSeq(string(scope), "/") {
		key = key.Text(step)
	}
	return key
}

// Exists reports whether a floor or a room has been opened.
func Exists(tx *raftstore.Tx, scope token.Scope) bool { return levels.Has(tx, pathKey(scope)) }

// Get returns a level, or a 404.
func Get(tx *raftstore.Tx, scope token.Scope) (*Level, error) {
	l, err := levels.Get(tx, pathKey(scope))
	if !errors.Is(err, raftstore.ErrNotFound) {
		return l, err
	}
	if above := scope.Parent(); above.Parent() != "" && !Exists(tx, above) {
		scope = above
	}
	return nil, rpc.Missing("there is no %s; open it with “open %[1]s”", Name(scope))
}

// Within yields a level and all within it, in the order of their paths.
func Within(tx *raftstore.Tx, scope token.Scope) iter.Seq[*Level] {
	return levels.Scan(tx, raftstore.Range{Prefix: pathKey(scope)})
}

// Name returns a level as people say it.
func Name(scope token.Scope) string {
	switch steps := strings.Split(string(scope), "/"); len(steps) {
	case 1:
		return "the universe"
	case 2:
		return "floor " + steps[1][len("f:"):]
	default:
		return "room " + steps[2][len("r:"):] + " on floor " + steps[1][len("f:"):]
	}
}

// Path returns the level's scope.
func (l *Level) Path() token.Scope { return token.Scope(l.Scope) }

func (l *Level) ref() string { return "levels/" + l.Scope }

// Found writes the level of a new cell's universe.
func Found(tx *raftstore.Tx, universe token.Scope) {
	levels.Put(tx, &Level{Scope: string(universe), Mode: identity.Dev})
}

// RuleAt returns what the levels from the universe down to a scope ask of an act there.
// A level that has yet to be opened asks nothing.
func RuleAt(tx *raftstore.Tx, scope token.Scope) (rule hold.Rule, err error) {
	for ; scope != ""; scope = scope.Parent() {
		l, err := levels.Get(tx, pathKey(scope))
		if errors.Is(err, raftstore.ErrNotFound) {
			continue
		} else if err != nil {
			return rule, err
		}
		rule.Approvers = append(rule.Approvers, hold.NewApprovers(l.Approvers, int(l.Quorum), false))
		rule.FourEyes = rule.FourEyes || l.FourEyes
		if life := time.Duration(l.HoldFor); life != 0 && (rule.Life == 0 || life < rule.Life) {
			rule.Life = life
		}
	}
	rule.Life = cmp.Or(rule.Life, hold.DefaultLife)
	return rule, nil
}

// CheckStanding returns a 409 if nothing may stand at a level.
func CheckStanding(tx *raftstore.Tx, scope token.Scope) error {
	l, err := Get(tx, scope)
	if err == nil && l.Experiment {
		return rpc.Conflict("%s is an experiment room, where nothing stands; choose another level", Name(scope))
	}
	return err
}
