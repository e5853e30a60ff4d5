package sheet

import (
	"strings"
	"testing"
)

func TestNoCellStartsAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=A1": "'=A1", "+1": "'+1", "-1": "'-1", "@A": "'@A", "＝A1": "'＝A1", " \u200b=A1": " \u200b'=A1",
		"\t=A1": "\t'=A1", "\r=A1": "\r'=A1",
		`a;"=A1`: `a;"'=A1`, "a\n=A1": "a\n'=A1", "ada@one, 1 - 2": "ada@one, 1 - 2", "": "",
	} {
		if got := inert(text); got != want {
			t.Errorf("inert(%q) = %q, want %q", text, got, want)
		}
	}
	if got := inert(strings.Repeat("a", 40_000)); len(got) > 32_767 || !strings.Contains(got, "(cut") {
		t.Errorf("a long cell has %d bytes", len(got))
	}
}
