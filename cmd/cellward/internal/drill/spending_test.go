package drill

import (
	"strings"
	"testing"
)

func TestOneCentPastTheLimitIsFound(t *testing.T) {
	for over, want := range []string{"", "the bank paid 1 cents past the limit"} {
		spends := []Spend{
			{Arguments: "a", AskID: "a", Cents: limitCents - 5, Runs: 1},
			{Arguments: "b", AskID: "b", Cents: 5 + int64(over), Runs: 1},
			{Arguments: "c", AskID: "c", Cents: 1, Refused: true},
		}
		l := &index{asks: make(map[string][]ListedAsk), facts: make(map[string][]string)}
		for _, s := range spends {
			l.asks["spender, "+s.Arguments] = []ListedAsk{{ID: s.AskID, Status: replied, Reply: spent}}
			l.facts[s.AskID] = []string{"asked", replied}
		}
		var v Verdict
		v.checkSpends(spends, Contents{}, l)
		if got := strings.Join(v.Breaches, "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
