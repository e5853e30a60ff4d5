package body

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/llm"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/mind"
	"github.com/cellward/cellward/cell/internal/record"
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
		return nil, r.fail(tx, fmt.Sprintf("%s has used its %d rounds and has no answer yet; ask for less, or raise its max_rounds", r.body.Name, rounds))
	case why != "":
		r.end(tx)
		return nil, r.crew.Desk.Refuse(tx, r.ask, why)
	}
	c, seq := r.crew, r.ask.Seq
	return func(ctx context.Context) landing {
		answer, called, err := c.complete(ctx, seq, with)
		if called {
			c.at("mind.answered")
		}
		return func(tx *raftstore.Tx, r *run) (effect, error) {
			if called || err != nil {
				if err := mind.Observe(tx, c.Desk.Self.Cell(), with, err); err != nil {
					return nil, err
				}
			}
			switch {
			case err != nil && r.Run != nil:
				return nil, r.fail(tx, r.body.Name+" got no answer: "+err.Error())
			case !called:
				return nil, nil
			}
			return nil, r.answered(tx, with, answer)
		}
	}, nil
}

// complete makes a run's next model call, unless the run has ended or the budget
// has been spent while it waited its turn.
func (c *Crew) complete(ctx context.Context, seq uint64, with manifest.Mind) (answer llm.Answer, called bool, err error) {
	ctx, cancel := c.whileWanted(ctx, seq)
	defer cancel()
	release, err := c.caller.Reserve(ctx, with)
	if err != nil {
		return answer, false, err
	}
	defer release()
	var req llm.Request
	// A view proves the lead: a node that wakes from a pause must not repeat what its heir has kept.
	err = c.Store.View(ctx, func(tx *raftstore.Tx) error {
		r, err := c.load(tx, seq)
		if called = err == nil && r.Run != nil && r.spent(tx) == ""; called {
			req, err = r.request(tx)
		}
		return err
	})
	if err != nil || !called {
		return answer, false, err
	}
	defer c.Desk.Drafts.Set(seq, "")
	req.OnText = func(soFar string) { c.Desk.Drafts.Set(seq, soFar) }
	req.OnRetry = func(why string, wait time.Duration) {
		_ = c.Store.Update(ctx, func(tx *raftstore.Tx) error { // only the journey loses by a failure
			a, err := ask.Get(tx, seq)
			if err == nil && !a.Ended() {
				a.Tell(tx.Now(), fmt.Sprintf("mind %s is tried again in %s: %s", with.Name, wait.Round(100*time.Millisecond), door.Brief(why, 200)))
				c.Desk.Save(tx, a)
			}
			return err
		})
	}
	answer, err = mind.Complete(ctx, with, req)
	return answer, err == nil, err
}

// answered meters and keeps a model's answer, and goes where that leads.
func (r *run) answered(tx *raftstore.Tx, with manifest.Mind, answer llm.Answer) error {
	charge, a := mind.Price(with, answer), r.ask
	charge.Add(tx, with.Name, r.body.Name)
	a.TokensIn, a.TokensOut, a.Nanos = a.TokensIn+charge.TokensIn, a.TokensOut+charge.TokensOut, a.Nanos+charge.Nanos
	subject := record.Subject{"mind": with.Name, "model": with.Model, "tokens_in": charge.TokensIn, "tokens_out": charge.TokensOut, "nano_usd": charge.Nanos, "estimated": answer.Estimated}
	if r.Run == nil { // it was stopped too late to save the cost
		r.crew.Desk.Save(tx, a)
		return r.cause().Append(tx, "hop.dropped", a.Ref(), subject)
	}
	for _, note := range answer.Notes {
		if note = door.Brief(note, 300); !slices.ContainsFunc(a.Journey, func(s *ask.Step) bool { return s.Words == note }) {
			a.Tell(tx.Now(), note)
		}
	}
	if len(answer.Calls) > callsAtOnce {
		a.Tell(tx.Now(), fmt.Sprintf("the model asked for %d calls at once, and only the first %d are made", len(answer.Calls), callsAtOnce))
	}
	for _, call := range answer.Calls[:min(len(answer.Calls), callsAtOnce)] {
		r.Calls = append(r.Calls, &Call{Id: call.ID, Tool: call.Tool, Arguments: call.Arguments})
	}
	r.Rounds, r.points = r.Rounds+1, append(r.points, "mind.kept")
	if err := r.keep(tx, &Hop{Kind: hopAnswer, Text: answer.Text, Calls: r.Calls}, subject); err != nil || len(r.Calls) > 0 {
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
		return r.crew.Planner.Planned(tx, a, answer.Text)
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
	switch post, posted := r.crew.Posts[r.body.Name]; {
	case r.body.Name == ask.Planner:
		system = append(system, r.crew.Planner.Brief(tx, r.ask))
	case posted:
		system = append(system, post.Brief(tx, r.ask))
	case r.spec.Prompt == "":
		system[0] = "You are " + r.spec.Name + ", a helpful assistant. Answer briefly."
	}
	if len(m.notes) > 0 {
		system = append(system, "Notes that people have left, which may bear on this:\n- "+strings.Join(m.notes, "\n- "))
	}
	asked := []string{r.words}
	if r.ask.Cause != "" {
		asked = append(asked, m.occasion)
	} else {
		system = append(system, m.occasion)
	}

	var own []llm.Message
	for h := range hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(r.ask.Seq)}) {
		switch {
		case h.N <= r.NodeAfter && h.Kind == hopAnswer && len(h.Calls) == 0:
			asked = append(asked, "Your step “"+h.Node+"” came to this:\n"+h.Text)
		case h.N <= r.NodeAfter:
		case h.Kind == hopResult:
			own = append(own, llm.Message{Role: "tool", Text: h.Text, CallID: h.Calls[0].Id, IsError: h.IsError})
		default:
			message := llm.Message{Role: "assistant", Text: h.Text}
			for _, call := range h.Calls {
				message.Calls = append(message.Calls, llm.Call{ID: call.Id, Tool: call.Tool, Arguments: call.Arguments})
			}
			own = append(own, message)
		}
	}
	for _, t := range m.turns {
		if t.Target != r.body.Name {
			t.Words = "(to " + t.Target + ") " + t.Words
		}
		req.Messages = append(req.Messages, llm.Message{Role: "user", Text: t.Words}, llm.Message{Role: "assistant", Text: t.Reply})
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
