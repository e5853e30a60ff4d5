package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// anthropic speaks the messages API.
type anthropic struct{}

func (anthropic) path() string { return "/messages" }

func (anthropic) authorize(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

func (anthropic) adjust(string) bool { return false }

func (anthropic) encode(model string, req *Request, tools *toolbox) any {
	type turn struct {
		Role    string   `json:"role"`
		Content []object `json:"content"`
	}
	// Results are the user's to give, and all those of one round must share a turn.
	var turns []turn
	for _, m := range req.Messages {
		role, blocks := "user", anthropicBlocks(m, tools)
		if m.Role == "assistant" {
			role = m.Role
		}
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, blocks...)
		} else if blocks != nil {
			turns = append(turns, turn{role, blocks})
		}
	}
	body := object{
		"model": model, "messages": turns, "stream": true, "max_tokens": cmp.Or(max(req.MaxTokens, 0), anthropicMaxTokens),
	}
	if req.System != "" {
		body["system"] = req.System
	}
	var offered []object
	for _, t := range tools.offered {
		offered = append(offered, object{
			"name": tools.wireName(t.Name), "description": t.Description, "input_schema": json.RawMessage(t.Schema),
		})
	}
	if offered != nil {
		body["tools"] = offered
	}
	return body
}

// anthropicBlocks makes no block of blank text, which the API refuses.
func anthropicBlocks(m Message, tools *toolbox) []object {
	blank := strings.TrimSpace(m.Text) == ""
	if m.Role == "tool" {
		if blank {
			m.Text = "(nothing)"
		}
		return []object{{"type": "tool_result", "tool_use_id": wireID(m.CallID), "content": m.Text, "is_error": m.IsError}}
	}
	var blocks []object
	if !blank {
		blocks = append(blocks, object{"type": "text", "text": m.Text})
	}
	for _, c := range m.Calls {
		blocks = append(blocks, object{
			"type": "tool_use", "id": wireID(c.ID), "name": tools.wireName(c.Tool), "input": json.RawMessage(pastArguments(c)),
		})
	}
	return blocks
}

type anthropicBlock struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
}

func (b anthropicBlock) addTo(d *draft, index int) {
	switch b.Type {
	case "text":
		d.addText(b.Text)
	case "tool_use":
		d.startCall(index, b.ID, b.Name).initial = argumentText(b.Input)
		d.size += len(b.Input)
	}
}

type anthropicUsage struct {
	In           int64 `json:"input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	CacheWritten int64 `json:"cache_creation_input_tokens"`
	Out          int64 `json:"output_tokens"`
}

// addTo keeps the highest counts, since each report is a running total.
func (u anthropicUsage) addTo(d *draft) {
	d.tokensIn, d.tokensOut = max(d.tokensIn, u.In+u.CacheRead+u.CacheWritten), max(d.tokensOut, u.Out)
}

func (anthropic) decode(data []byte, d *draft) error {
	var event struct {
		Type  string
		Error any
		Index int
		Block anthropicBlock `json:"content_block"`
		Delta struct {
			Text        string
			PartialJSON string `json:"partial_json"`
			StopReason  string `json:"stop_reason"`
		}
		Message struct{ Usage anthropicUsage }
		Usage   anthropicUsage

		// A response that is not streamed has these.
		Content    []anthropicBlock
		StopReason string `json:"stop_reason"`
	}
	// An error is looked for first, since its shape need not fit the rest.
	if err := json.Unmarshal(data, &event); event.Error != nil || event.Type == "error" {
		return failedWith(data)
	} else if err != nil {
		return errNotAnAnswer
	}
	event.Usage.addTo(d)
	event.Message.Usage.addTo(d)
	switch event.Type {
	case "message":
		for i, block := range event.Content {
			block.addTo(d, i)
		}
		d.finished = true
	case "content_block_start":
		event.Block.addTo(d, event.Index)
	case "content_block_delta":
		d.addText(event.Delta.Text)
		if call := d.callAt(event.Index, ""); call != nil {
			d.addArguments(call, event.Delta.PartialJSON)
		}
	case "message_stop":
		d.finished, d.closed = true, true
	}
	switch cmp.Or(event.StopReason, event.Delta.StopReason) {
	case "":
	case "max_tokens", "model_context_window_exceeded", "refusal":
		d.finished, d.cut = true, true
	default:
		d.finished = true
	}
	return nil
}
