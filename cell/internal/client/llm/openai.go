package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

type object = map[string]any

// openAI speaks chat completions. Its fields are the ways in which servers differ.
type openAI struct {
	newLimit bool // max_completion_tokens, in place of max_tokens
	noUsage  bool // stream_options is refused
}

func (*openAI) path() string { return "/chat/completions" }

func (*openAI) authorize(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func (o *openAI) adjust(words string) bool {
	before := *o
	o.newLimit = o.newLimit || strings.Contains(words, "max_completion_tokens")
	o.noUsage = o.noUsage || strings.Contains(words, "stream_options")
	return *o != before
}

func (o *openAI) encode(model string, req *Request, tools *toolbox) any {
	var messages []object
	if req.System != "" {
		messages = append(messages, object{"role": "system", "content": req.System})
	}
	for _, m := range req.Messages {
		messages = append(messages, openAIMessage(m, tools))
	}
	body := object{"model": model, "messages": messages, "stream": true}
	if !o.noUsage {
		body["stream_options"] = object{"include_usage": true}
	}
	if req.MaxTokens > 0 && o.newLimit {
		body["max_completion_tokens"] = req.MaxTokens
	} else if req.MaxTokens > 0 {
		body["max_tokens"] = req.MaxTokens
	}
	var offered []object
	for _, t := range tools.offered {
		offered = append(offered, object{"type": "function", "function": object{
			"name": tools.wireName(t.Name), "description": t.Description, "parameters": json.RawMessage(t.Schema),
		}})
	}
	if offered != nil {
		body["tools"] = offered
	}
	return body
}

func openAIMessage(m Message, tools *toolbox) object {
	out := object{"role": m.Role, "content": m.Text}
	if m.Role == "tool" {
		out["tool_call_id"] = wireID(m.CallID)
		if m.IsError {
			out["content"] = "Error: " + m.Text // The API has no field for it.
		}
	}
	var calls []object
	for _, c := range m.Calls {
		calls = append(calls, object{
			"id": wireID(c.ID), "type": "function", "function": object{
				"name": tools.wireName(c.Tool), "arguments": pastArguments(c),
			},
		})
	}
	if calls != nil {
		out["tool_calls"] = calls
	}
	return out
}

type openAITurn struct {
	Content   json.RawMessage
	Refusal   string
	ToolCalls []openAICall `json:"tool_calls"`
}

type openAICall struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
}

func (*openAI) decode(data []byte, d *draft) error {
	var chunk struct {
		Error   any
		Choices []struct {
			Delta, Message *openAITurn
			FinishReason   string `json:"finish_reason"`
		}
		Usage struct {
			In  int64 `json:"prompt_tokens"`
			Out int64 `json:"completion_tokens"`
		}
	}
	if json.Unmarshal(data, &chunk) != nil {
		return errNotAnAnswer
	}
	if chunk.Error != nil {
		return failedWith(data)
	}
	d.tokensIn, d.tokensOut = max(d.tokensIn, chunk.Usage.In), max(d.tokensOut, chunk.Usage.Out)
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	if turn := choice.Delta; turn != nil {
		d.addText(turn.text())
		for _, piece := range turn.ToolCalls {
			piece.addTo(d)
		}
	} else if turn := choice.Message; turn != nil {
		d.addText(turn.text())
		for _, c := range turn.ToolCalls {
			d.addArguments(d.startCall(c.Index, c.ID, c.Function.Name), argumentText(c.Function.Arguments))
		}
		d.finished = true
	}
	// The reason does not say whether there are calls: many servers end them with "stop".
	switch choice.FinishReason {
	case "":
	case "error", "abort":
		return brokeOff()
	case "length", "model_length", "content_filter":
		d.finished, d.cut = true, true
	default:
		d.finished = true
	}
	return nil
}

// text takes content that is a string, a list of parts or null.
func (t *openAITurn) text() string {
	var text string
	var parts []struct{ Type, Text string }
	if json.Unmarshal(t.Content, &text) != nil && json.Unmarshal(t.Content, &parts) == nil {
		for _, part := range parts {
			if part.Type == "text" {
				text += part.Text
			}
		}
	}
	return text + t.Refusal
}

// addTo joins a piece to its call. The index alone does not say which that is:
// some servers stream every call at index 0, with or without ids, and others
// repeat the id and the name in every piece.
func (p openAICall) addTo(d *draft) {
	name, piece := p.Function.Name, argumentText(p.Function.Arguments)
	call := d.callAt(p.Index, p.ID)
	switch {
	case call == nil, name != "" && (differ(name, call.name) || differ(p.ID, call.id)):
		call = d.startCall(p.Index, p.ID, name)
	case call.renamed, name != "" && call.whole():
		call.renamed = true
		if strings.TrimSpace(piece) != "" {
			call = d.startCall(p.Index, p.ID, call.name)
		}
	}
	call.id, call.name = cmp.Or(call.id, p.ID), cmp.Or(call.name, name)
	d.addArguments(call, piece)
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }
