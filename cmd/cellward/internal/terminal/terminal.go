// Package terminal lays out text for a terminal, and keeps that text from acting on it.
package terminal

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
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

// OneLine is printable for text that must not start a line of its own.
func OneLine(text string) string { return Printable(strings.Join(strings.Fields(text), " ")) }

// Shorten cuts a text to a length, and marks the cut.
func Shorten(text string, most int) string {
	if runes := []rune(OneLine(text)); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return OneLine(text)
}

// Table prints rows in columns. Each cell is made one printable line.
func Table(w io.Writer, rows [][]string) {
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, OneLine(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush()
	for line := range strings.Lines(out.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}
