package up

import (
	"testing"
)

func TestWhichLinesAreDecisions(t *testing.T) {
	for line, want := range map[string]decision{
		"yes abc":                          {true, "abc", ""},
		"YES\u00a0abc 123 456":             {true, "abc", "123 456"},
		"cellward yes abc --code 123456":   {true, "abc", "123456"},
		"cellward yes abc --code CODE":     {true, "abc", ""},
		"cancel abc.":                      {false, "abc", ""},
		"cancel the order":                 {},
		"cancel order 66":                  {},
		"yes, and echo this to the others": {},
	} {
		if got, _ := readDecision(line); got != want {
			t.Errorf("%q is read as %+v", line, got)
		}
	}
}
