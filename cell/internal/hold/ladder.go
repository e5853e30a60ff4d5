package hold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/door"
)

// This file is the rule of who must agree to an act. It reads no store and no clock.

// What a hold can need of a person.
const (
	needCode  = "code"
	needClick = "click"
	needYes   = "yes"
)

// A need is met by any one of some people.
type need struct {
	what string
	from []string
}

// demands lists all that the hold needs, whether it has it or not. The owner is
// among the masters, and they are the people who govern.
func (h *Hold) demands(masters []string) (all []need) {
	if h.Class == Grave {
		coders := masters
		if h.InPerson {
			coders = []string{h.Asker}
		}
		// The click is a second person's wherever the cell has one to give it.
		clickers := without(masters, append(h.interested(), h.Coder)...)
		if len(clickers) == 0 {
			clickers = without(masters, cmp.Or(h.Coder, h.Asker))
		}
		if len(clickers) == 0 {
			clickers = masters
		}
		all = append(all, need{needCode, coders}, need{needClick, clickers})
	}
	var ruledOut []string
	if h.FourEyes {
		ruledOut = h.interested()
	}
	for _, list := range h.Approvers {
		all = append(all, need{needYes, without(list.Names, ruledOut...)})
	}
	if len(h.Approvers) == 0 && (h.Class != Grave || h.FourEyes) {
		all = append(all, need{needYes, without(append([]string{h.Asker}, without(masters, h.Asker)...), ruledOut...)})
	}
	return all
}

// interested lists the people whom four eyes rule out.
func (h *Hold) interested() []string { return append([]string{h.Asker}, h.Initiators...) }

// needs lists what the hold still lacks. A code comes first.
func (h *Hold) needs(masters []string) []need {
	return slices.DeleteFunc(h.demands(masters), func(n need) bool {
		if n.what == needCode {
			return slices.Contains(n.from, h.Coder)
		}
		return slices.ContainsFunc(h.Yeses, func(person string) bool { return slices.Contains(n.from, person) })
	})
}

// wants returns what a person can give the hold now: needCode, needYes, or nothing.
func (h *Hold) wants(person string, masters []string) string {
	for _, n := range h.needs(masters) {
		switch can := slices.Contains(n.from, person); {
		case can && n.what == needCode:
			return needCode
		case can:
			return needYes
		case n.what == needCode:
			return ""
		}
	}
	return ""
}

// take counts a person's Yes, and their code if that is what was wanted of them.
func (h *Hold) take(person, what string) {
	if what == needCode {
		h.Coder, h.Yeses = person, nil // what was clicked under another's code does not count
	}
	h.Yeses = append(h.Yeses, person)
}

// concerns reports whether a person has a part in the hold, and so may cancel or resolve it.
func (h *Hold) concerns(person string, masters []string) bool {
	named := func(list *Approvers) bool { return slices.Contains(list.Names, person) }
	return slices.Contains(h.interested(), person) || slices.Contains(masters, person) || slices.ContainsFunc(h.Approvers, named)
}

func without(people []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(people), func(p string) bool { return p == "" || slices.Contains(others, p) })
}

func describe(needs []need) string {
	var parts []string
	for _, n := range needs {
		who := door.Series(n.from, "or")
		if who == "" {
			who = "someone other than the asker, and nobody else may give one yet"
		}
		parts = append(parts, map[string]string{needCode: "the authenticator code of ", needClick: "the click of ", needYes: "a Yes from "}[n.what]+who)
	}
	return cmp.Or(strings.Join(parts, ", then "), "one more Yes from anyone who has given theirs")
}

// Loosens reports whether a new list of approvers lets in anyone whom the old one kept out.
func Loosens(was, now []string) bool {
	return len(was) > 0 && (len(now) == 0 || len(without(now, was...)) > 0)
}

// DescribeApprovers says in words whose Yes a rule takes.
func DescribeApprovers(approvers []string, fourEyes bool) string {
	who := cmp.Or(door.Series(approvers, "or"), "the asker or a governing person")
	if fourEyes {
		who += ", but never the asker"
	}
	return who
}
