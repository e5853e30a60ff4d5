package studio

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
)

// The verdicts.
const (
	pass    = "pass"
	concern = "concern"
	missing = "missing"
	fail    = "fail"
)

// gravity orders the verdicts. What could not be judged counts ahead of a concern, so that it is never taken for one.
var gravity = []string{pass, concern, missing, fail}

// A finding gathers a reviewer's sentences, and comes to the gravest of their verdicts.
type finding struct {
	verdict   string
	sentences []string
}

func (f *finding) add(verdict, format string, args ...any) {
	if slices.Index(gravity, verdict) > slices.Index(gravity, f.verdict) {
		f.verdict = verdict
	}
	f.sentences = append(f.sentences, fmt.Sprintf(format, args...))
}

func (f *finding) by(reviewer string) *Verdict {
	return &Verdict{
		Reviewer: reviewer, Verdict: f.verdict, Words: rpc.Brief(strings.Join(f.sentences, " "), 4*verdictRunes),
	}
}

// few returns the first of some items, and says how many more there are.
func few(items []string) []string {
	if len(items) <= listed {
		return items
	}
	return append(items[:listed:listed], fmt.Sprintf("%d more", len(items)-listed))
}

func series(items []string) string { return rpc.Series(few(items), "and") }

func number(x float64) string { return strconv.FormatFloat(x, 'g', 6, 64) }

// A verdict is the first word of an answer, as models dress it: "**Verdict: PASS** - …". A word
// that only begins a sentence, as in "Fail to see…", is none unless it is in capitals.
var verdictFirst = regexp.MustCompile(`^[\s\x{FEFF}*_#>"'` + "`" + `]*(?i:(?:verdict|grade)[\s*_]*:[\s*_]*)?` +
	`(?:(PASS|CONCERN|FAIL)(?:ED|S)?(?:$|[\s*_"'` + "`" + `.:,;!–—-]+)|(?i:(pass|concern|fail)(?:ed|s)?)[*_"'` +
	"`" + `]*(?:$|[ \t]*[\r\n.:,;!–—-][\s*_.:–—-]*))`)

// readVerdict splits a model's answer into its verdict, or missing, and the rest.
func readVerdict(answer string) (verdict, rest string) {
	m := verdictFirst.FindStringSubmatch(answer)
	if m == nil {
		return missing, strings.TrimSpace(answer)
	}
	return strings.ToLower(m[1] + m[2]), strings.TrimSpace(answer[len(m[0]):])
}
