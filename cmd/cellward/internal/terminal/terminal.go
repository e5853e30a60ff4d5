// Package terminal keeps text from acting on the terminal that shows it.
package terminal

import (
	"fmt"
	"strings"
	"unicode"
)

// Printable returns text with all that could steer a terminal spelt out. Words
// come from other people and other cells, and must stay words.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		overrides := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
		if overrides || unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
