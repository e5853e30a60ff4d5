package intent

import (
	"fmt"
	"iter"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/cadence"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const (
	whichIntention = `(?: (?:the |my |that )?(?:intention|timer):?(?: (.+))?| (['"].+['"]))`
	alarmed        = `(?:(?:no[,.!]+|(?:wait|oh|hey|hold on)[,.!]*) )*`
	urgently       = `(?:[,.!]* (?:stop|it|that|this|all|everything|now|right now|at once|immediately|please))*`
)

func (s *Service) phrases() []ask.Phrase {
	return []ask.Phrase{{
		Say: "echo, stop", To: ask.AnyBody, Opens: "stop rest halt abort no wait oh hey hold",
		Does: "Stops your asks of that body, and rests your intentions for it. " +
			"“stop intention 'WORDS'” or “stop intention ID” rests one.",
		Parse: ask.Pattern(`(?:rest|` + alarmed + `(?:stop|halt|abort))(?:` + urgently + `|` + whichIntention + `)`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			if which := m[0] + m[1]; which != "" || a.Target() == ask.Kernel {
				return s.say(tx, a, s.rest, Standing, which)
			}
			return s.stopAll(tx, a)
		},
	}, {
		Say:  "echo, restart intention 'every 5 seconds'",
		Does: "Stands a rested intention again, by some of its words or its id.",
		To:   ask.AnyBody, Opens: "restart resume", Parse: ask.Pattern(`(?:restart|resume)` + whichIntention),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			return s.say(tx, a, s.restart, Rested, m[0]+m[1])
		},
	}, {
		Say: "what intentions stand?", Does: "Lists the newest standing intentions, each with its stop.",
		Opens: "what which show list",
		Parse: ask.Pattern(`(?:what|which) (?:intentions|timers) (?:stand|are (?:here|there|standing|set))|` +
			`(?:show|list)(?: me)?(?: the| all| my)? (?:intentions|timers)`),
		Do: s.sayStanding,
	}}
}

// stopAll stops what the asker has asked of a body, and rests their intentions for it.
// Only if they have neither does it turn to others' intentions, which hold.
func (s *Service) stopAll(tx *raftstore.Tx, a *ask.Ask) error {
	stopped, err := s.Asks.StopOwn(tx, a, restBatch)
	if err != nil {
		return err
	}
	if len(stopped) == 0 {
		return s.say(tx, a, s.rest, Standing, "")
	}
	report := "Stopped " + rpc.Count(len(stopped), "ask") + " of yours to " + a.Target() + "."
	if len(stopped) == restBatch || tx.NearLimit() {
		report += " That is the most at one time; say it again for any others."
	}
	for _, other := range stopped[:min(len(stopped), listed)] {
		report += "\n- " + other.Id + ": " + other.Reply
	}
	picked := pick(owned(tx, a.AskedBy, Standing), a, "")
	if len(picked) == 0 {
		return s.Asks.Answer(tx, a, report)
	}
	picks := selected(a, picked)
	picks.Also = "\n" + report
	return s.rest.Now(tx, a, picks)
}

// say rests or restarts what an ask's words pick out among the intentions that
// have a status: the asker's own if there are any, and otherwise others'.
func (s *Service) say(tx *raftstore.Tx, a *ask.Ask, deed *hold.Deed[selection], status, which string) error {
	which = ask.Unquote(which)
	if which == "" && status == Standing && a.Target() == ask.Kernel {
		return rpc.Invalid("say what to stop: a body's asks and intentions with “echo, stop”, " +
			"one with “stop intention 'WORDS'”, or an ask with `cellward stop ID`")
	}
	var picked []*Intention
	if in, err := find(tx, a.Level(), asID(which)); err == nil {
		picked = []*Intention{in}
	} else {
		picked = pick(owned(tx, a.AskedBy, status), a, which)
	}
	if len(picked) == 0 {
		picked = pick(byStatus.Scan(tx, raftstore.Range{Prefix: raftstore.Text(status), Reverse: true}), a, which)
	}
	switch {
	case len(picked) == 0 && which == "" && status == Standing:
		return s.Asks.Answer(tx, a,
			"You have no ask at work with "+a.Target()+", and no intention stands for it, so there was nothing to stop.")
	case len(picked) == 0:
		return rpc.Missing("no intention that is %s has those words; see `cellward intention ls`", status)
	case len(picked) > 1 && (which != "" || status == Rested):
		return rpc.Conflict("more than one intention fits; name one by its id:\n%s", list(picked))
	}
	switch {
	case picked[0].Status == Done:
		return errDone(picked[0])
	case picked[0].DeclaredBy == a.AskedBy:
		return deed.Now(tx, a, selected(a, picked))
	}
	return deed.Ask(tx, a, selected(a, picked))
}

func selected(a *ask.Ask, picked []*Intention) selection {
	s := selection{Scope: a.Level()}
	for _, in := range picked {
		s.IDs = append(s.IDs, in.Id)
	}
	if len(picked) == 1 {
		s.Scope = token.Scope(picked[0].Scope)
	}
	return s
}

// asID lets "the Operating State" name the intention operating-state.
func asID(which string) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(which), "the "), " ", "-")
}

// pick returns the intentions that an ask means, by its address and by some words.
// Of those that would do the same, it takes the first.
func pick(all iter.Seq[*Intention], a *ask.Ask, which string) (picked []*Intention) {
	words, timed := " "+plain(which)+" ", ""
	if every, err := cadence.Parse(which); err == nil {
		timed = every.String()
	}
	seen := make(map[raftstore.Key]bool)
	for in := range all {
		switch {
		case !a.Level().Contains(token.Scope(in.Scope)):
		case a.Target() != ask.Kernel && a.Target() != in.Planner:
		case in.Kind == Kernel && which == "":
		case which != "" && (timed == "" || timed != in.Cadence) && !strings.Contains(" "+plain(in.Words)+" ", words):
		case !seen[in.signature()]:
			seen[in.signature()], picked = true, append(picked, in)
			if len(picked) == restBatch {
				return picked
			}
		}
	}
	return picked
}

const listed = 20

func list(all []*Intention) string {
	var lines []string
	for _, in := range all[:min(len(all), listed)] {
		lines = append(lines, fmt.Sprintf("- %s, of %s: “%s”", in.Id, in.DeclaredBy, rpc.Brief(in.Words, 120)))
	}
	return strings.Join(lines, "\n")
}

func (s *Service) sayStanding(tx *raftstore.Tx, a *ask.Ask, _ []string) error {
	var newest []*Intention
	for in := range byStatus.Scan(tx, raftstore.Range{Prefix: raftstore.Text(Standing), Reverse: true}) {
		if a.Level().Contains(token.Scope(in.Scope)) {
			newest = append(newest, in)
			if len(newest) == listed {
				break
			}
		}
	}
	if len(newest) == 0 {
		return s.Asks.Answer(tx, a, "No intention stands here.")
	}
	return s.Asks.Answer(tx, a, fmt.Sprintf("%s here. “stop intention ID” rests one.\n%s",
		rpc.Count(Count(tx, a.Level()), "standing intention"), list(newest)))
}
