package mcp

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestEverySpellingOfSomeArgumentsHasOneMeaning(t *testing.T) {
	want := Meaning(`{"to":"Åse/1","lines":[{"usd":100}]}`)
	for _, same := range []string{
		` { "lines" : [ {"usd": 100.0} ], "to": "Åse/1" }`,
		`{"\u0074o":"\u00c5se\/1","lines":[{"usd":1e2}]}`,
		`{"to":"Åse/1","lines":[{"usd":10000E-2}]}`,
	} {
		if got := Meaning(same); got != want {
			t.Errorf("%s means %s, want %s", same, got, want)
		}
	}
	for _, other := range []string{
		`{"to":"Åse/1","lines":[{"usd":100.000000000000000001}]}`, `{"to":"Åse/1","lines":[{"usd":10}]}`,
	} {
		if Meaning(other) == want {
			t.Errorf("%s has the meaning of other arguments", other)
		}
	}
}

func TestNumbersHaveOneMeaningJustIfTheyAreEqual(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[dice.IntN(len(from))] }
	number := func() string {
		return pick("", "-") + pick("0", "1", "10", "100", "15") + pick("", ".0", ".1", ".50", ".01") +
			pick("", "e1", "E+2", "e-1", "e-02", "e0")
	}
	for range 20_000 {
		a, b := number(), number()
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if same := Meaning(a) == Meaning(b); same != (x.Cmp(y) == 0) {
			t.Fatalf("%s means %s, and %s means %s", a, Meaning(a), b, Meaning(b))
		}
	}
}
