package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// responses speaks OpenAI's Responses API. Nothing is stored there, so reasoning travels with each request.
type responses struct {
	noReasoning bool  // the model has none, and refuses to be asked for it
	limit       int64 // of the answer's tokens, or 0
}

func (*responses) path() string         { return "/responses" }
func (*responses) headers() http.Header { return http.Header{} }

func (r *responses) adjust(words string) bool {
	if r.noReasoning || !strings.Contains(strings.ToLower(words), "encrypted content is not supported") {
		return false
	}
	r.noReasoning = true
	return true
}

func (r *responses) encode(model string, req *Request, tools *toolbox) object {
	var input []object
	for _, m := range req.Messages {
		input = append(input, responseItems(m, tools)...)
	}
	body := object{"model": model, "input": input, "stream": true, "store": false}
	if !r.noReasoning {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if req.System != "" {
		body["instructions"] = req.System
	}
	if req.MaxTokens > 0 {
		const least = 16 // that the API takes
		r.limit = int64(max(req.MaxTokens, least))
		body["max_output_tokens"] = r.limit
	}
	var offered []object
	for _, t := range tools.offered {
		offered = append(offered, object{
			"type": "function", "name": tools.wireName(t.Name), "description": t.Description,
			"parameters": json.RawMessage(t.Schema),
			"strict":     false, // or every optional argument is made a required one
		})
	}
	if offered != nil {
		body["tools"] = offered
	} else if req.ReplySchema != nil {
		body["text"] = object{"format": object{
			"type": "json_schema", "name": "reply", "schema": json.RawMessage(req.ReplySchema), "strict": false,
		}}
	}
	return body
}

func responseItems(m Message, tools *toolbox) (items []object) {
	call := func(c Call) object {
		return object{
			"type": "function_call", "call_id": wireID(c.ID), "name": tools.wireName(c.Tool), "arguments": pastArguments(c),
		}
	}
	switch {
	case m.Role == "tool":
		return []object{{"type": "function_call_output", "call_id": wireID(m.CallID), "output": responseOutput(m)}}
	case m.State != nil:
		return replay(m, "function_call", call)
	case m.Text != "":
		items = append(items, object{"type": "message", "role": m.Role, "content": m.Text})
	}
	for _, c := range m.Calls {
		items = append(items, call(c))
	}
	return items
}

func responseOutput(m Message) any {
	if len(m.Images) == 0 {
		return resultText(m)
	}
	parts := []object{{"type": "input_text", "text": resultText(m)}}
	for _, image := range m.Images {
		parts = append(parts, object{"type": "input_image", "image_url": dataURL(image)})
	}
	return parts
}

// A response is the whole of one, as the last event of a stream has it too.
type response struct {
	Status     string
	Output     []fields
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		In      int64       `json:"input_tokens"`
		Out     int64       `json:"output_tokens"`
		Details cacheCounts `json:"input_tokens_details"`
	}
}

func (r *responses) decode(data []byte, d *draft) error {
	var event struct {
		Type     string
		Error    any
		Delta    any
		Item     fields
		Response response
		response
	}
	err := json.Unmarshal(data, &event)
	switch {
	case event.Error != nil, event.Type == "error", event.Type == "response.failed":
		return failedWith(data)
	case err != nil:
		return errNotAnAnswer
	}
	switch event.Type {
	case "response.output_text.delta":
		text, _ := event.Delta.(string)
		d.addText(text)
		d.streamed = true
	case "response.output_item.done":
		addItem(d, event.Item)
	case "response.completed", "response.incomplete":
		d.closed = true
		event.Response.Status = strings.TrimPrefix(event.Type, "response.")
		return event.Response.finish(d, r.limit)
	case "":
		return event.finish(d, r.limit)
	}
	return nil
}

// finish takes the items only if no event had them.
func (r response) finish(d *draft, limit int64) error {
	if d.items == 0 {
		for _, item := range r.Output {
			addItem(d, item)
		}
	}
	d.count(r.Usage.In, r.Usage.Out, r.Usage.Details.Read, r.Usage.Details.Written)
	if limit > 0 && r.Usage.Out == limit { // which llama.cpp calls completed
		r.Incomplete.Reason = cmp.Or(r.Incomplete.Reason, "max_output_tokens")
	}
	return d.end(cmp.Or(r.Incomplete.Reason, r.Status))
}

func addItem(d *draft, item fields) {
	d.items++
	var content []struct{ Text, Refusal string }
	_ = json.Unmarshal(item["content"], &content) // Not every item has any.
	switch item.text("type") {
	case "message":
		for _, c := range content {
			d.addRefusal(c.Refusal)
			if !d.streamed {
				d.addText(c.Text)
			}
		}
		d.streamed = false
	case "function_call":
		call := d.startCall(d.items, item.text("call_id"), item.text("name"))
		d.addArguments(call, argumentText(item["arguments"]))
		delete(item, "arguments")
	case "reasoning":
		if item.text("encrypted_content") == "" && len(content) == 0 { // Its id alone names nothing, since nothing is stored.
			return
		}
	}
	d.startPart(d.items, item)
}
