package remedy

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
)

func TestAPickIsOneOfTheChoicesOrNone(t *testing.T) {
	choices := []choice{{leverNamed("probe-mind"), "a"}, {leverNamed("fall-back"), "b"}}
	for answer, want := range map[string]string{
		"1": "a", " **2.** since": "b", "Lever: 2": "b", "Fall back to mind b.": "b",
		"": "", "0": "", "3": "", "-1": "", "12": "", "not 1": "", "99999999999999999999": "", "remove node n0": "",
	} {
		if got := readPick(answer, choices).on; got != want {
			t.Errorf("%q picks %q, and not %q", answer, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		if c := readPick(rapid.String().Draw(t, "answer"), choices); c != (choice{}) && !slices.Contains(choices, c) {
			t.Fatalf("it picks %v", c)
		}
	})
}

func TestTheKernelHasNoWayToPullAGraveLever(t *testing.T) {
	for _, l := range catalogue {
		if (l.pull == nil) != (l.class == hold.Grave) {
			t.Errorf("%s is %s", l.name, l.class)
		}
	}
}
