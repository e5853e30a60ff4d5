package remedy

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// The planner only picks among the levers that the kernel offers it. It has no tools,
// and whatever else it says is dropped.

const brief = "You are the planner of a system that keeps itself healthy. A watch has gone red. From the facts, " +
	"pick the one lever " +
	"that is most likely to get it green with the least change. Answer with the lever's number and nothing else."

// A question is a choice among levers, to be put to the planner's mind.
type question struct {
	with    manifest.Mind
	payer   mind.Payer
	budget  mind.Budget
	request llm.Request
	choices []choice
}

// question returns nil unless there is a choice, and the planner has a healthy mind to make it.
func (j *job) question(choices []choice) *question {
	if len(choices) < 2 {
		return nil
	}
	var spec manifest.Member
	var budget mind.Budget
	if b := body.Find(j.tx, ask.Planner); b != nil {
		spec = b.Spec()
		budget = b.Budget()
	}
	with, err := mind.Find(j.tx, spec.Mind)
	if err != nil || mind.Get(j.tx, with.Name).Unhealthy() {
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
	return &question{
		with: with, payer: mind.Payer{Ask: j.ask.Seq, Body: ask.Planner}, budget: budget, choices: choices,
		request: llm.Request{System: brief, Messages: []llm.Message{{Role: "user", Text: text.String()}}},
	}
}

// Advice is what came of a question.
type advice struct {
	*question
	answer  llm.Answer
	failure error
}

// put returns nil if there is no question, or the planner's budget has no room for it.
func (q *question) put(ctx context.Context, store *raftstore.Store) (*advice, error) {
	if q == nil {
		return nil, nil
	}
	room := false
	err := store.Update(ctx, func(tx *raftstore.Tx) error {
		room = q.budget.HasRoom(tx)
		if room {
			q.payer.Reserve(tx, q.with, q.request.Size())
		}
		return nil
	})
	if err != nil || !room {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pickTimeout)
	defer cancel()
	answer, failure := mind.Complete(ctx, q.with, q.request)
	return &advice{q, answer, failure}, nil
}

// hear meters advice, which may be nil, and returns its pick or else the zero choice.
func (j *job) hear(said *advice) (picked choice, err error) {
	if said == nil {
		return picked, nil
	}
	tx, a := j.tx, j.ask
	charge := said.payer.Settle(tx, said.with, said.answer, said.failure)
	charge.AddTo(a)
	err = mind.Observe(tx, j.Cell(), said.with, said.failure)
	if err == nil && said.failure == nil {
		err = j.Asks.Cause(a).Append(tx, "remedy.planned", j.ref(), charge.Subject(said.with.Name))
		picked = readPick(said.answer.Text, said.choices)
	}
	if picked.lever == nil && !a.Ended() {
		a.Tell(tx.Now(), "the planner's mind, "+said.with.Name+", picked no lever")
	}
	j.Asks.Save(tx, a)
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
