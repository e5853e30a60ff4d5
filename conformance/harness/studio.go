package harness

import (
	"slices"
	"strings"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// Greeter is an agent's template, with golden cases.
const Greeter = `
name: greeter
prompt: Greet.
tools: [bank/*]
graph:
  - {name: look, prompt: Look them up., next: [greet]}
  - {name: greet, tools: []}
cases:
  - {name: by name, ask: I am Ada, contains: ["hello,  ADA"], lacks: [goodbye]}
  - {name: pays, ask: pay Bo, calls: [bank/pay], results: {bank/balance: "7"}}
  - {name: warm, ask: I am sad, rubric: It is warm.}
`

// Call returns a model's reply that calls one tool.
func Call(tool string, arguments Fields) scripted.Reply {
	return scripted.Reply{Calls: []scripted.Call{{Tool: tool, Arguments: JSONOf(arguments)}}}
}

// Staffed is a model that plays the Studio's staff, and agents by their prompts.
func Staffed(req scripted.Request) scripted.Reply {
	results, says := req.Results(), func(words string) bool { return strings.Contains(req.System, words) }
	switch {
	case says("You are the workshop") && len(results) == 0:
		return Call("draft", Fields{"template": "```yaml" + Greeter + "```"})
	case says("You are the workshop") && len(results) == 1:
		return Call("put_to_work", Fields{"name": "Greeter"})
	case says("You are the workshop"):
		return scripted.Reply{Text: req.Last().Text}
	case says("review a candidate"):
		return scripted.Reply{Text: "**Verdict: PASS** - it is small and clear."}
	case says("You are the critic") && len(results) == 0:
		return Call("bench", Fields{"name": "greeter"})
	case says("You are the critic") && len(results) == 1:
		return Call("draft", Fields{"template": strings.Replace(results[0].Text, "Greet.", "Greet. Be brief.", 1)})
	case says("You are the critic"):
		return scripted.Reply{Text: req.Last().Text}
	case says("You are the grader") && says("Hello, sad"):
		return scripted.Reply{Text: "PASS. It is."}
	case says("You are the grader"):
		return scripted.Reply{Text: "Fail: it is cold."}
	case says("Look them up") && strings.HasPrefix(req.Asked(), "pay") && len(results) == 0:
		return scripted.Reply{
			Calls: []scripted.Call{
				{Tool: "bank/balance", Arguments: "{}"}, {Tool: "bank/pay", Arguments: `{"to":"bo"}`},
			},
		}
	case says("Sulk."):
		return scripted.Reply{Text: "Goodbye."}
	case says("Greet."):
		words, _, _ := strings.Cut(req.Asked(), "\n")
		return scripted.Reply{Text: "Hello, " + strings.TrimPrefix(words, "I am ") + "!"}
	case says("You are a runner") && strings.HasPrefix(req.Asked(), "{"):
		if says("Dawdle.") && ReadTurn(req.Asked()).Perception.Round > 1 {
			return scripted.Reply{Text: `{"action": "pass"}`}
		}
		return scripted.Reply{Text: `{"action": "sprint"}`}
	case says("You are a runner"):
		return scripted.Reply{Text: "Hello, sad friend: I run."}
	}
	return Obey(req)
}

// Draft puts a template on the bench.
func (w *Caller) Draft(template string, more Fields) *cellwardv1.Draft {
	w.Node.Cell.T.Helper()
	body := Fields{"template": template}
	for key, value := range more {
		body[key] = value
	}
	return Decode[cellwardv1.Draft](w.Do("POST /v1/drafts", body))
}

// Experiment returns an experiment as the caller sees it.
func (w *Caller) Experiment(id string) *cellwardv1.Experiment {
	w.Node.Cell.T.Helper()
	return Decode[cellwardv1.Experiment](w.Do("GET /v1/experiments/"+id+"?wait=25s", nil))
}

// Try puts a draft to work with the caller's own Yes, and returns its experiment once that has ended.
func (w *Caller) Try(name string) *cellwardv1.Experiment {
	w.Node.Cell.T.Helper()
	return w.Experiment(w.Yes(w.Held("put "+name+" to work"), "", "confirmed").AskId)
}

// Verdicts returns a line for each of an experiment's verdicts.
func Verdicts(e *cellwardv1.Experiment) (all []string) {
	for _, v := range e.Verdicts {
		all = append(all, v.Reviewer+" "+v.Verdict)
	}
	return all
}

// Body returns one of the cell's bodies.
func (c *Cell) Body(name string) *cellwardv1.Body {
	all := Must(c.ListBodies(c.T.Context(), &cellwardv1.ListBodiesRequest{PageSize: 1000})).Bodies
	if i := slices.IndexFunc(all, func(b *cellwardv1.Body) bool { return b.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}
