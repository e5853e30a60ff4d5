package ask

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/cadence"
)

// A Trigger is a clause such as "whenever an observation lands", which says that a marker is to wake an intention.
type Trigger struct {
	Clause string
	Kinds  []string // sorted
	// Then is what to do. If the clause says more of the marker than its kind, that is all of the words, so that the
	// body that is woken can judge the rest.
	Then string
}

const (
	triggerBytes   = 512 // how far into some words a leading trigger may reach
	triggerClauses = 8   // how many clauses FindTrigger tries
)

const (
	whenever = `(when|whenever|(?:each|every|any)\s+time)\s+`
	lands    = `(?:lands?|arrives?|comes?(?: in)?|appears?|happens?|occurs?|` +
		`(?:is|are|gets?|has been) (?:marked|set|raised|made|logged))`
	// aMarker matches bare words in which each kind has become "#KIND".
	aMarker   = `(?:(?:an?|any|another|the) )?(?:new )?(?:marker of kind )?#\S+(?: markers?)?`
	qualifier = `(?:about|of|on|in|at|from|for|with|that|which)`
)

var (
	// A purpose may come first, as in "keep this world resilient: when a watch goes red, get it green".
	triggerHead = regexp.MustCompile(
		`(?is)^(?:keep\s[^:]{1,120}:\s*|(?:from\s+now\s+on|going\s+forward),?\s+)?` + whenever)
	clauseEnd   = regexp.MustCompile(`(?i)\s*[,:;]\s*(?:then\s+)?|\s+then\s+|\s+[-–—]\s+`)
	verbEnd     = regexp.MustCompile(`(?i)\s(?:` + lands + `|(?:goes|go|turns?) red)\s+`)
	innerClause = regexp.MustCompile(`(?is)[\s,:;]` + whenever + `([^,:;]{1,160})`)

	exactClause = regexp.MustCompile(`^(?:(?:` + aMarker + `(?: ` + lands + `)? (?:or|and) )*` + aMarker + ` ` + lands +
		`|(?:there (?:is|are|s)|(?:someone|anyone|i) (?:marks?|sets?)) (?:` + aMarker + ` or )*` + aMarker + `)$`)
	qualifiedClause = regexp.MustCompile(`^(` + aMarker + `) ` +
		`(?:` + qualifier + ` .+ ` + lands + `|` + lands + ` ` + qualifier + ` .+)$`)

	anyRedWatch = regexp.MustCompile(` watch(?:es)? (?:goes|go|turns?|is|are) red | red watch(?:es)? ` + lands + ` `)
	oneRedWatch = regexp.MustCompile(`^ (?:(?:the )?watch (?:\S+ ){1,4}|the (?:\S+ ){1,4}watch |an? measurement )` +
		`(?:goes|turns|is) red $`)
)

// ReadTrigger returns the trigger that leads words. Its clause must say that a marker of a known kind lands, and no
// other thing: "when the goods arrive" and "when the observation deck opens" are words for a body to hear.
func ReadTrigger(words string, kinds func() []string) (Trigger, bool) {
	first, at := opening(words)
	if !triggerOpens[first] {
		return Trigger{}, false
	}
	start := plainSpaces(words[at:min(len(words), at+triggerBytes)])
	head := triggerHead.FindStringSubmatchIndex(start)
	if head == nil {
		return Trigger{}, false
	}
	once := strings.EqualFold(start[head[2]:head[3]], "when")
	clause := start[head[1]:]
	for _, end := range []*regexp.Regexp{clauseEnd, verbEnd} {
		gap := end.FindStringIndex(clause)
		if gap == nil {
			continue
		}
		if end == verbEnd {
			gap[0] = gap[1] // the verb is the clause's own
		}
		named, exact := readClause(clause[:gap[0]], once, kinds())
		then := Words(plainSpaces(words[at:]), head[1]+gap[1])
		if named == nil || cadence.IsStatement(then) || end == verbEnd && !cadence.BeginsWithOrder(then) {
			continue
		}
		if !exact {
			then = words
		}
		return Trigger{Clause: strings.TrimSpace(start[head[2] : head[1]+gap[0]]), Kinds: named, Then: then}, true
	}
	return Trigger{}, false
}

var triggerOpens = wordSet("when whenever each every any keep from going")

// FindTrigger is ReadTrigger for words that are known to be meant as an intention. The clause may stand anywhere, and
// need only name a kind.
func FindTrigger(words string, kinds []string) (Trigger, bool) {
	spaced := " " + plainSpaces(words)
	for _, m := range innerClause.FindAllStringSubmatchIndex(spaced, triggerClauses) {
		clause := spaced[m[4]:m[5]]
		t := Trigger{Clause: strings.TrimSpace(spaced[m[2]:m[5]]), Then: words}
		named, exact := readClause(clause, false, kinds)
		if named == nil {
			named = markedKinds(markKinds(clause, kinds))
		}
		if named == nil {
			continue
		}
		t.Kinds = named
		if before := strings.Trim(spaced[:m[0]], " ,:;"); exact && m[1] == len(spaced) {
			t.Then = before
		}
		return t, true
	}
	return Trigger{}, false
}

// readClause returns the kinds whose landing a clause speaks of, and whether it says no more than that. After a plain
// "when", "the invoice" is one invoice, and not each marker of that kind.
func readClause(clause string, once bool, kinds []string) (named []string, exact bool) {
	if oneRedWatch.MatchString(" " + Bare(clause) + " ") {
		return []string{record.WatchRed}, false
	}
	marked := markKinds(clause, kinds)
	if once && strings.HasPrefix(marked, "the ") {
		return nil, false
	}
	if exactClause.MatchString(marked) {
		return markedKinds(marked), true
	}
	if m := qualifiedClause.FindStringSubmatch(marked); m != nil {
		return markedKinds(m[1]), false
	}
	return nil, false
}

// markKinds returns the bare words of a clause, with "#KIND" for each kind that it names in whole words.
// "invoice-late" may be written "invoice late", and does not also name the kind "invoice".
func markKinds(clause string, kinds []string) string {
	text := anyRedWatch.ReplaceAllString(" "+Bare(clause)+" ", " #"+record.WatchRed+" lands ")
	longestFirst := slices.SortedStableFunc(slices.Values(kinds), func(a, b string) int { return len(b) - len(a) })
	for _, kind := range longestFirst {
		if name := Bare(kind); name != "" {
			text = strings.ReplaceAll(text, " "+name+" ", " #"+kind+" ")
			text = strings.ReplaceAll(text, " "+name+"s ", " #"+kind+" ")
		}
	}
	return strings.TrimSpace(text)
}

func markedKinds(marked string) (kinds []string) {
	for word := range strings.FieldsSeq(marked) {
		if kind, ok := strings.CutPrefix(word, "#"); ok {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Bare returns the letters and digits of text in lower case, with one space between words.
func Bare(text string) string {
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(rpc.Name(text), apart), " ")
}

func plainSpaces(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, text)
}
