package hold

import (
	"fmt"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// listedHolds is how many holds a reply lists.
const listedHolds = 20

const (
	showOrList = `(?:show|list|get)(?: me)?(?: the| all| all the)? `
	theHolds   = `(?:(?:open|pending|current|outstanding) )?(?:holds?|approvals)`
	whatIs     = `(?:what(?:'s|s| is)|is there anything|is anything|anything|(?:what|which) holds are|` +
		showOrList + `what(?:'s| is))`
	waiting = `(?: still)? (?:waiting(?: for| on)?|awaiting|pending)`
	myTurn  = `(?:me|my (?:approval|yes|confirmation|decision|sign-off|ok))`
)

// phrases returns what can be said about holds.
func (m *Manager) phrases() []ask.Phrase {
	return []ask.Phrase{m.impactPhrase(), {
		Say: "show holds", Does: "Lists the holds that wait on a person.",
		Opens: "show list get what whats which is are any anything holds hold approvals open pending current outstanding",
		Parse: ask.Pattern(`(?:` + showOrList + `|what are the |any |are there any )?` + theHolds +
			`|(?:what|which) holds are (?:open|here|there)|` + whatIs + ` (?:held|on hold)|` +
			whatIs + waiting + `(?: approval| a yes)?|what needs (?:approval|approving)`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, _ []string) error { return m.sayPending(tx, a, false) },
	}, {
		Say: "what is waiting for my approval?", Does: "Lists the holds that your Yes, code or resolution would advance.",
		Opens: "show list get what whats which is do does anything my holds",
		Parse: ask.Pattern(`(?:` + whatIs + `|(?:` + showOrList + `)?holds)` + waiting + ` ` + myTurn +
			`|(?:` + showOrList + `|what are )?my ` + theHolds + `|(?:` + showOrList + `)?holds for me` +
			`|(?:what needs|does anything need|which holds need) ` + myTurn +
			`|(?:what (?:do i (?:need|have) to|should i|must i|can i)|` +
			`do i (?:need|have) (?:to|anything to)|(?:is there )?anything (?:for me )?to) ` +
			`approve(?: anything)?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, _ []string) error { return m.sayPending(tx, a, true) },
	}}
}

// sayPending answers an ask with the holds that wait within its level, or with those of them that wait for its asker.
func (m *Manager) sayPending(tx *raftstore.Tx, a *ask.Ask, own bool) error {
	v := viewer{person: a.AskedBy, level: a.Level()}
	var lines []string
	more := false
	for h := range Pending(tx, raftstore.Range{}) {
		if a.ForPeer != "" || !m.sees(tx, v, h) || own && !m.WaitsFor(tx, h, v.person) {
			continue
		}
		if len(lines) == listedHolds {
			more = true
			break
		}
		words := rpc.Brief(m.showTo(tx, v, h).Words, 200)
		lines = append(lines, fmt.Sprintf("- %s (%s, %s, asked by %s): %s", h.Id, h.Status, h.Class, h.AskedBy, words))
	}
	whom := "a person here"
	if own {
		whom = "you"
	}
	switch {
	case len(lines) == 0:
		return m.Asks.Answer(tx, a, "No hold waits for "+whom+".")
	case more:
		lines = append(lines, "There are more; `cellward holds` lists them all.")
	}
	return m.Asks.Answer(tx, a,
		"These holds wait for "+whom+". `cellward yes ID` confirms one.\n"+strings.Join(lines, "\n"))
}
