package ask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// AnyBody is the To of a phrase that may be said to any body, here or in a peer, or to nobody.
const AnyBody = "*"

// A Phrase is words that the cell reads for itself.
type Phrase struct {
	Say, Does string // an example, and what it does, for help

	// To is the name that it may be addressed to; by default, the kernel's.
	To string
	// Opens lists the words that it can begin with. Parse sees no others.
	Opens string
	// Parse is a pure function of the words.
	Parse func(words string) (args []string, ok bool)

	Kind      string // by default, a thought
	Governing bool

	// Do ends the ask or holds it. If it returns a rpc.Refusal, what it wrote is
	// taken back, and the ask is refused in those words. A phrase with no Do is
	// passed to its body, here or in a peer; it is listed for help, and so that its
	// words are never taken for a cadence.
	Do func(tx *raftstore.Tx, a *Ask, args []string) error
}

// Pattern returns a Parse that matches the whole of the Tidy words in any case,
// and gives the groups.
func Pattern(expr string) func(string) ([]string, bool) {
	re := regexp.MustCompile(`(?i)^(?:` + expr + `)$`)
	return func(words string) ([]string, bool) {
		if len(words) > phraseBytes {
			return nil, false
		}
		m := re.FindStringSubmatch(Tidy(words))
		if m == nil {
			return nil, false
		}
		return m[1:], true
	}
}

// Unquote returns part of some Tidy words without the quotes around it.
func Unquote(text string) string {
	text = strings.TrimSpace(text)
	if n := len(text); n >= 2 && text[0] == text[n-1] && strings.ContainsRune("'\"`", rune(text[0])) {
		return strings.TrimSpace(text[1 : n-1])
	}
	return text
}

func (m *Manager) learn(p Phrase) {
	m.phrases = append(m.phrases, &p)
	m.learnWords(&p)
	for word := range strings.FieldsSeq(p.Opens) {
		m.byOpening[word] = append(m.byOpening[word], &p)
	}
}

func (p *Phrase) accepts(body, cell string) bool {
	switch {
	case p.To == AnyBody, body == "":
		return true
	case cell != "":
		return p.Do == nil && body == p.To
	}
	return body == p.To || body == Kernel && p.Do != nil
}

// match returns the phrase that some words are, if any. body is empty if they have no address.
func (m *Manager) match(body, cell, words string) (*Phrase, []string) {
	first, _ := opening(words)
	for _, p := range m.byOpening[first] {
		if !p.accepts(body, cell) {
			continue
		}
		if args, ok := p.Parse(words); ok {
			return p, args
		}
	}
	return nil, nil
}

// CheckPhrases returns an error unless each phrase's example is read as that
// phrase and no other.
func (m *Manager) CheckPhrases() error {
	for _, p := range m.phrases {
		r := Read(p.Say, func(name string) bool { return name == p.To || p.To == AnyBody && name == "echo" })
		words := Words(p.Say, r.WordsAt)
		first, _ := opening(words)
		for _, other := range m.phrases {
			_, parses := other.Parse(words)
			reads := parses && other.accepts(r.Body, r.Cell) && slices.Contains(m.byOpening[first], other)
			if reads != (other == p) {
				return fmt.Errorf("whether %q is read as the phrase %q: %t", p.Say, other.Say, reads)
			}
		}
	}
	return nil
}

// phraseTarget is the Target of the phrases that the kernel does itself, at once.
type phraseTarget struct{ *Manager }

func (k phraseTarget) Deliver(tx *raftstore.Tx, a *Ask) error {
	text, err := a.Text(tx)
	if err != nil {
		return err
	}
	p, args := k.match(a.Body, a.Home, text.Words())
	if p == nil || p.Do == nil {
		return rpc.Invalid("%s", noSuchPhrase(a))
	}
	return p.Do(tx, a, args)
}

func noSuchPhrase(a *Ask) string {
	return a.Body + " does not take those words as " + withArticle(a.Kind) + "; say “help” for what can be said"
}

func (phraseTarget) Stop(*raftstore.Tx, *Ask) error { return nil }

// help is the phrase that lists the others.
func (m *Manager) help() Phrase {
	return Phrase{
		Say: "help", Does: "Lists what can be said.", Opens: "help what",
		Parse: Pattern(`help(?: me)?|what can (?:i say|be said|you do)`),
		Do: func(tx *raftstore.Tx, a *Ask, _ []string) error {
			var help strings.Builder
			help.WriteString("Begin with a body's name to address it (" + strings.Join(m.Bodies.Names(tx, a.Level()), ", ") +
				"), and add @CELL for one in a peer. ")
			help.WriteString("Begin with “thought:”, “objective:” or “intention:” to choose the kind.\n")
			for _, p := range m.Listed() {
				fmt.Fprintf(&help, "\n- %s\n  %s", p.Say, p.Does)
			}
			return m.Answer(tx, a, help.String())
		},
	}
}

// Listed returns what can be said: the kinds of ask, and then the phrases.
func (m *Manager) Listed() []*Phrase {
	return append([]*Phrase{
		{Say: "echo, say hello", Does: "A thought: one answer, now."},
		{
			Say:  "objective: 1. echo, one 2. librarian@two, what is the weather?",
			Does: "An objective: steps for the crew, started by one Yes.",
		},
		{
			Say:  "echo, every 5 seconds, say the time",
			Does: "An intention with a cadence, from seconds to “every weekday at 09:00 in Europe/Oslo”.",
		},
		{
			Say:  "echo, in 20 minutes, say hi",
			Does: "A timer: an intention that fires once. “tomorrow at 9am in Europe/Oslo” sets one too.",
		},
		{Say: "echo, whenever an observation lands, say so", Does: "An intention that wakes on a kind of marker."},
	}, m.phrases...)
}
