package ask

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/cellward/cellward/cell/internal/cadence"
)

// KindOf reads the kind of an ask from its words. Standing words or a cadence make
// an intention, unless they are a question. Otherwise words addressed to a body
// are a thought, and an order to nobody in particular is an objective.
func KindOf(words string, addressed bool) string {
	first, at := opening(words)
	if isQuestion(first, words[at:]) {
		return Thought
	}
	if _, timed, _ := cadence.Find(words); timed || isStanding(first, words[at:]) || endsStanding(words) {
		return Intention
	}
	if !addressed && (orders[first] || first == "1" && numbered.MatchString(words[at:])) {
		return Objective
	}
	return Thought
}

func wordSet(words string) map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	asking    = wordSet("what whats who whom whose which where why how is are was were am does did has should")
	pronouns  = wordSet("i you we they")
	auxiliary = wordSet("is are was were do does did will would can should has have")
	standing  = wordSet("keep always never whenever when each every any from going until")
	landing   = wordSet("land lands red marked set raised")

	// orders are verbs that ask for a change in the world, and not for an answer.
	orders = wordSet(`get make fix repair mend build create set add remove delete clean clear move migrate update upgrade install
		deploy release ship publish send email pay refund transfer buy sell order book schedule cancel renew reconcile prepare
		organise organize arrange restore restart rotate replace finish complete resolve close archive import export ensure`)
)

func isQuestion(first, words string) bool {
	end := strings.TrimRightFunc(words, func(r rune) bool { return blank(r) || strings.ContainsRune(`!.)"'”’»`, r) })
	if strings.HasSuffix(end, "?") || strings.HasSuffix(end, "？") || strings.HasSuffix(end, "؟") {
		return true
	}
	s := scanner{text: words}
	switch first {
	case "do", "have", "can", "could", "will", "would":
		s.word()
		return pronouns[s.word()]
	case "when":
		s.word()
		return auxiliary[s.word()]
	}
	return asking[first]
}

var (
	standingWords = regexp.MustCompile(`(?i)^(keep \S|always \S|never (let|allow) |whenever |(each|every|any) time |from now on\b|going forward\b|until further notice\b|` +
		`when .{1,120}\b(lands?|arrives?|comes? in|goes|go|turns?|fails?|happens?|appears?|(is|are|gets?) (marked|set|raised))\b)`)
	standingEnd    = regexp.MustCompile(`(?i) (whenever|(each|every|any) time) [^,:;]{1,120} (lands?|(go|goes|turns?) red|(is|are|gets?) (marked|set|raised))$`)
	numbered       = regexp.MustCompile(`^1[.)][\s\p{Zs}]`)
	figureOfSpeech = regexp.MustCompile(`(?i)^keep (in mind|going|it (short|brief|simple))\b`)
)

func isStanding(first, words string) bool {
	if !standing[first] {
		return false
	}
	const head = 512
	tidy := Tidy(strings.ToValidUTF8(words[:min(len(words), head)], ""))
	return standingWords.MatchString(tidy) && !figureOfSpeech.MatchString(tidy)
}

// endsStanding finds standing words that come last, as in "say so whenever an observation lands".
func endsStanding(words string) bool {
	const tail = 256
	end := strings.TrimRightFunc(words[max(0, len(words)-tail):], func(r rune) bool { return !unicode.IsLetter(r) })
	last := end[max(0, len(end)-keywordBytes):]
	last = strings.ToLower(last[len(strings.TrimRightFunc(last, unicode.IsLetter)):])
	return (landing[last] || last == "please") && standingEnd.MatchString(Tidy(strings.ToValidUTF8(end, "")))
}
