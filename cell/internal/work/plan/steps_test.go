package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReadSteps(t *testing.T) {
	for text, want := range map[string][]string{
		"1. echo, one 2. echo, two":                               {"echo, one", "echo, two"},
		"1) echo, one; 2) echo, two;":                             {"echo, one", "echo, two"},
		"tidy up: (1) echo, one (2) echo, two":                    {"echo, one", "echo, two"},
		"Plan:\r\n\r\n  1. echo, one\r\n  2. echo, two\r\n":       {"echo, one", "echo, two"},
		"Step 1: echo, one\nStep 2: echo, two\n\nGood luck!":      {"echo, one", "echo, two"},
		"- **1.** echo, one\n- **2.** echo, two":                  {"echo, one", "echo, two"},
		"1.\u00a0echo, one\u00a02.\u00a0echo, two":                {"echo, one", "echo, two"},
		"1. clerk, pay invoice 2. Be quick\n2. echo, done":        {"clerk, pay invoice 2. Be quick", "echo, done"},
		"1. clerk, pay 2.50 to ada\n   and say so\n2. echo, done": {"clerk, pay 2.50 to ada\n   and say so", "echo, done"},
		"```\n1. echo, one\n```":                                  {"echo, one"},
		"1. echo, one\n1. echo, two\n4. echo, three":              {"echo, one", "echo, two", "echo, three"},
		"pay invoice 1. Thanks":                                   nil,
		"1.5 litres":                                              nil,
		"2. echo, two":                                            nil,
	} {
		if got := readSteps(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAListOfStepsReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.StringMatching(`[a-zé@]{1,8}, [a-z0-9{}?]{1,9}( [a-z]{1,5}){0,4}`),
			1, maxSteps).Draw(t, "steps")
		form := rapid.SampledFrom([]string{"%d. %s", "%d) %s", "(%d) %s", "Step %d: %s"}).Draw(t, "form")
		var lines []string
		for i, step := range steps {
			lines = append(lines, fmt.Sprintf(form, i+1, step))
		}
		text := strings.Join(lines, rapid.SampledFrom([]string{" ", "; ", "\n", "\r\n", "\n\n", "\n\t"}).Draw(t, "between"))
		if got := readSteps(text); !slices.Equal(got, steps) {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}

func FuzzReadSteps(f *testing.F) {
	f.Add("plan: 1. a 2. b\n3) c")
	f.Fuzz(func(t *testing.T, text string) {
		for _, step := range readSteps(text) {
			if !strings.Contains(strings.ReplaceAll(text, "\r\n", "\n"), step) {
				t.Fatalf("%q gave the step %q", text, step)
			}
		}
	})
}

func TestFillTakesEachReplyAsItIs(t *testing.T) {
	if got := fill("{1} {2} {3} {0}", []string{"a {2}", "b"}); got != "a {2} b {3} {0}" {
		t.Fatal(got)
	}
}
