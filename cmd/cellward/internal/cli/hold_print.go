package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// The statuses of a hold that wait on a person, and the one in which its act runs.
const (
	HoldOpen      = "open"
	holdUnknown   = "unknown"
	holdConfirmed = "confirmed"
)

// verbatim returns text whole and on one line, with all that a person could not
// see spelt out as JSON would. A Yes is for every byte, so nothing may hide.
func verbatim(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// printHold shows all that a Yes would be for, and what to do next.
func (s Session) printHold(w io.Writer, h *cellwardv1.Hold) {
	fmt.Fprintf(w, "Hold %s is %s (%s, asked by %s at %s)\n", terminal.OneLine(h.Id), terminal.OneLine(h.Status),
		terminal.OneLine(h.Class), terminal.OneLine(h.AskedBy), terminal.OneLine(h.Scope))
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(w, "  %-10s %s\n", label, verbatim(text))
		}
	}
	label := "words"
	for words := range strings.SplitSeq(h.Words, "\n") { // further lines have no label, so none can pass for another field
		line(label, words)
		label = ""
	}
	line("act", h.Act)
	line("arguments", h.Arguments)
	line("digest", h.Digest)
	line("policies", strings.Join(h.Policies, ", "))
	if h.Status == HoldOpen && h.CallerLeftAt != nil {
		line("its agent", "stopped waiting at "+command.LocalTime(h.CallerLeftAt)+"; a Yes runs the call all the same")
	}
	line("yes from", strings.Join(h.ConfirmedBy, ", "))
	if h.Status != HoldOpen {
		line("why", h.Why)
		line("retry", h.RetryId)
	} else {
		line("waits for", strings.TrimPrefix(h.Why, "it waits for "))
		line("expires", command.LocalTime(h.ExpiresAt))
	}
	// Every line has a label, so that pasting the whole of this runs none of them.
	next := func(label, command string) { fmt.Fprintf(w, "  %-10s %s\n", label, command) }
	switch h.Status {
	case HoldOpen:
		next("next", s.yesCommand(h))
	case holdUnknown:
		next("if it ran", s.where.command("resolve", h.Id, "--ran"))
		next("if not", s.where.command("resolve", h.Id, "--not-run"))
		next("to retry", s.where.command("resolve", h.Id, "--retry"))
	}
}

// yesCommand returns the command for whoever an open hold waits for next.
func (s Session) yesCommand(h *cellwardv1.Hold) string {
	args := []string{"yes", h.Id}
	if len(h.Needs) == 0 {
		return s.where.command(args...)
	}
	if h.Needs[0].What == "code" {
		args = append(args, "--code", "CODE")
	}
	if slices.Contains(h.Needs[0].From, s.claims.name) {
		return s.where.command(args...)
	}
	return s.where.commandForAnother(args...)
}
