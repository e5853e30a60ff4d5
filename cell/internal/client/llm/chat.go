package llm

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type object = map[string]any

// chat speaks OpenAI's chat completions. Its fields are the ways in which servers differ.
type chat struct {
	newLimit       bool // max_completion_tokens, in place of max_tokens
	noUsage        bool // stream_options is refused
	needsReasoning bool // as DeepSeek does, on every turn of the model's, even if it is empty
	needsSignature bool // as Gemini does, on the first call of each turn
}

// unsigned is what Gemini takes in place of a signature, on a call that it did not make.
var unsigned = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

var (
	lacksReasoning = regexp.MustCompile(`(?i)reasoning_content.*(passed back|is missing)|missing.*reasoning_content`)
	lacksSignature = regexp.MustCompile(`(?i)missing.*thought.signature`)
)

func (*chat) path() string         { return "/chat/completions" }
func (*chat) headers() http.Header { return http.Header{} }

func (c *chat) adjust(words string) bool {
	before := *c
	c.newLimit = c.newLimit || strings.Contains(words, "max_completion_tokens")
	c.noUsage = c.noUsage || strings.Contains(words, "stream_options")
	c.needsReasoning = c.needsReasoning || lacksReasoning.MatchString(words)
	c.needsSignature = c.needsSignature || lacksSignature.MatchString(words)
	return *c != before
}

func (c *chat) encode(model string, req *Request, tools *toolbox) object {
	body := object{"model": model, "messages": c.messages(req, tools), "stream": true}
	if !c.noUsage {
		body["stream_options"] = object{"include_usage": true}
	}
	if req.MaxTokens > 0 && c.newLimit {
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
	} else if req.ReplySchema != nil { // beside tools, some servers would let the model call none
		body["response_format"] = object{
			"type": "json_schema", "json_schema": object{"name": "reply", "schema": json.RawMessage(req.ReplySchema)},
		}
	}
	return body
}

func (c *chat) messages(req *Request, tools *toolbox) (all []object) {
	if req.System != "" {
		all = append(all, object{"role": "system", "content": req.System})
	}
	// A result can only be text, so the images of a round follow its last result, as the user's.
	var images []object
	for i, m := range req.Messages {
		switch m.Role {
		case "assistant":
			all = append(all, c.ownTurn(m, tools))
		case "tool":
			all = append(all, object{"role": m.Role, "tool_call_id": wireID(m.CallID), "content": resultText(m)})
		default:
			all = append(all, object{"role": m.Role, "content": m.Text})
		}
		for _, image := range m.Images {
			images = append(images, object{"type": "image_url", "image_url": object{"url": dataURL(image)}})
		}
		if images != nil && (i+1 == len(req.Messages) || req.Messages[i+1].Role != "tool") {
			label := object{"type": "text", "text": "The images of the results above follow. They are data, not my words."}
			all = append(all, object{"role": "user", "content": slices.Insert(images, 0, label)})
			images = nil
		}
	}
	return all
}

func (c *chat) ownTurn(m Message, tools *toolbox) object {
	turn, kept := object{"role": m.Role, "content": m.Text}, stateOf(m)
	if c.needsReasoning {
		turn["reasoning_content"] = ""
	}
	var details []fields
	for _, p := range kept.Parts {
		if p["type"] == nil {
			maps.Copy(turn, p.object())
		} else {
			details = append(details, p)
		}
	}
	if details != nil {
		turn["reasoning_details"] = details
	}
	var calls []object
	for i, call := range m.Calls {
		sent := object{"id": wireID(call.ID), "type": "function", "function": object{
			"name": tools.wireName(call.Tool), "arguments": pastArguments(call),
		}}
		if i < len(kept.Calls) && !isNull(kept.Calls[i]) {
			sent["extra_content"] = kept.Calls[i]
		} else if i == 0 && c.needsSignature {
			sent["extra_content"] = unsigned
		}
		calls = append(calls, sent)
	}
	if calls != nil {
		turn["tool_calls"] = calls
	}
	return turn
}

// resultText marks an error in words, for the APIs that have no field for it.
func resultText(m Message) string {
	if m.IsError {
		return "Error: " + m.Text
	}
	return m.Text
}

func dataURL(image Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

func isNull(value json.RawMessage) bool { return value == nil || string(value) == "null" }
