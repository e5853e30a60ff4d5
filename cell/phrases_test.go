package cell

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
)

func TestNoTwoPhrasesOverlap(t *testing.T) {
	if err := openAlone(t).env.Asks.CheckPhrases(); err != nil {
		t.Fatal(err)
	}
	overlap := ask.Phrase{Say: "open sesame", Opens: "open", Parse: ask.Pattern(`open .+`)}
	if openAlone(t, kernel.Module{Name: "test", Phrases: []ask.Phrase{overlap}}).env.Asks.CheckPhrases() == nil {
		t.Fatal("an overlap was not noticed")
	}
}

// Each example is retyped as people type, which must change nothing, and then has
// words swapped with the other examples, which must never make it two phrases.
func TestPhrasesAreReadHoweverTheyAreTyped(t *testing.T) {
	phrases := slices.DeleteFunc(openAlone(t).env.Asks.Listed(), func(p *ask.Phrase) bool { return p.Parse == nil })
	wordsOf := func(p *ask.Phrase) []string {
		r := ask.Read(p.Say, func(name string) bool { return name == p.To || name == "echo" })
		return strings.Fields(ask.Words(p.Say, r.WordsAt))
	}
	var vocabulary []string
	for _, p := range phrases {
		vocabulary = append(vocabulary, wordsOf(p)...)
	}
	rapid.Check(t, func(t *rapid.T) {
		oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		p := rapid.SampledFrom(phrases).Draw(t, "phrase")
		words := wordsOf(p)
		typed := oneOf("", "please ", "Please, ", "could you ", "Would you please ", "kindly ") +
			strings.Join(words, oneOf(" ", "  ", "\u00a0", "\n")) + oneOf("", ".", "!", ", please")
		if _, ok := p.Parse(oneOf(typed, strings.ToUpper(typed))); !ok {
			t.Fatalf("%q is not read as %q", typed, p.Say)
		}

		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			at := rapid.IntRange(0, len(words)-1).Draw(t, "at")
			words = slices.Replace(words, at, at+rapid.IntRange(0, 1).Draw(t, "dropped"),
				oneOf(oneOf(vocabulary...), rapid.String().Draw(t, "noise")))
		}
		var readAs *ask.Phrase
		for _, other := range phrases {
			if _, ok := other.Parse(strings.Join(words, " ")); ok && readAs != nil {
				t.Fatalf("%q is both %q and %q", words, readAs.Say, other.Say)
			} else if ok {
				readAs = other
			}
		}
	})
}
