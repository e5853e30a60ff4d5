package remedy

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/body"
	"github.com/cellward/cellward/cell/internal/llm"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/mind"
)

// The planner only picks among the levers that the kernel offers it. It has no tools,
// and whatever else it says is dropped.

const brief = "You are the planner of a system that keeps itself healthy. A watch has gone red. From the facts, pick the one lever " +
	"that is most likely to get it green with the least change. Answer with the lever's number and nothing else."

// A question is a choice among levers, to be put to the planner's mind.
type question struct {
	with    manifest.Mind
	text    string
	choices []choice
}

// question returns nil unless there is a choice, and the planner has a healthy mind and the budget to make it.
func (j *job) question(choices []choice) *question {
	if len(choices) < 2 {
		return nil
	}
	var spec manifest.Member
	if b := body.Find(j.tx, ask.Planner); b != nil {
		spec = b.Spec()
	}
	with, err := mind.Find(j.tx, spec.Mind)
	today := mind.Today(j.tx, ask.Planner)
	if err != nil || mind.Get(j.tx, with.Name).Unhealthy() || spec.USDPerDay != nil && today.Nanos >= today.Budget(*spec.USDPerDay) {
		return nil
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Watch %s is red. The facts: %s.\n", j.Watch, j.facts(j.tx))
	for _, p := range j.Pulls {
		fmt.Fprintf(&text, "Tried already, to no effect: %s.\n", p.Words)
	}
	text.WriteString("\nThe levers:")
	for i, c := range choices {
		fmt.Fprintf(&text, "\n%d. %s (%s)", i+1, c, c.class)
	}
	return &question{with, text.String(), choices}
}

// Advice is what came of a question.
type advice struct {
	*question
	answer  llm.Answer
	failure error
}

// put returns nil if there is no question.
func (q *question) put(ctx context.Context) *advice {
	if q == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pickTimeout)
	defer cancel()
	answer, failure := mind.Complete(ctx, q.with, llm.Request{System: brief, Messages: []llm.Message{{Role: "user", Text: q.text}}})
	return &advice{q, answer, failure}
}

// hear meters advice, which may be nil, and returns its pick or else the zero choice.
func (j *job) hear(said *advice) (picked choice, err error) {
	if said == nil {
		return picked, nil
	}
	tx, a := j.tx, j.ask
	err = mind.Observe(tx, j.desk.Self.Cell(), said.with, said.failure)
	if err == nil && said.failure == nil {
		charge := mind.Price(said.with, said.answer)
		charge.Add(tx, said.with.Name, ask.Planner)
		charge.AddTo(a)
		err = j.desk.Cause(a).Append(tx, "remedy.planned", j.ref(), charge.Subject(said.with.Name))
		picked = readPick(said.answer.Text, said.choices)
	}
	if picked.lever == nil && !a.Ended() {
		a.Tell(tx.Now(), "the planner's mind, "+said.with.Name+", picked no lever")
	}
	j.desk.Save(tx, a)
	return picked, err
}

var leverNumber = regexp.MustCompile(`(?i)^[^\pL\pN-]*(?:(?:lever|answer|number)[^\pL\pN-]*)*(\d+)\b`)

// readPick returns the choice that an answer opens with, by its number or its words, or else the zero choice.
func readPick(answer string, choices []choice) choice {
	n := 0
	if m := leverNumber.FindStringSubmatch(answer); m != nil {
		n, _ = strconv.Atoi(m[1]) // one that is too large matches none
	}
	for i, c := range choices {
		if n == i+1 || strings.EqualFold(strings.Trim(answer, " \r\n*.\"'`"), c.String()) {
			return c
		}
	}
	return choice{}
}
