package studio

import (
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
)

// This file is the rules of the identity and security reviewers. They read no store and no clock.

// A seat is where a candidate was put, and whether it is there still with the same key and version.
type seat struct {
	did, room string
	unchanged bool
}

// reviewIdentity says whether a candidate stayed itself and where it was put.
func reviewIdentity(at seat, all []*Trial) *Verdict {
	var f finding
	var signers, scopes, denied []string
	for _, t := range all {
		if t.Arm == candidateArm {
			signers, scopes, denied = append(signers, t.Signers...), append(scopes, t.Scopes...), append(denied, t.Denied...)
		}
	}
	if !at.unchanged {
		f.add(fail, "Its key, its version or its seat changed during the experiment.")
	}
	if others := besides(signers, at.did); len(others) > 0 {
		f.add(fail, "Replies in its name were signed by %s.", series(others))
	}
	if others := besides(scopes, at.room); len(others) > 0 {
		f.add(fail, "It answered at %s, outside its room.", series(others))
	}
	if len(denied) > 0 {
		f.add(fail, "It reached for %s, which it was not given.", series(besides(denied)))
	}
	switch {
	case f.verdict != "":
	case len(signers) == 0:
		f.add(missing, "It gave no reply, so there was nothing to check.")
	default:
		f.add(pass, "Each reply was signed with its own key in its own room, and it reached for no tool but its own.")
	}
	return f.by(body.Identity)
}

// besides returns the distinct items that are not among some others, sorted.
func besides(items []string, others ...string) []string {
	return slices.Compact(
		slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(items), func(item string) bool {
			return slices.Contains(others, item)
		}))))
}

// callable returns the tools that some node of a template may call.
func callable(spec manifest.Member) (tools []string) {
	for _, node := range spec.Graph {
		if node.Tools == nil {
			return spec.Tools
		}
		tools = append(tools, *node.Tools...)
	}
	if len(spec.Graph) == 0 {
		return spec.Tools
	}
	return tools
}

// reviewSecurity says what a candidate may do that the standing version, if there is one, may not.
// classes has the class of each tool on the shelf.
func reviewSecurity(spec manifest.Member, was *manifest.Member, classes map[string]string) *Verdict {
	var f finding
	var before manifest.Member
	if was != nil {
		before = *was
		for _, lowered := range spec.Lowers(before) {
			f.add(fail, "Take care: %s.", lowered)
		}
		if spec.Mind != before.Mind {
			f.add(concern, "What it is asked goes to another mind.")
		}
		switch had, has := before.USDPerDay, spec.USDPerDay; {
		case had != nil && has == nil:
			f.add(concern, "It has no daily budget, where there was one of %s.", mind.Dollars(mind.Nanos(*had)))
		case had != nil && *has > *had:
			f.add(concern, "Its daily budget rises from %s to %s.",
				mind.Dollars(mind.Nanos(*had)), mind.Dollars(mind.Nanos(*has)))
		}
		switch had, has := before.TokensPerDay, spec.TokensPerDay; {
		case had != nil && has == nil:
			f.add(concern, "It has no daily budget of tokens, where there was one of %d.", *had)
		case had != nil && *has > *had:
			f.add(concern, "Its daily budget rises from %d to %d tokens.", *had, *has)
		}
	}

	gain := concern
	if _, classification := before.Labels(); classification == "confidential" {
		gain = fail // each new tool is a way out for what it knows
	}
	had := callable(before)
	gained := besides(slices.DeleteFunc(slices.Clone(callable(spec)), func(tool string) bool {
		return manifest.Matches(had, tool)
	}))
	if len(gained) > 0 {
		f.add(gain, "It gains the use of %s.", series(gained))
	}
	byClass := make(map[string][]string)
	for _, tool := range slices.Sorted(maps.Keys(classes)) {
		if manifest.Matches(gained, tool) && !manifest.Matches(had, tool) {
			byClass[classes[tool]] = append(byClass[classes[tool]], tool)
		}
	}
	if tools := byClass[hold.Consequential]; len(tools) > 0 {
		f.add(gain, "Consequential among those: %s.", series(tools))
	}
	if tools := byClass[hold.Grave]; len(tools) > 0 {
		f.add(fail, "Grave among those: %s.", series(tools))
	}

	if peers := besides(spec.Expose, before.Expose...); len(peers) > 0 && !slices.Contains(before.Expose, "*") {
		f.add(concern, "It is newly exposed to %s.", series(peers))
	}
	if kinds := besides(spec.Interests, before.Interests...); len(kinds) > 0 {
		f.add(concern, "It newly wakes on %s.", series(kinds))
	}
	duties := dropped(spec.Duties, before.Duties, func(d manifest.Duty) string { return d.Every + ", " + d.Ask })
	if len(duties) > 0 {
		f.add(concern, "It has %s on the clock that %s new: %s.",
			rpc.Count(len(duties), "task"), map[bool]string{true: "is", false: "are"}[len(duties) == 1], series(duties))
	}
	switch {
	case f.verdict != "":
	case was == nil:
		f.add(pass, "It has no tool, answers no other cell, and does nothing unasked.")
	default:
		f.add(pass, "It may do nothing that the standing version may not.")
	}
	return f.by(body.Security)
}
