package scripted

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// wireMessage has the fields of both APIs.
type wireMessage struct {
	Role       string
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (r *Request) parse() error {
	var body struct {
		Model, System, Instructions string
		Messages, Input             []json.RawMessage
		Tools                       []struct {
			Name     string
			Function struct{ Name string }
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.System = body.Model, body.System+body.Instructions
	for _, t := range body.Tools {
		name := cmp.Or(t.Name, t.Function.Name)
		if !toolName.MatchString(name) {
			return fmt.Errorf("%q is not a tool's name", name)
		}
		r.Tools = append(r.Tools, name)
	}
	for _, m := range body.Messages {
		if err := r.add(m); err != nil {
			return err
		}
	}
	for _, item := range body.Input {
		if err := r.addItem(item); err != nil {
			return err
		}
	}
	return checkPairs(r.Messages)
}

func (r *Request) add(raw json.RawMessage) error {
	var w wireMessage
	if err := json.Unmarshal(raw, &w); err != nil {
		return err
	}
	m := Message{Role: w.Role, CallID: w.ToolCallID, raw: string(raw)}
	for _, c := range w.ToolCalls {
		m.Calls = append(m.Calls, Call{c.ID, c.Function.Name, c.Function.Arguments})
	}
	var blocks []struct {
		Type, Text, ID, Name string
		Input, Content       json.RawMessage
		ToolUseID            string `json:"tool_use_id"`
		IsError              bool   `json:"is_error"`
	}
	if w.Content != nil && json.Unmarshal(w.Content, &m.Text) != nil {
		if err := json.Unmarshal(w.Content, &blocks); err != nil {
			return err
		}
	}
	for _, b := range blocks {
		switch {
		case b.Type == "tool_result":
			result := Message{Role: "tool", CallID: b.ToolUseID, IsError: b.IsError}
			result.Text, result.Images = readContent(b.Content)
			r.Messages = append(r.Messages, result)
		case b.Type == "thinking":
		case b.Type == "image_url" && len(r.Messages) > 0:
			r.Messages[len(r.Messages)-1].Images++
		case b.Type == "tool_use":
			m.Calls = append(m.Calls, Call{b.ID, b.Name, string(b.Input)})
		case b.Text == "":
			return errors.New("a text block is empty")
		case m.Role == "user":
			r.Messages = append(r.Messages, Message{Role: "user", Text: b.Text})
		default:
			m.Text += b.Text
		}
	}
	if m.Role == "system" {
		r.System = m.Text
	} else if m.Role != "user" || blocks == nil {
		r.Messages = append(r.Messages, m)
	}
	return nil
}

// checkPairs wants each call answered once, before anyone speaks again.
func checkPairs(messages []Message) error {
	open := map[string]bool{}
	for _, m := range messages {
		if m.Role == "tool" && !open[m.CallID] {
			return fmt.Errorf("the result for %q follows no such call", m.CallID)
		}
		if m.Role != "tool" && len(open) > 0 {
			break
		}
		delete(open, m.CallID)
		for _, c := range m.Calls {
			open[c.ID] = true
		}
	}
	if len(open) > 0 {
		return errors.New("a call has no result")
	}
	return nil
}
