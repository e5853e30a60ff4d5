package hold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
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
	for i, c := range h.consents() {
		for _, from := range h.yesesFor(c, masters) {
			// Whoever meets a narrower need of an earlier change meets this one too.
			implies := func(n need) bool { return n.what == needYes && len(without(n.from, from...)) == 0 }
			if i == 0 || !slices.ContainsFunc(all, implies) {
				all = append(all, need{needYes, from})
			}
		}
	}
	return all
}

// consents lists those of all the changes that the hold is for.
func (h *Hold) consents() []*Consent {
	return append([]*Consent{{Approvers: h.Approvers, FourEyes: h.FourEyes}}, h.Further...)
}

// yesesFor returns lists of people, of each of which one must say Yes for a consent to be given.
func (h *Hold) yesesFor(c *Consent, masters []string) (lists [][]string) {
	var ruledOut []string
	if c.FourEyes {
		ruledOut = h.interested()
	}
	for _, list := range c.Approvers {
		lists = append(lists, without(list.Names, ruledOut...))
	}
	if len(c.Approvers) == 0 && (h.Class != Grave || c.FourEyes) { // a grave act has a master's click anyway
		lists = append(lists, without(append([]string{h.Asker}, without(masters, h.Asker)...), ruledOut...))
	}
	return lists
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

// names reports whether a person is among the hold's approvers.
func (h *Hold) names(person string) bool {
	return slices.ContainsFunc(h.consents(), func(c *Consent) bool {
		return slices.ContainsFunc(c.Approvers, func(list *Approvers) bool { return slices.Contains(list.Names, person) })
	})
}

// concerns reports whether a person has a part in the hold, and so may cancel it.
func (h *Hold) concerns(person string, masters []string) bool {
	return slices.Contains(h.interested(), person) || slices.Contains(masters, person) || h.names(person)
}

// counts reports whether the hold would take a person's word. Under four eyes it takes
// none of an initiator's, though a grave act asks for their code.
func (h *Hold) counts(person string, masters []string) bool {
	if slices.ContainsFunc(h.consents(), (*Consent).GetFourEyes) && slices.Contains(h.interested(), person) {
		return false
	}
	return slices.ContainsFunc(h.demands(masters), func(n need) bool { return slices.Contains(n.from, person) })
}

func without(people []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(people), func(p string) bool { return p == "" || slices.Contains(others, p) })
}

func describe(needs []need) string {
	var parts []string
	for _, n := range needs {
		who := rpc.Series(n.from, "or")
		if who == "" {
			who = "someone other than the asker, and nobody else may give one yet"
		}
		parts = append(parts, map[string]string{
			needCode: "the authenticator code of ", needClick: "the click of ", needYes: "a Yes from ",
		}[n.what]+who)
	}
	return cmp.Or(strings.Join(parts, ", then "), "one more Yes from anyone who has given theirs")
}

// Loosens reports whether a new list of approvers lets in anyone whom the old one kept out.
func Loosens(was, now []string) bool {
	return len(was) > 0 && (len(now) == 0 || len(without(now, was...)) > 0)
}

// DescribeApprovers says in words whose Yes a rule takes.
func DescribeApprovers(approvers []string, fourEyes bool) string {
	who := cmp.Or(rpc.Series(approvers, "or"), "the asker or a governing person")
	if fourEyes {
		who += ", but never the asker"
	}
	return who
}
