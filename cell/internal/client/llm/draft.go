package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// A draft is an answer that is still arriving.
type draft struct {
	onText func(string)
	text   strings.Builder
	calls  []*draftCall
	size   int // bytes of text and calls

	tokensIn, tokensOut int64

	finished bool // the model has stopped, though usage may follow
	closed   bool // nothing more will follow
	cut      bool
}

type draftCall struct {
	index     int
	id, name  string
	arguments []byte
	initial   string // stands for the arguments if none are streamed
	renamed   bool   // the name came again after the arguments were whole
}

func (d *draft) addText(text string) {
	if text == "" {
		return
	}
	d.text.WriteString(text)
	d.size += len(text)
	if d.onText != nil {
		d.onText(d.text.String())
	}
}

func (d *draft) startCall(index int, id, name string) *draftCall {
	call := &draftCall{index: index, id: id, name: name}
	d.calls = append(d.calls, call)
	d.size += len(name)
	return call
}

func (d *draft) addArguments(call *draftCall, piece string) {
	call.arguments = append(call.arguments, piece...)
	d.size += len(piece)
}

// callAt finds the newest call at an index, preferring one with this id.
func (d *draft) callAt(index int, id string) *draftCall {
	var found *draftCall
	for _, call := range d.calls {
		if call.index == index && (found == nil || id == "" || found.id != id || call.id == id) {
			found = call
		}
	}
	return found
}

func (d *draft) check() error {
	if d.size > maxAnswer || len(d.calls) > maxCalls {
		return errTooLong
	}
	return nil
}

func (c *draftCall) whole() bool {
	return bytes.HasSuffix(bytes.TrimSpace(c.arguments), []byte("}")) && json.Valid(c.arguments)
}

func (d *draft) finishCalls(tools *toolbox, history []Message) []Call {
	taken := map[string]bool{}
	for _, m := range history {
		for _, call := range m.Calls {
			taken[call.ID] = true
		}
	}
	var calls []Call
	for _, c := range d.calls {
		id := c.id
		for n := len(taken) + 1; taken[id] || !wireSafe(id); n++ {
			id = fmt.Sprintf("call%05d", n) // Mistral's templates want nine letters and digits.
		}
		taken[id] = true
		arguments := cmp.Or(strings.TrimSpace(string(c.arguments)), c.initial)
		if arguments == "" || arguments == "null" {
			arguments = "{}"
		}
		calls = append(calls, Call{ID: id, Tool: tools.ownName(c.name), Arguments: strings.ToValidUTF8(arguments, "\ufffd")})
	}
	return calls
}

// argumentText takes arguments that came as a string of JSON, as JSON itself, or not at all.
func argumentText(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	return string(raw)
}

// pastArguments are an earlier call's, fit to be sent back. Servers refuse a
// whole conversation for one call whose arguments were not an object.
func pastArguments(c Call) string {
	if text := strings.TrimSpace(c.Arguments); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return text
	}
	return "{}"
}
