package drill

import (
	"strings"
	"testing"
)

func TestASecondHoldOrPaymentOfARepeatedCallIsFound(t *testing.T) {
	for want, spoil := range map[string]func(*Spend){
		"":                 func(*Spend) {},
		"the holds h, i":   func(s *Spend) { s.Holds = append(s.Holds, "i") },
		"paid it 2 times":  func(s *Spend) { s.Runs = 2 },
		"before its Yes":   func(s *Spend) { s.Unbidden = true },
		"that it was paid": func(s *Spend) { s.Runs = 0 },
		"does not have":    func(s *Spend) { s.Arguments = "other" },
		"did not bite":     func(s *Spend) { s.Tries = 1 },
	} {
		call := Spend{Arguments: "{}", Holds: []string{"h", "h"}, Runs: 1, Tries: 3, Paid: true}
		spoil(&call)
		l := &index{asks: map[string][]ListedAsk{"call bank/spend with {}": {{ID: "a"}}}}
		var v Verdict
		v.checkRepeats([]Spend{call}, Contents{}, l)
		if got := strings.Join(v.Breaches, "; "); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
