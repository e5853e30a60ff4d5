package ask

import (
	"regexp"
	"strings"

	"github.com/cellward/cellward/cell/internal/text/cadence"
)

// KindOf reads the kind of an ask from its words. A schedule that leads them makes an intention, and so does a leading
// clause that names one of the kinds of marker. A period that is only mentioned does not. Otherwise a question, or
// words addressed to a body, are a thought, and an order to nobody in particular is an objective.
func KindOf(words string, addressed bool, markerKinds func() []string) string {
	if cadence.Leads(words) {
		return Intention
	}
	first, at := opening(words)
	t, ok := ReadTrigger(words, markerKinds)
	if ok && (!isQuestion(first, words[at:]) || politeOrder.MatchString(t.Then)) {
		return Intention
	}
	if addressed || isQuestion(first, words[at:]) {
		return Thought
	}
	keeps := first == "keep" && !figureOfSpeech.MatchString(words[at:])
	if orders[first] || keeps || first == "1" && numbered.MatchString(words[at:]) {
		return Objective
	}
	return Thought
}

func (m *Manager) isPurpose(words string) bool {
	first, _ := opening(words)
	return first == "keep" && len(words) <= triggerBytes && m.Intentions.IsOwn(Bare(Tidy(words)))
}

// onceNote returns what to tell the asker of words that are served once, now, and might have been meant to repeat or to
// wait; or "". It quotes none of them, since a journey outlives words that are forgotten.
func onceNote(words, address string) string {
	first, at := opening(words)
	start := words[at:min(len(words), at+triggerBytes)]
	switch {
	case cadence.MentionsPeriod(words):
		return "served once, now; to make it repeat, begin with the schedule, then a comma and an order, as in “" +
			address + "every month on the 1st, pay the rent”"
	case isQuestion(first, words[at:]):
		return ""
	case standing[first] && standingWords.MatchString(start), strings.Contains(start, "whenever "):
		return "served once, now; to make it repeat, begin with a schedule or a kind of marker, as in “" +
			address + "every hour, …” or “" + address + "whenever an observation lands, …”"
	case cadence.MentionsMoment(words), first == "wait" && waitingWords.MatchString(start):
		return "served now; to make it wait, begin with the time, then a comma and an order, as in “" +
			address + "tomorrow at 9am, pay the rent”"
	}
	return ""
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

	// orders are verbs that ask for a change in the world, and not for an answer.
	orders = wordSet(
		`get make fix repair mend build create set add remove delete clean clear move migrate update upgrade install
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
	standingWords = regexp.MustCompile(
		`(?i)^(keep|always|never|when|whenever|(each|every|any) time|from now on|going forward|` +
			`until further notice)\b`)
	waitingWords   = regexp.MustCompile(`(?i)^wait (until|till|(for )?(\d|\w+ (second|minute|hour|day|week|month)))`)
	politeOrder    = regexp.MustCompile(`(?i)^(please,? )?(can|could|would|will) you\b`)
	numbered       = regexp.MustCompile(`^1[.)][\s\p{Zs}]`)
	figureOfSpeech = regexp.MustCompile(`(?i)^keep (in mind|going|it (short|brief|simple))\b`)
)
