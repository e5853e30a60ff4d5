package run

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/librarian"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/client/weather"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// waiter is how a child ask names the run that waits for it.
const waiter = "run"

// A builtIn is a routine tool that the kernel brings. Its do keeps a result, or
// returns some I/O, or leaves the run waiting for a child. A rpc.Refusal takes
// back what it wrote, and becomes the result.
type builtIn struct {
	about, schema string
	do            func(tx *raftstore.Tx, r *run, args map[string]string) (effect, error)
}

// object returns the schema of some text arguments, each given as "name: what it is". A "?" ends an optional name.
func object(fields ...string) string {
	properties, required := make(map[string]any), []string{}
	for _, field := range fields {
		name, about, _ := strings.Cut(field, ": ")
		name, optional := strings.CutSuffix(name, "?")
		properties[name] = map[string]string{"type": "string", "description": about}
		if !optional {
			required = append(required, name)
		}
	}
	text, _ := json.Marshal(map[string]any{
		"type": "object", "properties": properties, "required": required, "additionalProperties": false,
	})
	return string(text)
}

var builtIns = map[string]builtIn{
	"now": {"Gives the date and the time.", object("zone?: A time zone such as Europe/Oslo; UTC by default."), now},
	"remember": {"Keeps a note for later asks at this level.",
		object("text: The note, in a sentence that stands alone."), remember},
	"recall": {"Searches the notes.", object("query: Words that the note would have."), recall},
	"mark": {"Sets a marker, which wakes whoever is interested in its kind.",
		object("kind: observation, improvement, or a kind that the cell has declared.", "words?: What was seen."), mark},
	"ask": {
		"Asks another body, and gives its reply.",
		object("body?: Its name, or name@cell for one in a peer; leave it out if the text begins with that.",
			"text: What to ask."), askAnother,
	},
	"weather": {"Gives the present weather at a place.",
		object("place: A town, such as Oslo or Paris, Texas."), tellWeather},
	nextTool: {"", object("node: The name of that step."), chooseNext},
}

// builtIn returns the built-in tool with a name, if the run may call it.
func (r *run) builtIn(tx *raftstore.Tx, name string) (t builtIn, ok bool) {
	if tool, ok := r.runner.roles[r.body.Name].Tools[name]; ok {
		return tool.builtIn(), r.trial() == "" // a review changes nothing
	}
	t, ok = builtIns[name]
	switch name {
	case nextTool:
		node, _ := r.node()
		t.about = "Chooses the step that follows once you have answered: " +
			rpc.Series(node.Next, "or") + ". The first follows by default."
		return t, len(node.Next) > 1
	case "weather":
		_, ok = shelf.WeatherService(tx)
	}
	return t, ok && r.mayCall(name)
}

func (t builtIn) call(tx *raftstore.Tx, r *run, call *Call) (effect, error) {
	var args map[string]string
	text, misfit := mcp.Prepare([]byte(t.schema), call.Arguments)
	misfit = cmp.Or(misfit, json.Unmarshal(text, &args))
	if misfit != nil {
		return nil, r.result(tx, "the call was not made: "+misfit.Error(), true)
	}
	if standIn, withheld := r.withholds(tx, call.Tool, call.Tool == "remember" || call.Tool == "mark"); withheld {
		return nil, r.keepResult(tx, standIn)
	}
	var next effect
	err := tx.Savepoint(func() (err error) {
		next, err = t.do(tx, r, args)
		return err
	})
	if why, refused := rpc.Refusal(err); refused {
		return nil, r.result(tx, why, true)
	}
	return next, err
}

func now(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
	zone, err := time.LoadLocation(args["zone"])
	if err != nil || zone == time.Local {
		return nil, rpc.Invalid("%s is not a time zone; give one such as Europe/Oslo", rpc.Quote(args["zone"]))
	}
	return nil, r.result(tx, tx.Now().In(zone).Format("Monday "+time.RFC3339), false)
}

func remember(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
	said, err := r.runner.Librarian.Keep(tx, r.body, r.ask, strings.TrimSpace(args["text"]))
	if err != nil {
		return nil, err
	}
	return nil, r.result(tx, said, false)
}

func recall(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
	hits, err := librarian.Recall(tx, r.ask, args["query"])
	if err != nil {
		return nil, err
	}
	var found []string
	for _, n := range hits.Notes {
		found = append(found, "- "+n.Text)
	}
	return nil, r.result(tx, cmp.Or(strings.Join(found, "\n"), "No note has those words."), false)
}

func mark(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
	m, err := r.ask.Mark(tx, r.cause(), r.body.Name, rpc.Name(args["kind"]), args["words"])
	if err != nil {
		return nil, err
	}
	return nil, r.result(tx, "Set "+m.Kind+" "+m.ID()+".", false)
}

func chooseNext(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
	node, _ := r.node()
	if err := rpc.OneOf("node", args["node"], node.Next...); err != nil {
		return nil, err
	}
	r.Next = args["node"]
	return nil, r.result(tx, r.Next+" will follow. Now give this step's answer.", false)
}

func tellWeather(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
	source, _ := shelf.WeatherService(tx)
	send := func(ctx context.Context, _ *calls.Call) (mcp.Result, error) {
		var text string
		at, err := source.Resolve()
		if err == nil {
			text, err = weather.Now(ctx, at, args["place"])
		}
		if err != nil {
			text = err.Error()
		}
		return mcp.Result{Text: text, IsError: err != nil}, nil
	}
	return r.routine(tx, routineCall{arguments: []byte(r.Calls[0].Arguments), repeatable: true, send: send})
}

// askAnother files a child ask. Its words go to a body and are never the kernel's,
// so a body can no more govern the cell through another than by itself.
func askAnother(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
	asks := r.runner.Asks
	req := r.child(args["text"])
	if to := strings.TrimPrefix(strings.TrimSpace(args["body"]), "@"); to != "" {
		req.Text = "@" + to + " " + req.Text
	}
	h, err := asks.Interpret(tx, req)
	switch {
	case err != nil:
		return nil, err
	case !h.Addressed || h.Office != "":
		return nil, rpc.Invalid("name the body to ask: %s, or name@cell",
			strings.Join(asks.Bodies.Names(tx, r.ask.Level()), ", "))
	}
	for above := r.ask; ; {
		if above.Target() == h.Target() {
			return nil, rpc.Invalid("%s is waiting for this very ask, and cannot be asked in turn", h.Target())
		}
		if above.Blocks == 0 {
			break
		}
		if above, err = ask.Get(tx, above.Blocks); err != nil {
			return nil, err
		}
	}
	if standIn, withheld := r.withholds(tx, "ask", escapes(tx, h, ask.Words(req.Text, h.WordsAt))); withheld {
		return nil, r.keepResult(tx, standIn)
	}
	r.ask.Tell(tx.Now(), r.body.Name+" asked "+h.Target())
	return nil, r.await(tx, req)
}

// child returns the request of an ask that the run would wait for.
func (r *run) child(text string) ask.Request {
	from := r.ask.Principal().Via(r.body.Did)
	if trial := r.trial(); trial != "" && from.Trial == "" { // a person has asked an arm
		from = from.InTrial(trial)
	}
	return ask.Request{
		From: from, Text: text, Parent: r.ask, Edge: ask.Work, ForBody: true,
		Waiter: waiter + "/" + strconv.FormatUint(r.ask.Seq, 10),
	}
}

// await files a child ask, whose ending will be the result of the call in hand.
func (r *run) await(tx *raftstore.Tx, req ask.Request) error {
	return r.withAskSaved(tx, func() error {
		child, err := r.runner.Asks.Submit(tx, req)
		r.Child = child.GetSeq()
		return err
	})
}

// afterChild keeps the child's ending as the call's result, once it has one.
func (r *run) afterChild(tx *raftstore.Tx) (waits bool, err error) {
	child, err := ask.Get(tx, r.Child)
	if err != nil || !child.Ended() {
		return true, err
	}
	if r.ask.Status == ask.Held { // on the child's account
		if err := r.runner.Asks.Work(tx, r.ask); err != nil {
			return false, err
		}
	}
	r.ask.AddSpent(child)
	if child.IsCall() {
		return false, r.afterAbroad(tx, child)
	}
	if child.Status != ask.Replied {
		return false, r.result(tx, "the ask was "+child.Status+": "+child.Reply, true)
	}
	return false, r.result(tx, child.Reply, false)
}

func childEnded(tx *raftstore.Tx, child *ask.Ask, _ string) error { return wake(tx, child.Blocks) }
