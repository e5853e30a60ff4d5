package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// nextTool is offered to a node that has more than one to follow it.
const nextTool = "next"

// node returns the node of the graph that the run is at. A template with no graph has one, unnamed.
func (r *run) node() (node manifest.Node, ok bool) {
	i := slices.IndexFunc(r.spec.Graph, func(n manifest.Node) bool { return n.Name == r.Node })
	if i < 0 {
		return node, r.Node == ""
	}
	return r.spec.Graph[i], true
}

// mayCall reports whether the template, and the node that the run is at, name a tool.
func (r *run) mayCall(tool string) bool {
	node, _ := r.node()
	return manifest.Matches(r.spec.Tools, tool) && (node.Tools == nil || manifest.Matches(*node.Tools, tool))
}

// think returns the next model call, or ends the run if it may make none.
func (r *run) think(tx *raftstore.Tx) (effect, error) {
	rounds := cmp.Or(r.spec.MaxRounds, defaultRounds)
	with, err := mind.Find(tx, r.spec.Mind)
	_, placed := r.node()
	switch why := r.spent(tx); {
	case err != nil:
		return nil, r.fail(tx, r.body.Name+" needs a model, and "+status.Convert(err).Message())
	case !placed:
		return nil, r.fail(tx, "the graph of "+r.body.Name+" has lost node "+r.Node+" while this ask was there")
	case int(r.Rounds) >= rounds || r.Hops >= maxHops:
		return nil, r.fail(tx,
			fmt.Sprintf("%s has used its %d rounds and has no answer yet; ask for less, or raise its max_rounds",
				r.body.Name, rounds))
	case why != "":
		r.end(tx)
		return nil, r.runner.Asks.Refuse(tx, r.ask, why)
	}
	if lacking := r.lacking(tx); lacking != "" {
		if words := r.body.Name + " lacks some of its tools: " + lacking; !r.ask.HasTold(tx, words) {
			r.ask.Tell(tx.Now(), words)
		}
	}
	call := modelCall{runner: r.runner, with: with, payer: r.payer(), budgeted: len(r.budgets(tx)) > 0, span: r.nextSpan()}
	if err := call.prepare(tx, r); err != nil {
		return nil, err
	}
	return func(ctx context.Context) commit {
		answer, failure := call.complete(ctx)
		made := answer != nil
		if made && failure == nil {
			call.runner.At("mind.answered")
		}
		return func(tx *raftstore.Tx, r *run) (effect, error) {
			var err error
			if made {
				err = r.settle(tx, with, answer, failure)
			} else if call.prepared != nil {
				call.payer.Cancel(tx)
				r.hurried = true
			}
			if err == nil && failure != nil && r.Run != nil {
				err = r.fail(tx, r.body.Name+" got no answer: "+failure.Error())
			}
			return nil, err
		}
	}, nil
}

// settle meters a model call that was made, and keeps its answer if it has one that is still wanted.
func (r *run) settle(tx *raftstore.Tx, with manifest.Mind, answer *completion, failure error) error {
	charge := r.payer().Settle(tx, with, answer.Answer, failure)
	r.runner.metrics.charged(with.Name, charge)
	charge.AddTo(r.ask)
	if err := mind.Observe(tx, r.runner.Cell(), with, failure); err != nil {
		return err
	}
	subject := charge.Subject(with.Name)
	subject["model"] = with.Model
	subject["estimated"] = answer.Estimated
	switch {
	case failure == nil && r.Run != nil:
		return r.answered(tx, with, answer, charge, subject)
	case charge == mind.Charge{}:
		return nil
	}
	r.runner.Asks.Save(tx, r.ask)
	return r.cause().Append(tx, "hop.dropped", r.ask.Ref(), subject)
}

// answered keeps a model's answer, and goes where that leads.
func (r *run) answered(
	tx *raftstore.Tx, with manifest.Mind, answer *completion, charge mind.Charge, subject record.Subject,
) error {
	a := r.ask
	for _, note := range answer.Notes {
		note = rpc.Brief(note, 300)
		if !a.HasTold(tx, note) {
			a.Tell(tx.Now(), note)
		}
	}
	if len(answer.Calls) > callsAtOnce {
		a.Tell(tx.Now(),
			fmt.Sprintf("the model asked for %d calls at once, and only the first %d are made", len(answer.Calls), callsAtOnce))
	}
	for _, call := range answer.Calls[:min(len(answer.Calls), callsAtOnce)] {
		r.Calls = append(r.Calls, &Call{Id: call.ID, Tool: call.Tool, Arguments: call.Arguments})
	}
	r.Rounds, r.points = r.Rounds+1, append(r.points, "mind.kept")
	h := &Hop{Kind: HopAnswer, Text: answer.Text, Calls: r.Calls}
	h.Began, h.Mind, h.Model, h.Api = answer.began.UnixNano(), with.Name, with.Model, with.API
	h.TokensIn, h.TokensOut, h.Nanos = charge.TokensIn, charge.TokensOut, charge.Nanos
	if len(r.Calls) > 0 || a.HasReplySchema { // no other answer is ever sent back
		h.State = answer.State
	}
	err := r.keep(tx, h, subject)
	if err != nil || len(r.Calls) > 0 {
		return err
	}

	node, _ := r.node()
	switch {
	case answer.Cut && strings.TrimSpace(answer.Text) == "":
		return r.fail(tx, "the answer of mind "+with.Name+" was cut short, so no tool was called; raise its max_tokens")
	case len(node.Next) > 0:
		r.Node, r.Next, r.NodeAfter, r.Rounds = cmp.Or(r.Next, node.Next[0]), "", r.Hops, 0
		a.Tell(tx.Now(), r.body.Name+" went on to node "+r.Node)
		return nil
	case strings.TrimSpace(answer.Text) == "":
		return r.fail(tx, "mind "+with.Name+" gave an empty answer")
	case r.body.Name == ask.Planner && answer.Cut:
		return r.fail(tx, "the plan was cut short; raise the max_tokens of mind "+with.Name)
	case r.body.Name == ask.Planner:
		r.end(tx)
		return r.runner.Planner.Planned(tx, a, answer.Text)
	case a.HasReplySchema && answer.Cut:
		return r.fail(tx, "the JSON was cut short; raise the max_tokens of mind "+with.Name)
	case a.HasReplySchema:
		return r.replyInJSON(tx, strings.ToValidUTF8(answer.Text, "\ufffd"))
	case answer.Cut:
		answer.Text += "\n[cut here: the model was stopped short, and no call that it was writing was made]"
	}
	r.end(tx)
	return r.reply(tx, strings.ToValidUTF8(answer.Text, "\ufffd"))
}

// request rebuilds the conversation from the store. A node sees its own hops, and
// of the nodes before it only what each came to.
func (r *run) request(tx *raftstore.Tx) (req llm.Request, err error) {
	m, err := r.memory(tx)
	if err != nil {
		return req, err
	}
	node, _ := r.node()
	system := []string{r.spec.Prompt, node.Prompt}
	switch role, hasRole := r.runner.roles[r.body.Name]; {
	case r.body.Name == ask.Planner:
		system = append(system, r.runner.Planner.Brief(tx, r.ask))
	case hasRole:
		system = append(system, role.Brief(tx, r.ask))
	case r.spec.Prompt == "":
		system[0] = "You are " + r.spec.Name + ", a helpful assistant. Answer briefly."
	}
	if len(m.notes) > 0 {
		system = append(system, "Notes that people have left, which may bear on this:\n- "+strings.Join(m.notes, "\n- "))
	}
	if lacking := r.lacking(tx); lacking != "" {
		system = append(system, "You lack some of your tools just now: "+lacking+". If the ask needs one, say so.")
	}
	if text := r.replySchema(tx); text != "" {
		system = append(system, schemaPrompt(text))
		req.ReplySchema = []byte(text)
	}
	asked := []string{r.words}
	if r.ask.Cause != "" {
		asked = append(asked, m.occasion)
	} else {
		system = append(system, m.occasion)
	}

	outcomes, own, err := r.conversation(tx)
	if err != nil {
		return req, err
	}
	asked = append(asked, outcomes...)
	for _, t := range m.turns {
		if t.Target != r.body.Name {
			t.Words = "(to " + t.Target + ") " + t.Words
		}
		if t.Status != ask.Replied {
			t.Reply = strings.TrimSpace("(No answer was given. The ask's status is " + t.Status + ".) " + t.Reply)
		}
		req.Messages = append(req.Messages,
			llm.Message{Role: "user", Text: paragraphs([]string{t.Words, describeCalls(t)})},
			llm.Message{Role: "assistant", Text: t.Reply})
	}
	req.System = paragraphs(system)
	req.Messages = slices.Concat(req.Messages, []llm.Message{{Role: "user", Text: paragraphs(asked)}}, own)
	for _, t := range r.tools(tx) {
		req.Tools = append(req.Tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: []byte(t.Schema)})
	}
	return req, nil
}

func paragraphs(all []string) string {
	return strings.Join(slices.DeleteFunc(all, func(p string) bool { return p == "" }), "\n\n")
}
