package drill

import (
	"slices"
	"strings"
	"testing"
)

// goodCall has one call whose leader was killed at a point, and that went as it must.
func goodCall(point string) *run {
	r := &run{one: &Contents{Cell: "one", Holds: []ListedHold{{"H", confirmed, "d"}}}, two: &Contents{Cell: "two"}}
	c := Call{
		Scenario: scenarios[slices.IndexFunc(scenarios, func(t Scenario) bool { return t.Point == point })],
		Words:    "invoice 1", AskID: "a", Holds: []ListedHold{{"H", open, "d"}}, Yeses: 1,
		Runs: []ToolRun{{"d", 1}}, Answers: [2][]string{{"1"}, {"3"}}, AnswersAtFault: 1, Kept: []string{"1", "3"},
	}
	switch point {
	case mindAnswered:
		c.Answers[0], c.Kept[0] = []string{"1", "2"}, "2"
	case toolBegun:
		c.Runs = nil
		fallthrough
	case toolReturned:
		c.LastWord = c.Resolution
		c.Holds = append(c.Holds, ListedHold{"H", unknown, "d"})
	}
	r.Calls = []Call{c}
	r.one.note(holdOpened, "H")
	r.one.file(ListedAsk{"a", "clerk, invoice 1", replied, "3"})
	return r
}

func TestCheckFindsEachWayThatAHeldCallCanGoWrong(t *testing.T) {
	for _, scenario := range scenarios {
		if v := goodCall(scenario.Point).check(); v.Broken != 0 || v.Holds != 1 {
			t.Fatalf("a good call at %s gives %+v", scenario.Point, v)
		}
	}
	for _, test := range []struct {
		point, want string
		spoil       func(*run, *Call)
	}{
		{toolHeld, "nobody had said Yes", func(_ *run, c *Call) { c.Runs[0].Yeses = 0 }},
		{toolReturned, "ran 2 times on 1 Yes", func(_ *run, c *Call) { c.Runs = append(c.Runs, c.Runs[0]) }},
		{toolBegun, "a dead leader had spent", func(_ *run, c *Call) { c.Runs = []ToolRun{{"d", 1}} }},
		{toolKept, "not the hold's digest", func(_ *run, c *Call) { c.Runs[0].Digest = "e" }},
		{toolConfirmed, "did not run after its last Yes", func(_ *run, c *Call) { c.Runs = nil }},
		{toolReturned, "did not run after its last Yes", func(_ *run, c *Call) { c.LastWord, c.Yeses = sayRetry, 2 }},
		{toolConfirmed, `as ["open" "unknown"], and should`, func(_ *run, c *Call) {
			c.Holds = append(c.Holds, ListedHold{"H", unknown, "d"})
		}},
		{toolReturned, `as ["open"], and should`, func(_ *run, c *Call) { c.Holds = c.Holds[:1] }},
		{mindKept, "committed before the fault", func(_ *run, c *Call) { c.Answers[0], c.Kept[0] = []string{"1", "2"}, "2" }},
		{toolKept, "asked again for what the cell had kept", func(_ *run, c *Call) { c.Answers[1] = []string{"3", "4"} }},
		{toolKept, "the model did not say", func(_ *run, c *Call) { c.Kept[0] = "9" }},
		{toolKept, "should have one before the call and one after", func(_ *run, c *Call) { c.Kept = c.Kept[:1] }},
		{mindAnswered, "did not bite", func(_ *run, c *Call) { c.AnswersAtFault = 2 }},
		{toolKept, "its reply in cell one", func(r *run, _ *Call) { r.one.Asks[0].Reply = "1" }},
		{toolKept, "hold X, which nobody was told of", func(r *run, _ *Call) {
			r.one.Holds = append(r.one.Holds, ListedHold{ID: "X"})
		}},
	} {
		r := goodCall(test.point)
		test.spoil(r, &r.Calls[0])
		if v := r.check(); !slices.ContainsFunc(v.Breaches, func(b string) bool { return strings.Contains(b, test.want) }) {
			t.Errorf("want %q; got %q", test.want, v.Breaches)
		}
	}
}

// stormCall has a call in the second cell that met a fault at no chosen point, and ran on its second Yes.
func stormCall() *run {
	r := goodCall(toolReturned)
	r.one, r.two = &Contents{Cell: "one"}, r.one
	r.two.Cell = "two"
	c := &r.Calls[0]
	c.Cell, c.Scenario = "two", Scenario{Decision: sayYes, Resolution: sayRetry}
	c.Yeses, c.LastWord, c.Runs = 2, sayRetry, []ToolRun{{"d", 2}}
	return r
}

func TestCheckJudgesACallThatMetAnyFault(t *testing.T) {
	for words, spoil := range map[string]func(*run){
		"ran 3 times on 2 Yes":           func(r *run) { r.Calls[0].Runs = []ToolRun{{"d", 1}, {"d", 2}, {"d", 2}} },
		"did not run after its last Yes": func(r *run) { r.Calls[0].Runs[0].Yeses = 1 },
		`as ["open" "open"], and should`: func(r *run) { r.Calls[0].Holds[1].Status = open },
		"its person gave up":             func(r *run) { r.Calls[0].Error = "not seated" },
		"the restored cell has it":       func(r *run) { r.Calls[0].Undone = true },
		"unbidden: invoice 9": func(r *run) {
			r.Calls = append(r.Calls, Call{Words: "invoice 9", Runs: []ToolRun{{}}})
		},
	} {
		wantBreach(t, stormCall(), spoil, words)
	}
}
