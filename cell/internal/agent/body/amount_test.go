package body

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"pgregory.net/rapid"
)

func TestReadAmount(t *testing.T) {
	for want, texts := range map[string][]string{
		"1000 0": {"$1,000", "$ 1000", "1000 dollars", "1,000 USD", "USD 1000",
			"US$1,000.00", "1000$", "1000", "$1k", "another $1,000"},
		"1000.5 0":  {"$1,000.50", "1000.5 dollars"},
		"0.005 0":   {"$0.005", "$.005"},
		"0 1500000": {"1,500,000 tokens", "1.5m tokens", "1500000 more tokens"},

		"two amounts": {"$1.000", "$5 tokens", "1.5 tokens"},
		"not clearly": {"$1,00", "1.000,50", "$1 000", "$0,500", "€5", "5 euros", "-5",
			"five dollars", "$5 or $10", "1e3", "50 cents"},
		"above zero": {"$0", "0 tokens"},
	} {
		for _, text := range texts {
			usd, tokens, err := readAmount(text)
			if err == nil && fmt.Sprint(usd, tokens) != want || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("readAmount(%q) = %v, %v, %v; want %s", text, usd, tokens, err, want)
			}
		}
	}
}

func TestDollarsReadBackAsTheyArePrinted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := float64(rapid.IntRange(1, 100_000_000).Draw(t, "cents")) / 100
		text := message.NewPrinter(language.English).Sprintf("$%.2f", want)
		if usd, _, err := readAmount(text); err != nil || usd != want {
			t.Fatalf("%q is read as %v, %v", text, usd, err)
		}
	})
}
