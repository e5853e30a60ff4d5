package drill

import (
	"strings"
	"testing"
)

func TestEachWayForAPeersCallToGoWrongIsFound(t *testing.T) {
	for want, spoil := range map[string]func(c *Call, home *index){
		"":                  func(*Call, *index) {},
		"has the outcomes":  func(c *Call, _ *index) { c.Told[0] = "unknown" },
		`should have ["err`: func(c *Call, _ *index) { c.Runs = nil },
		"end it once":       func(_ *Call, home *index) { home.facts["h"] = append(home.facts["h"], replied) },
		"nobody asked":      func(_ *Call, home *index) { home.asks["call"] = append(home.asks["call"], ListedAsk{ID: "i"}) },
	} {
		with := func(id string) *index {
			return &index{
				asks: map[string][]ListedAsk{"call": {{ID: id}}}, facts: map[string][]string{id: {"asked", replied}},
			}
		}
		call := Call{SentID: "s", HomeID: "h", Runs: []ToolRun{{Yeses: 1}}, Told: []string{"ran", "ran"}}
		origin, home := with("s"), with("h")
		spoil(&call, home)
		var v Verdict
		v.checkPeerCalls([]Call{call}, origin, home)
		v.checkLeftovers(origin)
		v.checkLeftovers(home)
		if got := strings.Join(v.Breaches, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
