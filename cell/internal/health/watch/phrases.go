package watch

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

const (
	aNumber     = `\$?([-+]?(?:\d{1,3}(?:,\d{3})+|\d{1,18})(?:\.\d{1,18})?|\.\d{1,18}) ?(%|ms|dollars)?`
	aComparison = `(?:(?: (?:is|goes|rises|falls|drops|gets))? (above|over|more than|greater than|at least|below|under|less than|at most) | ?(>=|<=|[<>≥≤]) ?)`
	aGrace      = `(?:,? for (an? |one |\d{1,6} ?)(s|secs?|seconds?|m|mins?|minutes?|h|hours?))?`
)

var parseWatch = ask.Pattern(
	`(?:watch|add a watch(?::| on| for)?)(?: when| whether)?(?: the)? (\S.{0,200}?)(?: (?:in|of) (?:the )?world (\S.{0,100}?))?` +
		aComparison + aNumber + aGrace + `(?:,? (?:as|named|called) ([\w-]+))?`)

// readWatch returns the wish in the groups of parseWatch.
func readWatch(m []string) request {
	w := request{metric: ask.Unquote(m[0]), comparison: m[2] + m[3], threshold: readNumber(m[4], m[5]), name: m[8]}
	if m[1] != "" {
		w.metric = worldMark + slug(m[1]) + "/" + w.metric
	}
	if m[7] != "" {
		n, err := strconv.Atoi(strings.TrimSpace(m[6]))
		if err != nil { // "a" or "one"
			n = 1
		}
		w.grace = new(time.Duration(n) * map[string]time.Duration{
			"s": time.Second, "m": time.Minute, "h": time.Hour,
		}[rpc.Name(m[7])[:1]])
	}
	return w
}

func readNumber(digits, unit string) *float64 {
	if unit == "%" {
		digits += "e-2"
	}
	x, _ := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64) // the pattern took a number
	return &x
}

func (s *Service) phrases() []ask.Phrase {
	set := func(tx *raftstore.Tx, a *ask.Ask, w request) error {
		given, err := w.whole(tx)
		if err != nil {
			return err
		}
		return s.set.Ask(tx, a, given)
	}
	return []ask.Phrase{{
		Say:  "watch parked-asks above 100 for 1 minute as backlog",
		Does: "Adds a watch, or changes one. “watch infected in world epidemic above 500” is on a world. It holds for a Yes.",
		Kind: ask.Objective, Governing: true, Opens: "watch add", Parse: parseWatch,
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error { return set(tx, a, readWatch(m)) },
	}, {
		Say: "set the trust threshold to 0.9", Does: "Changes the threshold of a watch. It holds for a Yes.",
		Kind: ask.Objective, Governing: true, Opens: "set",
		Parse: ask.Pattern(
			`set (?:the )?(?:([\w-]+?)(?:'s)? threshold|threshold (?:of|for) (?:watch )?([\w-]+)) (?:to|at) ` + aNumber),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			return set(tx, a, request{name: m[0] + m[1], threshold: readNumber(m[2], m[3])})
		},
	}, {
		Say: "remove watch backlog", Does: "Removes a watch that is not built in. It holds for a Yes.",
		Kind: ask.Objective, Governing: true, Opens: "remove delete",
		Parse: ask.Pattern(`(?:remove|delete) (?:the )?watch:? (\S+)`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			return s.remove.Ask(tx, a, named{rpc.Name(ask.Unquote(m[0]))})
		},
	}, {
		Say: "show the watches", Does: "Lists the watches as they read now. “which watches are red?” lists only those.",
		Opens: "show list what which",
		Parse: ask.Pattern(
			`(?:show|list)(?: me)?(?: the| all)?( red)? watches|(?:what|which) watches are (?:here|there|(red))`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error { return s.sayWatches(tx, a, m[0]+m[1] != "") },
	}}
}

func (s *Service) sayWatches(tx *raftstore.Tx, a *ask.Ask, onlyRed bool) error {
	if a.Level().Parent() != "" {
		return rpc.Conflict("the watches are of the whole cell; ask at the universe")
	}
	var lines []string
	g := newGauge(tx, s.stats.Last())
	for _, w := range All(tx) {
		if onlyRed && len(w.Reds) == 0 {
			continue
		}
		r := g.read(w.Metric)
		lines = append(lines,
			fmt.Sprintf("- %s is %s: %s (red when %s)", w.Name, w.colour(r), strings.TrimPrefix(r.words, "unknown: "), w.rule()))
		for _, remedy := range s.remedies(tx, w.Name) {
			if w.Red(remedy.Subject).GetMarker() == remedy.Marker {
				lines = append(lines,
					"  - "+cmp.Or(remedy.Words, w.Red(remedy.Subject).Words+"; objective "+remedy.AskId+" is "+remedy.Status))
			}
		}
	}
	return s.Asks.Answer(tx, a, cmp.Or(strings.Join(lines, "\n"), "No watch is red."))
}
