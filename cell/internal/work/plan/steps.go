package plan

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
)

const (
	maxSteps  = 32
	stepBytes = 8 << 10
)

var (
	// A step's number, as people and models write it: "1.", "1)", "(1)", "Step 1:", "**1.**".
	numbering = regexp.MustCompile(
		`(?i)(?:^|[\s\p{Z};])(?:[-*]\s+)?\**(?:step[\s\p{Z}]+(\d{1,3})[.):]|\(?(\d{1,3})[.)])\**(?:[\s\p{Z}]+|$)`)
	placeholder = regexp.MustCompile(`\{(\d{1,3})\}`)
)

// readSteps returns the steps of a list numbered from 1, on one line or several.
// If the list has a step a line, a number within a line is just words.
func readSteps(text string) (steps []string) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	steps, lined := split(text, true), true
	if inline := split(text, false); len(steps) < 2 && len(inline) > len(steps) {
		steps, lined = inline, false
	}
	for i, step := range steps {
		if last := i == len(steps)-1; last && lined {
			step, _, _ = strings.Cut(step, "\n\n") // what follows the list
		}
		steps[i] = strings.Trim(ask.Words(step, 0), ";`\n ")
	}
	return steps
}

func split(text string, lined bool) (steps []string) {
	start := -1
	for _, m := range numbering.FindAllStringSubmatchIndex(text, -1) {
		digits := text[max(m[2], m[4]):max(m[3], m[5])]
		before := strings.TrimRight(text[:m[0]], " \t")
		opens := before == "" || text[m[0]] == '\n' || strings.HasSuffix(before, "\n")
		switch n, _ := strconv.Atoi(digits); {
		case len(steps) == 0 && (n != 1 || !opens && !strings.HasSuffix(before, ":")):
			continue // a list begins the text or a line, or follows a colon: "pay 1. Thanks" has none
		case len(steps) > 0 && (lined && !opens || !lined && n != len(steps)+1):
			continue // at the start of a line any number will do, as in Markdown
		}
		if start >= 0 {
			steps[len(steps)-1] = text[start:m[0]]
		}
		start, steps = m[1], append(steps, text[m[1]:])
	}
	return steps
}

// fill puts the replies of earlier steps where a step has {1}, {2} and so on.
func fill(step string, replies []string) string {
	return placeholder.ReplaceAllStringFunc(step, func(mark string) string {
		if n, _ := strconv.Atoi(mark[1 : len(mark)-1]); n >= 1 && n <= len(replies) {
			return replies[n-1]
		}
		return mark
	})
}

// number returns steps as a list, from a number on.
func number(steps []string, from int, between string) string {
	var list []string
	for i, step := range steps {
		list = append(list, fmt.Sprintf("%d. %s", from+i, step))
	}
	return strings.Join(list, between)
}
