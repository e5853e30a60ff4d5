package spell

import (
	"testing"

	"pgregory.net/rapid"
)

func TestNearest(t *testing.T) {
	names := []string{"clerk", "echo", "librarian", "max", "pay", "pay_large"}
	for word, want := range map[string]string{
		"clerc": "clerk", "clrek": "clerk", "clerks": "clerk", "clérk": "clerk", "eco": "echo", "libarain": "librarian",
		"mxa": "max", "pya": "pay", "pay_lrage": "pay_large",
		"clerk": "", "hello": "", "each": "", "library": "", "": "",
	} {
		if got := Nearest(word, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestDistanceIsSymmetricAndCountsASwapOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`[abé]{0,6}`)
		a, b := word.Draw(t, "a"), word.Draw(t, "b")
		if d := Distance(a, b); d != Distance(b, a) || (d == 0) != (a == b) {
			t.Fatalf("%q and %q are %d apart", a, b, d)
		}
		if d := Distance(a+"xy"+b, a+"yx"+b); d != 1 {
			t.Fatalf("a swap counts %d", d)
		}
	})
}
