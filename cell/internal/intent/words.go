package intent

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cellward/cellward/cell/internal/cadence"
	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/record"
)

// A wish is what standing words say of when to wake and what then to do.
type wish struct {
	cadence   string
	interests []string
	then      string
}

const whenever = `(?:when(?:ever)?|(?:each|every|any)\s+time)\s+`

var (
	clauseFirst = regexp.MustCompile(`(?is)(?:^|[\s:,;])` + whenever + `([^,:;]{1,160}?)\s*(?:[,:;]\s*(?:then\s+)?|\sthen\s+)(\S.*)$`)
	clauseLast  = regexp.MustCompile(`(?is)^(\S.*?),?\s+` + whenever + `([^,:;]{1,160})$`)
	redWatch    = regexp.MustCompile(`\bwatch(?:es)?\b.* red\b|\bred watch`)
)

// readWish finds in words a cadence, and a clause such as "when an observation
// lands" that names some of the given kinds of marker.
func readWish(words string, kinds []string) (w wish, err error) {
	w.then = words
	found, timed, err := cadence.Find(words)
	if err != nil {
		return w, door.Invalid("%v", err)
	} else if timed {
		w.cadence, w.then = found.Cadence.String(), found.Rest
	}
	spaced := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, w.then)
	var clause, then string
	if m := clauseFirst.FindStringSubmatch(spaced); m != nil {
		clause, then = m[1], m[2]
	} else if m := clauseLast.FindStringSubmatch(spaced); m != nil {
		clause, then = m[2], m[1]
	}
	if w.interests = kindsIn(clause, kinds); len(w.interests) > 0 {
		w.then = then
	}
	return w, nil
}

// kindsIn returns the kinds that a clause names in whole words. "invoice-late"
// may be written "invoice late", and does not also name the kind "invoice".
func kindsIn(clause string, kinds []string) (named []string) {
	text := " " + wordsOf(clause) + " "
	longestFirst := slices.SortedStableFunc(slices.Values(kinds), func(a, b string) int { return len(b) - len(a) })
	red := redWatch.MatchString(text)
	for _, kind := range longestFirst {
		rest := strings.NewReplacer(" "+wordsOf(kind)+" ", " , ", " "+wordsOf(kind)+"s ", " , ").Replace(text)
		if rest != text && wordsOf(kind) != "" || red && kind == record.WatchRed {
			named, text = append(named, kind), rest
		}
	}
	slices.Sort(named)
	return named
}

func wordsOf(text string) string {
	return strings.Join(strings.FieldsFunc(door.Name(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

// purposes are what an intention can serve. The first is the default.
var purposes = []string{"business", "security", "resiliency", "compliance", "cost"}

var purposeOf = map[string]string{
	"secure": "security", "security": "security",
	"resilient": "resiliency", "resiliency": "resiliency", "resilience": "resiliency", "healthy": "resiliency",
	"compliant": "compliance", "compliance": "compliance", "audit": "compliance",
	"cost": "cost", "costs": "cost", "budget": "cost", "spend": "cost",
}

// serves returns the purpose that words name first.
func serves(words string) string {
	for word := range strings.FieldsSeq(wordsOf(words)) {
		if purpose := purposeOf[word]; purpose != "" {
			return purpose
		}
	}
	return purposes[0]
}
