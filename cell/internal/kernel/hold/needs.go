package hold

import (
	"cmp"
	"fmt"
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

// A need is met by so many of some people.
type need struct {
	what  string
	from  []string
	count int
	// groups are those that the people come from, if any.
	groups []string
}

// demands lists all that the hold needs, whether it has it or not. The owner is
// among the masters, and they are the people who govern.
func (h *Hold) demands(masters []string) (all []need) {
	masters = h.impartial(masters)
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
		all = append(all, need{needCode, coders, 1, nil}, need{needClick, clickers, 1, nil})
	}
	for i, c := range h.consents() {
		for _, yeses := range h.yesesFor(c, masters) {
			// Whoever meets a narrower need of an earlier change meets this one too.
			if i == 0 || !slices.ContainsFunc(all, func(n need) bool { return n.implies(yeses) }) {
				all = append(all, yeses)
			}
		}
	}
	return all
}

// impartial returns the masters but for one whom the act is against.
func (h *Hold) impartial(masters []string) []string {
	if h.Against == "" {
		return masters
	}
	return without(masters, h.Against)
}

// consents lists those of all the changes that the hold is for.
func (h *Hold) consents() []*Consent {
	return append([]*Consent{{Approvers: h.Approvers, FourEyes: h.FourEyes}}, h.Further...)
}

// yesesFor returns what a consent needs.
func (h *Hold) yesesFor(c *Consent, masters []string) (all []need) {
	lists := c.Approvers
	if len(lists) == 0 && (h.Class != Grave || c.FourEyes) { // a grave act has a master's click anyway
		lists = []*Approvers{{Names: append([]string{h.Asker}, without(masters, h.Asker)...)}}
	}
	for _, list := range lists {
		var ruledOut []string
		if c.FourEyes || list.FourEyes {
			ruledOut = h.interested()
		}
		all = append(all, need{needYes, without(list.Names, ruledOut...), max(int(list.Quorum), 1), list.Groups})
	}
	return all
}

// interested lists the people whom four eyes rule out.
func (h *Hold) interested() []string { return append([]string{h.Asker}, h.Initiators...) }

// needs lists what the hold still lacks. A code comes first.
func (h *Hold) needs(masters []string) (lacking []need) {
	for _, n := range h.demands(masters) {
		given := h.Yeses
		if n.what == needCode {
			given = []string{h.Coder}
		}
		rest := without(n.from, given...)
		n.count -= len(n.from) - len(rest)
		n.from = rest
		if n.count > 0 && !slices.ContainsFunc(lacking, n.equals) {
			lacking = append(lacking, n)
		}
	}
	// A quorum says all that a smaller need of the same people would.
	return slices.DeleteFunc(slices.Clone(lacking), func(n need) bool {
		return slices.ContainsFunc(lacking, func(other need) bool { return other.count > n.count && other.implies(n) })
	})
}

func (n need) equals(other need) bool { return n.implies(other) && other.implies(n) }

// implies reports whether whoever meets a need meets another too.
func (n need) implies(other need) bool {
	return n.what == needYes && other.what == needYes && n.count >= other.count && len(without(n.from, other.from...)) == 0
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
	return slices.Contains(h.interested(), person) || slices.Contains(h.impartial(masters), person) || h.names(person)
}

// counts reports whether the hold would take a person's word. Under four eyes it takes
// none of an initiator's, though a grave act asks for their code.
func (h *Hold) counts(person string, masters []string) bool {
	fourEyes := func(c *Consent) bool { return c.FourEyes || slices.ContainsFunc(c.Approvers, (*Approvers).GetFourEyes) }
	if slices.ContainsFunc(h.consents(), fourEyes) && slices.Contains(h.interested(), person) {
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
		who := someOf(n.from, n.count)
		switch {
		case len(n.from) == 0 && len(n.groups) > 0:
			who = rpc.Series(n.groups, "or") + ", where nobody may give one yet"
		case len(n.from) == 0:
			who = "someone other than the asker, and nobody else may give one yet"
		case len(n.from) < n.count:
			who = fmt.Sprintf("%d people, and only %s may give one", n.count, rpc.Series(n.from, "and"))
		}
		parts = append(parts, map[string]string{
			needCode: "the authenticator code of ", needClick: "the click of ", needYes: "a Yes from ",
		}[n.what]+who)
	}
	return cmp.Or(strings.Join(parts, ", then "), "one more Yes from anyone who has given theirs")
}

func someOf(people []string, count int) string {
	if len(people) > namesSaid+1 {
		people = append(slices.Clone(people[:namesSaid]), rpc.Count(len(people)-namesSaid, "other"))
	}
	if count > 1 {
		return fmt.Sprintf("%d of %s", count, rpc.Series(people, "and"))
	}
	return rpc.Series(people, "or")
}
