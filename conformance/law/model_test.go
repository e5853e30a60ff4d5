package law

import (
	"fmt"
	"slices"
	"strings"
)

// This file is the law as the manual states it, with nothing of the kernel's code. It
// is the model against which TestNoSequenceOfStepsGetsRoundTheLaw checks a real cell.

// A path is a level: "" for the universe, or such as "/f:a/r:x".
type path string

func (p path) contains(other path) bool { return strings.HasPrefix(string(other)+"/", string(p)+"/") }

func (p path) scope() string { return "u:one" + string(p) }

type levelRule struct {
	approvers []string
	fourEyes  bool
}

type lawModel struct {
	masters []string
	people  map[string]path // those who are enrolled, and the level of each
	rules   map[path]levelRule
	seats   map[string]path // of the bodies
}

// A lawfulAct is something that has been asked for, and needs a Yes.
type lawfulAct struct {
	about      string
	asker      string // empty if it was woken by a marker
	initiators []string
	// Each change has the levels whose rules it answers to. A move has two.
	changes [][]path
	// otherMaster is true of an act that answers to no level, and takes a master who did not ask for it.
	otherMaster bool
}

// lacks says what an act still needs after the Yeses of some people, or "" if it may run.
func (l *lawModel) lacks(act lawfulAct, yeses []string) string {
	uninvolved := slices.DeleteFunc(slices.Clone(yeses), func(p string) bool { return slices.Contains(act.initiators, p) })
	if act.otherMaster && !overlap(uninvolved, l.masters) {
		return "another master"
	}
	for _, levels := range act.changes {
		var lists [][]string
		counted := yeses
		for at, rule := range l.rules {
			if !slices.ContainsFunc(levels, at.contains) {
				continue
			}
			if len(rule.approvers) > 0 {
				lists = append(lists, rule.approvers)
			}
			if rule.fourEyes {
				counted = uninvolved
			}
		}
		if len(lists) == 0 {
			lists = [][]string{append([]string{act.asker}, l.masters...)}
		}
		for _, list := range lists {
			if !overlap(counted, list) {
				return fmt.Sprintf("one of %v, where only %v count, for its change at %v", list, counted, levels)
			}
		}
	}
	return ""
}

// runsAt returns the level at which a body serves an ask from a level, if it can be asked from there.
func (l *lawModel) runsAt(body string, from path) (at path, ok bool) {
	if seat := l.seats[body]; from.contains(seat) {
		return seat, true
	}
	return from, l.seats[body].contains(from)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(p string) bool { return slices.Contains(b, p) })
}
