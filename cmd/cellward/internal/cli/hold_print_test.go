package cli

import (
	"testing"
)

func TestVerbatimHidesNothing(t *testing.T) {
	for text, want := range map[string]string{
		`{"to":"Åse  Ø"}`:          `{"to":"Åse  Ø"}`,
		"a\r\n  next  yes\x1b[2K":  `a\u000d\u000a  next  yes\u001b[2K`,
		"1\u202e00\u200b\u00a0":    `1\u202e00\u200b\u00a0`,
		"x\U000e0041\ufe0f\u3164y": `x\udb40\udc41\ufe0f\u3164y`,
	} {
		if got := verbatim(text); got != want {
			t.Errorf("%q is shown as %s", text, got)
		}
	}
}
