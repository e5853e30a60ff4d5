package studio

import (
	"bytes"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// lastJudged returns the latest experiment that gave verdicts on a template, or nil. It
// goes by what the template is, so verdicts follow it under any version's number.
func lastJudged(tx *raftstore.Tx, spec manifest.Member) *Experiment {
	template := body.NextVersion(tx, spec).Template
	for e := range byBody.Scan(tx, raftstore.Range{Prefix: raftstore.Text(spec.Name), Reverse: true}) {
		wasJudged := e.Status == judged || e.Status == promoted || e.Status == superseded
		if wasJudged && !e.Harness && bytes.Equal(body.FindVersion(tx, e.Body, e.Candidate).GetTemplate(), template) {
			return e
		}
	}
	return nil
}

// Verdicts returns the reviewers who failed a template, and a sentence with every
// verdict on it. Both are empty if it was never judged.
func Verdicts(tx *raftstore.Tx, spec manifest.Member) (failedBy []string, words string) {
	e := lastJudged(tx, spec)
	if e == nil {
		return nil, ""
	}
	var all []string
	for _, v := range e.Verdicts {
		all = append(all, v.Reviewer+" "+v.Verdict)
	}
	return e.failures(), " The verdicts: " + strings.Join(all, ", ") + "."
}
