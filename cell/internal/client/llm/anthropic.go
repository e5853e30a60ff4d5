package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// anthropic speaks the messages API.
type anthropic struct {
	noCache    bool // cache_control is refused
	stale      bool // some thinking is bound to a prompt, tools or history that have since changed
	noControls bool // to ask the server to drop that was of no use
}

func (a *anthropic) dropsStale() bool { return a.stale && !a.noControls }

const betaHeader = "Anthropic-Beta"

func (*anthropic) path() string { return "/messages" }

func (a *anthropic) headers() http.Header {
	h := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if a.dropsStale() {
		h.Set(betaHeader, "thinking-binding-controls-2026-08-01")
	}
	return h
}

func (a *anthropic) adjust(words string) bool {
	before := *a
	a.noCache = a.noCache || strings.Contains(words, "cache_control")
	a.stale = a.stale || strings.Contains(words, "bound to a different conversation")
	a.noControls = a.noControls || before.dropsStale()
	return *a != before
}

func (a *anthropic) encode(model string, req *Request, tools *toolbox) object {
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
	body := object{"model": model, "messages": turns, "stream": true, "max_tokens": req.MaxTokens}
	if a.dropsStale() {
		body["thinking"] = object{"type": "adaptive", "block_binding": object{"prefix_mismatch_behavior": "drop_block"}}
	}
	// To write the cache costs more than not to, so it is asked for only if another round is likely.
	if !a.noCache && len(tools.offered)+len(turns) > 1 {
		body["cache_control"] = object{"type": "ephemeral"}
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
func anthropicBlocks(m Message, tools *toolbox) (blocks []object) {
	call := func(c Call) object {
		return object{
			"type": "tool_use", "id": wireID(c.ID), "name": tools.wireName(c.Tool), "input": json.RawMessage(pastArguments(c)),
		}
	}
	switch {
	case m.Role == "tool":
		return []object{{
			"type": "tool_result", "tool_use_id": wireID(m.CallID), "content": anthropicResult(m), "is_error": m.IsError,
		}}
	case m.State != nil:
		return slices.DeleteFunc(replay(m, "tool_use", call), blankText)
	case strings.TrimSpace(m.Text) != "":
		blocks = append(blocks, object{"type": "text", "text": m.Text})
	}
	for _, c := range m.Calls {
		blocks = append(blocks, call(c))
	}
	return blocks
}

func blankText(block object) bool {
	text, ok := block["text"].(json.RawMessage)
	return ok && strings.TrimSpace(argumentText(text)) == ""
}

func anthropicResult(m Message) any {
	if strings.TrimSpace(m.Text) == "" {
		m.Text = "(nothing)"
	}
	if len(m.Images) == 0 {
		return m.Text
	}
	blocks := []object{{"type": "text", "text": m.Text}}
	for _, image := range m.Images {
		source := object{"type": "base64", "media_type": image.MIME, "data": image.Data}
		blocks = append(blocks, object{"type": "image", "source": source})
	}
	return blocks
}

func addBlock(d *draft, index int, block fields) {
	switch block.text("type") {
	case "text":
		d.addText(block.text("text"))
	case "tool_use":
		d.startCall(index, block.text("id"), block.text("name")).initial = argumentText(block["input"])
		d.size += len(block["input"])
		delete(block, "input")
	}
	d.startPart(index, block)
}

type anthropicUsage struct {
	In           int64 `json:"input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	CacheWritten int64 `json:"cache_creation_input_tokens"`
	Out          int64 `json:"output_tokens"`
}

func (u anthropicUsage) addTo(d *draft) {
	d.count(u.In+u.CacheRead+u.CacheWritten, u.Out, u.CacheRead, u.CacheWritten)
}

func (*anthropic) decode(data []byte, d *draft) error {
	var event struct {
		Type    string
		Error   any
		Index   int
		Block   fields `json:"content_block"`
		Delta   fields
		Message struct{ Usage anthropicUsage }
		Usage   anthropicUsage

		// A response that is not streamed has these.
		Content    []fields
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
			addBlock(d, i, block)
		}
		d.finished = true
	case "content_block_start":
		addBlock(d, event.Index, event.Block)
	case "content_block_delta":
		d.addText(event.Delta.text("text"))
		for _, name := range []string{"text", "thinking", "signature"} {
			if event.Delta[name] != nil {
				d.grow(d.lastPart(event.Index), name, event.Delta.text(name))
			}
		}
		if call := d.callAt(event.Index, ""); call != nil {
			d.addArguments(call, event.Delta.text("partial_json"))
		}
	case "message_stop":
		d.finished, d.closed = true, true
	}
	return d.end(cmp.Or(event.StopReason, event.Delta.text("stop_reason")))
}
