package drill

import "testing"

func timerRun() *run {
	r := &run{one: &Contents{Cell: "one"}, two: &Contents{Cell: "two"}}
	r.Timers = []Timer{{Words: "timer 1", From: "one", To: "two", AskID: "a", Reply: "It stands."}}
	r.one.file(ListedAsk{"a", "echo@two, in 3 seconds, timer 1", replied, "It stands."})
	r.one.file(ListedAsk{"b", "echo@two, timer 1", replied, "timer 1"})
	r.two.file(ListedAsk{"B", "echo@two, timer 1", replied, "timer 1"})
	return r
}

func TestCheckFindsEachWayThatATimerCanGoWrong(t *testing.T) {
	again := ListedAsk{"c", "echo@two, timer 1", replied, "timer 1"}
	for words, spoil := range map[string]func(*run){
		"lost: timer 1: it never fired":             func(r *run) { r.one.forget("b"); r.two.forget("B") },
		"doubled: timer 1: cell one has it 2 times": func(r *run) { r.one.file(again) },
		"doubled: timer 1: cell two has it 2 times": func(r *run) { r.two.file(again) },
		"cell two does not have its ask":            func(r *run) { r.two.forget("B") },
		"acknowledged it as a and does not have it": func(r *run) { r.one.forget("a") },
		"never acknowledged it":                     func(r *run) { r.Timers[0].AskID = "" },
	} {
		wantBreach(t, timerRun(), spoil, words)
	}
}
