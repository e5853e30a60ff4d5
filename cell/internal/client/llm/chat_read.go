package llm

import (
	"cmp"
	"encoding/json"
	"strings"
)

// A chatTurn is the model's message, or a piece of it.
type chatTurn struct {
	Content   json.RawMessage
	Refusal   string
	ToolCalls []chatCall `json:"tool_calls"`

	ReasoningContent *string         `json:"reasoning_content"` // DeepSeek's, and llama.cpp's
	Reasoning        any             // vLLM's and Ollama's
	Details          []fields        `json:"reasoning_details"` // OpenRouter's
	Extra            json.RawMessage `json:"extra_content"`     // Gemini's
}

type chatCall struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
	Extra json.RawMessage `json:"extra_content"`
}

type cacheCounts struct {
	Read    int64 `json:"cached_tokens"`
	Written int64 `json:"cache_write_tokens"`
}

type chatUsage struct {
	In       int64       `json:"prompt_tokens"`
	Out      int64       `json:"completion_tokens"`
	Total    int64       `json:"total_tokens"`            // Gemini counts thinking here alone
	CacheHit int64       `json:"prompt_cache_hit_tokens"` // DeepSeek's
	Details  cacheCounts `json:"prompt_tokens_details"`
}

func (u chatUsage) addTo(d *draft) {
	d.count(u.In, max(u.Out, u.Total-u.In), max(u.CacheHit, u.Details.Read), u.Details.Written)
}

func (*chat) decode(data []byte, d *draft) error {
	var chunk struct {
		Error       any
		Fingerprint string `json:"system_fingerprint"`
		Usage       chatUsage
		Choices     []struct {
			Delta, Message *chatTurn
			FinishReason   string `json:"finish_reason"`
			Error          json.RawMessage
		}
	}
	err := json.Unmarshal(data, &chunk)
	switch {
	case chunk.Error != nil:
		return failedWith(data)
	case err != nil:
		return errNotAnAnswer
	}
	chunk.Usage.addTo(d)
	d.fromOllama = d.fromOllama || chunk.Fingerprint == ollamaFingerprint
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	switch {
	case !isNull(choice.Error):
		return failedWith(choice.Error)
	case choice.Delta != nil:
		choice.Delta.addWords(d)
		for _, piece := range choice.Delta.ToolCalls {
			piece.addTo(d)
		}
	case choice.Message != nil:
		choice.Message.addWords(d)
		for _, c := range choice.Message.ToolCalls {
			call := d.startCall(c.Index, c.ID, c.Function.Name)
			d.addArguments(call, argumentText(c.Function.Arguments))
			c.keepExtra(d, call)
		}
		d.finished = true
	}
	return d.end(choice.FinishReason) // It does not say whether there are calls: many servers end them with "stop".
}

// addWords takes all of a turn but its calls.
func (t *chatTurn) addWords(d *draft) {
	d.addText(t.text())
	d.addRefusal(t.Refusal)
	for _, detail := range t.Details {
		addDetail(d, detail)
	}
	if t.ReasoningContent != nil {
		d.grow(ownFields(d), "reasoning_content", *t.ReasoningContent)
	}
	if reasoning, _ := t.Reasoning.(string); reasoning != "" && t.Details == nil {
		d.grow(ownFields(d), "reasoning", reasoning)
	}
	if !isNull(t.Extra) {
		ownFields(d).fields["extra_content"] = t.Extra
	}
}

// ownFields returns the part that has the message's further fields. It is the one with no type.
func ownFields(d *draft) *part {
	const index = -1
	for _, p := range d.parts {
		if p.index == index {
			return p
		}
	}
	return d.startPart(index, nil)
}

// addDetail joins the pieces of one of OpenRouter's blocks of reasoning, whose signature comes last.
func addDetail(d *draft, detail fields) {
	var index int
	_ = json.Unmarshal(detail["index"], &index) // It is optional.
	p, kind := d.lastPart(index), detail.text("type")
	switch {
	case kind == "":
	case p == nil, p.fields.text("type") != kind, kind == "reasoning.encrypted":
		d.startPart(index, detail)
	default:
		for name, value := range detail {
			if name == "text" || name == "summary" {
				d.grow(p, name, detail.text(name))
			} else if detail.text(name) != "" {
				p.fields[name] = value
			}
		}
	}
}

func (p chatCall) keepExtra(d *draft, call *draftCall) {
	if !isNull(p.Extra) {
		call.extra = p.Extra
		d.kept += len(p.Extra)
	}
}

// text takes content that is a string, a list of parts or null.
func (t *chatTurn) text() string {
	var text string
	var parts []struct{ Type, Text string }
	if json.Unmarshal(t.Content, &text) != nil && json.Unmarshal(t.Content, &parts) == nil {
		for _, part := range parts {
			if part.Type == "text" {
				text += part.Text
			}
		}
	}
	return text
}

// addTo joins a piece to its call. The index alone does not say which that is:
// some servers stream every call at index 0, with or without ids, and others
// repeat the id and the name in every piece.
func (p chatCall) addTo(d *draft) {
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
	p.keepExtra(d, call)
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }
