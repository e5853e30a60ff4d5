package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// This file is a Model's side of OpenAI's Responses API.

// addItem joins the items of one turn of the model's into one Message.
func (r *Request) addItem(raw json.RawMessage) error {
	var item struct {
		Type, Role, Name, Arguments string
		CallID                      string `json:"call_id"`
		Content, Output             json.RawMessage
	}
	if err := json.Unmarshal(raw, &item); err != nil {
		return err
	}
	switch {
	case item.Type == "function_call_output":
		m := Message{Role: "tool", CallID: item.CallID}
		m.Text, m.Images = readContent(item.Output)
		r.Messages = append(r.Messages, m)
		return nil
	case item.Role == "user":
		text, _ := readContent(item.Content)
		r.Messages = append(r.Messages, Message{Role: "user", Text: text})
		return nil
	case r.Last().Role != "assistant":
		r.Messages = append(r.Messages, Message{Role: "assistant"})
	}
	turn := &r.Messages[len(r.Messages)-1]
	turn.raw += string(raw)
	switch item.Type {
	case "function_call":
		turn.Calls = append(turn.Calls, Call{item.CallID, item.Name, item.Arguments})
	case "message", "":
		text, _ := readContent(item.Content)
		turn.Text += text
	case "reasoning":
		if !strings.Contains(string(raw), "encrypted_content") {
			return errors.New("the item is not found, since items are not kept when store is false")
		}
	}
	return nil
}

// readContent takes a string, or a list of text and images in the form of any API.
func readContent(content json.RawMessage) (text string, images int) {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(content, &text) != nil {
		_ = json.Unmarshal(content, &parts) // then it has none
	}
	for _, part := range parts {
		text += part.Text
		if strings.Contains(part.Type, "image") {
			images++
		}
	}
	return text, images
}

func (r *responder) items() (items []object) {
	if r.maker == OpenAI && strings.Contains(r.req.field("include"), "reasoning.encrypted_content") {
		items = append(items,
			object{"type": "reasoning", "id": "rs_1", "summary": []object{}, "encrypted_content": sealOf(r.Calls) + "."})
	}
	if r.Text != "" {
		content := []object{{"type": "output_text", "text": r.Text}}
		items = append(items, object{"type": "message", "id": "msg_1", "role": "assistant", "content": content})
	}
	for i, c := range r.Calls {
		items = append(items, object{
			"type": "function_call", "id": fmt.Sprint("fc_", i), "call_id": c.ID, "name": c.Tool, "arguments": c.Arguments,
		})
	}
	return items
}

func (r *responder) wholeResponse() object {
	whole := object{"status": "completed", "output": r.items(), "usage": r.usage("input_tokens", "output_tokens")}
	if reason := r.reason("", "", "max_output_tokens"); reason != "" {
		whole["status"], whole["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return whole
}

func (r *responder) respondAsResponses() {
	whole := r.wholeResponse()
	if r.Plain {
		sendJSON(r.w, http.StatusOK, whole)
		return
	}
	for _, piece := range pieces(r.Text) {
		r.event(object{"type": "response.output_text.delta", "delta": piece})
	}
	r.await(r.Pause)
	for _, item := range r.items() {
		r.event(object{"type": "response.output_item.done", "item": item})
	}
	if !r.Break {
		r.event(object{"type": fmt.Sprint("response.", whole["status"]), "response": whole})
	}
}
