package studio

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const (
	anAgent = `(?:the )?(?:(?:agent|body|draft) )?["'‹<@]?([\pL\pN_-]{1,64})["'›>]?`
	showThe = `(?:(?:show|list)(?: me)?(?: the| all(?: the)?)? )?`
)

// about returns the Parse of a pattern whose first group is an agent's name.
func about(expr string) func(string) ([]string, bool) {
	parse := ask.Pattern(expr)
	return func(words string) ([]string, bool) {
		m, ok := parse(words)
		if !ok {
			return nil, false
		}
		m[0] = rpc.Name(m[0])
		return m, !slices.Contains([]string{"it", "that", "now", "intention"}, m[0]) // those rest an intention
	}
}

func (s *Service) phrases() []ask.Phrase {
	seat := func(tx *raftstore.Tx, a *ask.Ask, m placement, err error) error {
		if err != nil {
			return err
		} else if !a.Level().Contains(m.Scope) {
			return rpc.Invalid("%s is not within %s, where this was asked; say where, as in “promote %s to floor ops”",
				level.Name(m.Scope), level.Name(a.Level()), m.Body)
		}
		return s.placing.Ask(tx, a, m)
	}
	withdraw := func(rung string) func(*raftstore.Tx, *ask.Ask, []string) error {
		return func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			w, err := newWithdrawal(tx, a.Level(), m[0], rung)
			if err != nil {
				return err
			}
			return s.withdrawing.Ask(tx, a, w)
		}
	}
	list := func(
		describe func(*raftstore.Tx, token.Scope) []string, none string,
	) func(*raftstore.Tx, *ask.Ask, []string) error {
		return func(tx *raftstore.Tx, a *ask.Ask, _ []string) error {
			return s.Asks.Answer(tx, a, cmp.Or(strings.Join(describe(tx, a.Level()), "\n"), none))
		}
	}
	return []ask.Phrase{{
		Say: "show the bench", Does: "Lists the drafts in the Studio.",
		Opens: "show list bench drafts what", Parse: ask.Pattern(showThe + `(?:bench|drafts)|what(?:'s| is) on the bench`),
		Do: list(describeBench,
			"The bench is empty. Brief the workshop, as in “workshop, make an agent that greets people”."),
	}, {
		Say: "put bob to work", Does: "Cuts a draft as a version, and tries it in an experiment. It holds for a Yes.",
		Opens: "put", Parse: about(`put ` + anAgent + ` to work`), Kind: ask.Objective,
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			c, err := newCut(tx, a.Level(), m[0], 0)
			if err != nil {
				return err
			}
			return s.cutting.Ask(tx, a, c)
		},
	}, {
		Say: "run the harness for bob", Does: "Tries a seated agent on its golden cases. A failure is an observation.",
		Opens: "run", Parse: about(`run (?:the )?(?:harness|golden cases) (?:for|on|of) ` + anAgent),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			e, err := newHarness(tx, a.Level(), m[0])
			if err != nil {
				return err
			}
			return s.beginHarness(tx, a, e)
		},
	}, {
		Say: "promote bob to floor ops",
		Does: "Seats a candidate that has been judged: unsaid, where the agent stands now, or else at the universe. " +
			"It holds for a Yes.",
		Opens: "promote", Parse: about(`promote ` + anAgent + `(?: (?:to|into|onto|on|at) ` + level.Spoken + `)?`),
		Kind: ask.Objective, Governing: true,
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			to, err := level.FromWords(a, m[1:])
			if err != nil {
				return err
			}
			promotion, err := s.newPromotion(tx, a.Level(), m[0], to)
			return seat(tx, a, promotion, err)
		},
	}, {
		Say: "show the seats", Does: "Lists each agent with its level, its version and its rung.",
		Opens: "show list seats", Parse: ask.Pattern(showThe + `seats`),
		Do: list(describeSeats, "No agent is seated here but the cell's own."),
	}, {
		Say: "rest bob", Does: "Has an agent take no asks until it is restored. It holds for a Yes.",
		Opens: "rest", Parse: about(`rest ` + anAgent), Kind: ask.Objective, Governing: true, Do: withdraw(body.Rested),
	}, {
		Say: "decommission bob", Does: "Takes an agent out of the crew, and keeps its key and versions. It holds for a Yes.",
		Opens: "decommission", Parse: about(`decommission ` + anAgent), Kind: ask.Objective,
		Governing: true, Do: withdraw(body.Decommissioned),
	}, {
		Say: "restore bob", Does: "Seats a rested or decommissioned agent again. It holds for a Yes.",
		Opens: "restore", Parse: about(`restore ` + anAgent), Kind: ask.Objective, Governing: true,
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			restoring, err := newRestoring(tx, a.Level(), m[0])
			return seat(tx, a, restoring, err)
		},
	}, {
		Say: "return bob to version 1", Does: "Seats a version that has stood before. It holds for a Yes.",
		Opens: "return revert roll", Parse: about(`(?:return|revert|roll back) ` + anAgent + ` to (?:version |v)(\d{1,9})`),
		Kind: ask.Objective, Governing: true,
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			n, _ := strconv.ParseUint(m[1], 10, 32) // the pattern took nine digits at most
			back, err := newReturn(tx, a.Level(), m[0], uint32(n))
			return seat(tx, a, back, err)
		},
	}}
}
