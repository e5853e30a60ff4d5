package level

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A name may be anything short, so that a bad one is refused and not taken for other words.
const (
	called = `(?:(?:called|named) )?(.{1,64}?)`
	aLevel = `(?:(?:a|an|the) )?(?:new )?(?:(dev|prod) )?(?:floor ` + called + `|(experiment )?room ` +
		called + `(?: (?:on|in|under) (?:the )?floor (.{1,64}?))?)`
	asWhat = `(?:,? (?:as|in) (?:an? )?(?:(dev|prod)(?: mode| floor| room)?|(?:(dev|prod) )?(experiment)(?:al)?(?: room)?))?`
)

// Spoken is the pattern of a level as people say it. Heard reads its groups.
const Spoken = `(?:the )?(?:(universe)|floor (\S+)|room (\S+)(?: on (?:the )?floor (\S+))?)`

// FromWords returns the level that the groups of Spoken name, or "" if they are empty.
func FromWords(a *ask.Ask, groups []string) (token.Scope, error) {
	if strings.Join(groups, "") == "" {
		return "", nil
	}
	return spoken(a, cmp.Or(groups[1], groups[3]), groups[2])
}

func (s *Service) phrases() []ask.Phrase {
	return []ask.Phrase{{
		Say:   "what levels are here?",
		Does:  "Lists every floor and room with its mode, who is seated there, and what rolls up from within it.",
		Opens: "what which show list levels",
		Parse: ask.Pattern(
			`(?:what|which) (?:levels|floors|rooms) (?:are (?:here|there|open)|exist)|(?:(?:show|list)(?: me)?(?: the| all)? )?levels`),
		Do: s.sayLevels,
	}, {
		Say:   "open room bob on floor ops as an experiment room",
		Does:  "Opens a floor (“open floor ops as prod”) or a room, for ever. It holds for a Yes.",
		Opens: "open", Parse: ask.Pattern(`open ` + aLevel + asWhat), Kind: ask.Objective,
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			scope, err := spoken(a, cmp.Or(m[1], m[4]), m[3])
			if err != nil {
				return err
			}
			return s.open.Ask(tx, a, Opening{scope, strings.ToLower(cmp.Or(m[0], m[5], m[6])), m[2]+m[7] != ""})
		},
	}, {
		Say: "make floor ops prod", Does: "Makes a level and all within it prod, for good. It holds for a Yes.",
		Opens: "make", Parse: ask.Pattern(`make ` + Spoken + ` (dev|prod)`), Kind: ask.Objective, Governing: true,
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			scope, err := FromWords(a, m[:4])
			if err != nil {
				return err
			}
			if strings.EqualFold(m[4], identity.Prod) {
				return s.tighten.Ask(tx, a, place{scope})
			}
			l, err := Get(tx, scope)
			if err != nil {
				return err
			} else if l.Mode == identity.Prod {
				return ErrLoosening(scope)
			}
			return rpc.Conflict("%s is dev already", Name(scope))
		},
	}}
}

// spoken returns the level with these names, which must lie within an ask's own.
// A room with no floor is on the floor of the ask.
func spoken(a *ask.Ask, floor, room string) (token.Scope, error) {
	universe, _, _ := strings.Cut(a.Scope, "/")
	scope := token.Scope(universe)
	if floor == "" && room != "" {
		if a.Level().Parent() != scope {
			return "", rpc.Invalid("say which floor the room is on, as in “room %s on floor ops”", room)
		}
		scope = a.Level()
	}
	for _, step := range [][2]string{{"/f:", floor}, {"/r:", room}} {
		if step[1] == "" {
			continue
		}
		name := rpc.Name(ask.Unquote(step[1]))
		if err := token.CheckName(name); err != nil {
			return "", rpc.Invalid("%v", err)
		}
		scope += token.Scope(step[0] + name)
	}
	if !a.Level().Contains(scope) {
		return "", rpc.Invalid("%s is not within %s, where this was asked", Name(scope), Name(a.Level()))
	}
	return scope, nil
}

func (s *Service) sayLevels(tx *raftstore.Tx, a *ask.Ask, _ []string) error {
	show := s.presenter(tx)
	var lines []string
	for l := range Within(tx, a.Level()) {
		shown := show(l)
		line := l.Scope + ": " + l.Mode
		if l.Experiment {
			line += ", an experiment room"
		}
		seated := cmp.Or(strings.Join(slices.Concat(shown.Bodies, shown.People), ", "), "nobody")
		lines = append(lines, fmt.Sprintf("- %s. Seated: %s. Within it: %s, %s.",
			line, seated, rpc.Count(shown.Asks, "ask"), rpc.Count(shown.Intentions, "standing intention")))
	}
	return s.Asks.Answer(tx, a, strings.Join(lines, "\n"))
}
