// Package plan takes objectives: it has their steps written, gets the one Yes that
// starts them, and runs them in order as child asks.
package plan

import (
	"fmt"
	"strings"

	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// waiter is how a step's ask names its objective.
const waiter = "plan"

var (
	plans = raftstore.NewTable("plan", func(p *Plan) raftstore.Key { return raftstore.Num(p.Ask) })
	jobs  = raftstore.NewQueue[*Job]("plan.job")
)

// A Planner is the ask.Target of objectives.
type Planner struct {
	*kernel.Env
	bodies   *body.Registry
	remedies func(tx *raftstore.Tx, words string) []string

	start *hold.Deed[draft]
}

// A draft is a plan that waits for its Yes.
type draft struct {
	Scope token.Scope `json:"scope"`
	Steps []string    `json:"steps"`
}

// New returns the planner of a cell. remedies gives the steps by which the kernel would mend
// what is red: all of them, or those that some words ask for.
func New(env *kernel.Env, bodies *body.Registry, remedies func(*raftstore.Tx, string) []string) *Planner {
	p := &Planner{Env: env, bodies: bodies, remedies: remedies}
	p.start = &hold.Deed[draft]{
		Kind: "plan.start",
		Weigh: func(_ *raftstore.Tx, d draft) (hold.Terms, error) {
			words := fmt.Sprintf("Start a plan of %s; any that is consequential holds again. %s",
				rpc.Count(len(d.Steps), "step"), number(d.Steps, 1, " "))
			return hold.Terms{Class: hold.Consequential, Scope: d.Scope, Words: words}, nil
		},
		Impact: p.impact,
		Run: func(tx *raftstore.Tx, on hold.Occasion, d draft) error {
			return p.begin(tx, on.Ask, &Plan{Steps: d.Steps})
		},
	}
	return p
}

func (p *Planner) look(tx *raftstore.Tx, plan *Plan, w sought.Words) *erase.Found {
	return p.Asks.FoundIf(tx, plan.Ask, w.InAny(plan.Steps...))
}

// Module returns what objectives add to a cell.
func (p *Planner) Module() kernel.Module {
	return kernel.Module{
		Name:        "plan",
		Needs:       []string{"run"},
		Deeds:       []hold.Definition{p.start},
		Places:      []erase.Place{erase.In(plans, p.look)},
		Waiters:     map[string]ask.Waiter{waiter: stepEnded},
		Parts:       kernel.Parts{Targets: ask.Targets{Planner: p}},
		LeaderLoops: kernel.Loops{"steps": p.loopSteps},
	}
}

// Deliver implements ask.Target. Steps that the asker numbered are the plan as they stand.
func (p *Planner) Deliver(tx *raftstore.Tx, a *ask.Ask) error {
	text, err := a.Text(tx)
	if err != nil {
		return err
	}
	if steps := readSteps(text.Words()); len(steps) > 0 {
		return p.propose(tx, a, steps, false)
	}
	with := ""
	if b := body.Find(tx, ask.Planner); b != nil {
		with = b.Spec().Mind
	}
	if _, err := mind.Find(tx, with); err != nil {
		if steps := p.mends(tx, a, text.Words()); len(steps) > 0 {
			return p.propose(tx, a, steps, false)
		}
		return rpc.Conflict("the planner needs a model to write the steps, and %s. Or number the steps yourself, "+
			"as in “objective: 1. echo, one 2. echo, two”", status.Convert(err).Message())
	}
	if err := p.bodies.Ensure(tx, ask.Planner); err != nil {
		return err
	}
	return p.Asks.Runner.Deliver(tx, a)
}

// Brief implements run.Planner.
func (p *Planner) Brief(tx *raftstore.Tx, a *ask.Ask) string {
	var brief strings.Builder
	brief.WriteString("You plan work for a crew of agents, and do none of it yourself. " +
		"Answer with a numbered list of the fewest steps that reach the objective, " +
		"one a line, and nothing else. Each step is an agent's name, a comma, and what that agent must do, as in:\n\n" +
		"1. librarian, what do we know about the roof?\n2. echo, {1}\n\n" +
		"The steps run in order. {1} stands for the reply to step 1. The agents:\n")
	for _, name := range p.bodies.Names(tx, a.Level()) {
		b := body.Find(tx, name)
		fmt.Fprintf(&brief, "\n- %s: %s", name, b.About())
		if tools := b.Spec().Tools; len(tools) > 0 {
			fmt.Fprintf(&brief, " (tools: %s)", rpc.Brief(strings.Join(tools, ", "), 400))
		}
	}
	if peers := p.Asks.Peers.Names(tx); len(peers) > 0 {
		fmt.Fprintf(&brief, "\n\nAn agent of another cell is written name@cell. The other cells: %s.",
			strings.Join(peers, ", "))
	}
	if steps := p.mends(tx, a, ""); len(steps) > 0 && !standing(a) {
		fmt.Fprintf(&brief, "\n\nSome things are unhealthy now. To have one mended, use its step word for word:\n%s",
			strings.Join(steps, "\n"))
	}
	return brief.String()
}

func (p *Planner) mends(tx *raftstore.Tx, a *ask.Ask, words string) []string {
	if a.Level().Parent() != "" {
		return nil
	}
	steps := p.remedies(tx, words)
	return steps[:min(len(steps), maxSteps)]
}

// standing reports whether an intention filed an ask.
func standing(a *ask.Ask) bool { return a.Principal().Kind == principal.Intention }

// Planned implements run.Planner.
func (p *Planner) Planned(tx *raftstore.Tx, a *ask.Ask, answer string) error {
	err := rpc.Invalid("it has no numbered steps")
	if steps := readSteps(strings.ReplaceAll(answer, "**", "")); len(steps) > 0 {
		err = p.propose(tx, a, steps, true)
	}
	if why, refused := rpc.Refusal(err); refused {
		return p.Asks.Fail(tx, a,
			fmt.Sprintf("the planner's answer is no plan, since %s. It said: “%s”", why, rpc.Brief(answer, 400)))
	}
	return err
}

// propose checks a plan and holds it for its Yes. An intention's needs none: the
// person who declared it is told, not asked.
func (p *Planner) propose(tx *raftstore.Tx, a *ask.Ask, steps []string, byModel bool) error {
	if len(steps) > maxSteps {
		return rpc.Invalid("it has %d steps, and a plan takes at most %d", len(steps), maxSteps)
	}
	plan := &Plan{Steps: steps, Unseen: byModel && standing(a)}
	for i, step := range steps {
		_, h, err := p.read(tx, a, step, plan.Unseen)
		why, wrong := rpc.Refusal(err)
		switch {
		case wrong:
		case err != nil:
			return err
		case len(step) > stepBytes:
			why = fmt.Sprintf("it is past %d KiB", stepBytes>>10)
		case ask.Words(step, h.WordsAt) == "":
			why = "it has no words"
		case h.Doubt != "":
			why = h.Doubt
		case h.Phrase == nil && h.Office != "":
			why = h.Body + " does not take those words"
		case h.Phrase != nil && h.Phrase.Governing:
			why = "a plan cannot govern the cell; say that by itself"
		default:
			continue
		}
		return rpc.Invalid("step %d cannot be asked: %s", i+1, why)
	}
	if !standing(a) {
		return p.start.Ask(tx, a, draft{a.Level(), steps})
	}
	return p.begin(tx, a, plan)
}

// read returns the ask of a step, and its interpretation. A step is one of
// the cell's phrases or else a thought, and never an intention or another plan.
// Words that no person has seen are never the kernel's.
func (p *Planner) read(
	tx *raftstore.Tx, objective *ask.Ask, step string, unseen bool,
) (ask.Request, ask.Interpretation, error) {
	req := ask.Request{
		From: objective.Principal().Via(ask.Planner), Text: step, Session: objective.Session, Parent: objective,
		Edge: ask.Work, ForBody: unseen || placeholder.MatchString(step), Waiter: waiter + "/" + objective.Id,
	}
	h, err := p.Asks.Interpret(tx, req)
	if err == nil && h.Phrase == nil {
		req.Kind = ask.Thought
		h, err = p.Asks.Interpret(tx, req)
	}
	return req, h, err
}

func (p *Planner) impact(tx *raftstore.Tx, d draft) (touches []*hold.Touch, err error) {
	for i, step := range d.Steps {
		_, h, err := p.read(tx, &ask.Ask{Scope: string(d.Scope)}, step, false)
		if err != nil {
			return nil, err
		}
		words := fmt.Sprintf("is asked step %d", i+1)
		if b := body.Find(tx, h.Target()); b != nil && len(b.Spec().Tools) > 0 {
			words += ", and may call " + strings.Join(b.Spec().Tools, ", ")
		}
		touches = append(touches, &hold.Touch{Kind: "body", Name: h.Target(), Words: words})
	}
	return touches, nil
}
