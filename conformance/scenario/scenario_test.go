package scenario

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A rewrite must change nothing but the output.
func TestAFileIsWrittenAsItWasRead(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	some := func(lines ...string) (text string) {
		for range rng.IntN(4) {
			text += lines[rng.IntN(len(lines))] + "\n"
		}
		return text
	}
	for range 1000 {
		var text string
		commands := 1 + rng.IntN(4)
		for range commands {
			text += some("", "# why", "#") + "ada says # | hello\n" + some("| crew:", "|   - x", "|") +
				some("  ask1", "    # more")
		}
		text += some("# the end")
		if steps := parse(text); len(steps) != commands+1 || format(steps) != text {
			t.Fatalf("%d steps were read from\n%sand written as\n%s", len(steps), text, format(steps))
		}
	}
}

func TestAStepHasItsInputAndItsOutput(t *testing.T) {
	s := parse("# why\r\nstart\r\n| crew:\r\n|   - x\r\n  one\r\n    two\r\n")[0]
	input, output := []string{"crew:", "  - x"}, []string{"one", "  two"}
	if s.line != 2 || s.command != "start" || !slices.Equal(s.input, input) || !slices.Equal(s.output, output) {
		t.Fatalf("the step is %+v", s)
	}
}
