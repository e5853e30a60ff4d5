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
	speech speech
	calls  []*draftCall
	parts  []*part // of the provider's own state
	size   int     // bytes of text and calls
	kept   int     // bytes of parts

	tokensIn, tokensOut     int64
	cacheRead, cacheWritten int64
	fromOllama              bool

	items    int  // of a response, so far
	streamed bool // the text of its next one has come already

	finished bool // the model has stopped, though usage may follow
	closed   bool // nothing more will follow
	cut      bool
	refused  bool
	refusal  string // in the model's words, if it gave any
}

type draftCall struct {
	index     int
	id, name  string
	arguments []byte
	initial   string          // stands for the arguments if none are streamed
	extra     json.RawMessage // the provider's own state of it
	renamed   bool            // the name came again after the arguments were whole
}

func (d *draft) addText(text string) {
	if text == "" {
		return
	}
	d.speech.add(text)
	d.size += len(text)
	if d.onText != nil {
		d.onText(d.speech.said.String())
	}
}

func (d *draft) addRefusal(text string) {
	if text != "" && len(d.refusal) < maxErrorBody {
		d.refused = true
		d.refusal += text
	}
}

// count keeps the highest of each count, since each report is a running total.
func (d *draft) count(in, out, cacheRead, cacheWritten int64) {
	d.tokensIn, d.tokensOut = max(d.tokensIn, in), max(d.tokensOut, out)
	d.cacheRead, d.cacheWritten = max(d.cacheRead, cacheRead), max(d.cacheWritten, cacheWritten)
}

// end takes the reason for which the model stopped, in the words of any API. One that is not
// known to be an ending means that the answer broke off.
func (d *draft) end(reason string) error {
	word, _, _ := strings.Cut(strings.ToLower(reason), ":") // Gemini adds its own after a colon.
	switch word {
	case "":
		return nil
	case "stop", "tool_calls", "function_call", "end_turn", "tool_use", "stop_sequence", "eos", "eos_token", "completed":
	case "length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded":
		d.cut = true
	case "refusal":
		d.refused = true
	case "content_filter", "safety", "sensitive":
		d.refused = true
		d.refusal = cmp.Or(d.refusal, "its maker's filter stopped it ("+reason+")")
	default:
		return &failure{what: brokeOffWords, words: "it ended with " + reason}
	}
	d.finished = true
	return nil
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
	if d.size > maxAnswer || len(d.calls) > maxCalls || len(d.parts) > maxParts {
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
