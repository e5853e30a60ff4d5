package sought

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWordsAreFoundHoweverTheyAreWritten(t *testing.T) {
	for _, c := range []struct {
		words, text string
		found       bool
	}{
		{"12 Elm Street", "lives at 12 ELM\r\n  street.", true},
		{"\ufeff 12\u00a0elm street\n", "12 Elm Street", true},
		{"Große Straße", "GROSSE STRASSE 4", true},
		{"Rene\u0301e", "RENÉE", true},
		{"O'Neil", "O’Neil", true},
		{"Renée & 😀", `{"to":"Ren\u00e9e \u0026 \ud83d\ude00"}`, true},
		{"12 Elm Street", `"{\"a\":\"12 Elm\\nStreet\"}"`, true},
		{"nadia", "\x12\\nadia", true},
		{"李明", "客户李明的地址", true},
		{"12 Elm Street", "12 Elm Road", false},
		{"Renée", "Renee", false},
	} {
		w, err := Parse(c.words)
		if err != nil || w.InAny(c.text) != c.found {
			t.Errorf("%q in %q: want %v, got the opposite or %v", c.words, c.text, c.found, err)
		}
	}
}

func TestTooFewOrTooManyWordsAreRefused(t *testing.T) {
	for _, words := range []string{"", " \n", "ab", "@.-_!", `\n\n\n`, strings.Repeat("a", mostBytes+1)} {
		if _, err := Parse(words); err == nil {
			t.Errorf("%q was taken", words)
		}
	}
}

func TestWordsAreFoundAmongAnyBytesAndInsideAnyJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(alphabet string, n int) (text string) {
		letters := strings.Split(alphabet, "")
		for range n {
			text += letters[random.IntN(len(letters))]
		}
		return text
	}
	for range 2000 {
		words := "a" + some("abnutÉßΣж李😀 \"<&/\n", 8) + "zz"
		w, err := Parse(words)
		if err != nil {
			t.Fatal(err)
		}
		text := []byte(some("ab \"", 5) + strings.ToUpper(words) + some("ab \"", 5))
		for range random.IntN(3) {
			text, _ = json.Marshal(string(text))
		}
		if around := some("\x00\xff\xc3\\a", 6); !w.InAny(around + string(text) + around) {
			t.Fatalf("%q was not found in %q", words, text)
		}
	}
}
