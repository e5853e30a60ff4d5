package policy

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did/token"
)

// This file is the terms of each change to a policy. One is grave unless it plainly lets no more run with fewer people.

// SettingTerms weighs giving a policy an entry, in place of an earlier one or of nil.
func SettingTerms(was *Policy, now manifest.Policy) hold.Terms {
	terms := hold.Terms{Class: hold.Consequential, Also: token.Scope(now.Scope)}
	terms.Words = "Set policy " + now.Name + ". " + Describe(now)
	if now.Limit != nil && (was == nil || was.Spec().Limit == nil || counterOf(was.Spec()) != counterOf(now)) {
		terms.Words += " It counts from now."
	}
	if was == nil {
		return terms.GraveSince(lowers(now))
	}
	before := was.Spec()
	terms.Words += " Until now: " + Describe(before)
	if !token.Scope(now.Scope).Contains(token.Scope(before.Scope)) || before.Class != hold.Routine {
		terms.Also = token.Scope(before.Scope) // whose people it may let go, or still binds
	}
	if before.Class == hold.Routine {
		if now.Class == hold.Routine && covers(before, now) {
			return terms
		}
		return terms.GraveSince(lowers(now))
	}
	if !covers(now, before) || !asksAsMuch(now, before) {
		return terms.GraveSince("it may let more run with fewer people")
	}
	return terms
}

// RenewingTerms weighs having a routine policy cover a tool that has changed since it was set.
func RenewingTerms(spec manifest.Policy) hold.Terms {
	words := "Set policy " + spec.Name + " again, for a tool that has changed. " + Describe(spec)
	return hold.Terms{Also: token.Scope(spec.Scope), Words: words}.GraveSince(lowers(spec))
}

// RemovingTerms weighs taking a policy away.
func RemovingTerms(spec manifest.Policy) hold.Terms {
	words := "Take away policy " + spec.Name + ". Until now: " + Describe(spec)
	return hold.Terms{Class: hold.GraveIf(spec.Class != hold.Routine), Also: token.Scope(spec.Scope), Words: words}
}

func lowers(spec manifest.Policy) string {
	if spec.Class == hold.Routine {
		return "it lets calls run with nobody's Yes"
	}
	return ""
}

// covers reports whether one policy surely applies to every call that another does.
func covers(wide, narrow manifest.Policy) bool {
	lacks := func(tool string) bool { return !manifest.Matches(wide.Tools, tool) }
	return !slices.ContainsFunc(narrow.Tools, lacks) && token.Scope(wide.Scope).Contains(token.Scope(narrow.Scope)) &&
		(wide.When == "" || wide.When == narrow.When) &&
		(wide.Limit == nil || narrow.Limit != nil && asLow(wide.Limit, narrow.Limit))
}

func asLow(l, than *manifest.Limit) bool {
	return l.Sum == than.Sum && l.By == than.By && l.Per >= than.Per &&
		decimal.RequireFromString(l.AtMost).LessThanOrEqual(decimal.RequireFromString(than.AtMost))
}

func asksAsMuch(now, before manifest.Policy) bool {
	return now.Class == hold.Forbidden ||
		hold.Rank(now.Class) >= hold.Rank(before.Class) && !approversOf(now).Loosens(approversOf(before))
}
