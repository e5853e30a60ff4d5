package intent

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
)

// outcome says what the cell makes of words that are said to a body, in the terms of testdata/phrases.txt.
func outcome(words string) (section, detail string) {
	kinds := []string{"deploy", "improvement", "invoice", "observation", "watch-red"}
	if ask.KindOf(words, true, func() []string { return kinds }) != ask.Intention {
		return "once", ""
	}
	w, err := readRequest(words, "", kinds, time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC))
	switch {
	case err != nil:
		return "refused", err.Error()
	case len(w.interests) > 0:
		return "marker", w.cadence.String() + strings.Join(w.interests, " ") + " | " + w.then
	case w.cadence.Once():
		return "timer", fmt.Sprint(w.cadence, " | ", w.then)
	}
	return "clock", fmt.Sprint(w.cadence, " | ", w.then)
}

func TestNoOneOffStandsAndNoScheduleLosesAPart(t *testing.T) {
	fixture, err := os.ReadFile("testdata/phrases.txt")
	if err != nil {
		t.Fatal(err)
	}
	want, phrases := "", 0
	for line := range strings.Lines(string(fixture)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if line[0] == '[' {
			want = strings.Trim(line, "[]")
			continue
		}
		phrases++
		words, wantDetail := line, ""
		if want != "once" {
			words, wantDetail, _ = strings.Cut(line, " | ")
		}
		got, detail := outcome(words)
		if got != want || detail != wantDetail && (want != "refused" || !strings.Contains(detail, wantDetail)) {
			t.Errorf("%q\n got: %s %s\nwant: %s %s", words, got, detail, want, wantDetail)
		}
		if pasted, _ := outcome("Please, " + strings.ReplaceAll(words, " ", "\u00a0")); got == want && pasted != want {
			t.Errorf("%q, as pasted and with a courtesy, is %s and not %s", words, pasted, want)
		}
	}
	if phrases < 300 {
		t.Errorf("only %d phrases were read", phrases)
	}
}
