package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"
)

type object = map[string]any

// A responder sends one Reply. It ignores errors in writing, which only mean
// that the client has gone.
type responder struct {
	Reply
	maker *Maker
	req   *Request
	w     http.ResponseWriter
	gone  <-chan struct{}
}

func (r *responder) respond(api string) {
	select {
	case <-time.After(r.Delay):
	case <-r.gone:
	}
	r.await(r.Block)
	switch {
	case r.Status != 0 && r.Status != http.StatusOK:
		if r.RetryAfter != "" {
			r.w.Header().Set("Retry-After", r.RetryAfter)
		}
		r.maker.refuse(r.w, r.Status, r.Text)
	case api == "responses":
		r.respondAsResponses()
	case r.Plain && api == "openai":
		sendJSON(r.w, http.StatusOK, r.wholeOpenAI())
	case r.Plain:
		sendJSON(r.w, http.StatusOK, r.wholeAnthropic())
	case api == "openai":
		r.streamOpenAI()
	default:
		r.streamAnthropic()
	}
}

func (r *responder) await(release <-chan struct{}) {
	if release != nil {
		select {
		case <-release:
		case <-r.gone:
		}
	}
}

func sendJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}

func (r *responder) event(v object) {
	r.w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := v["type"]; ok {
		fmt.Fprintf(r.w, "event: %s\n", name)
	}
	data, _ := json.Marshal(v)
	fmt.Fprintf(r.w, "data: %s\n\n", data)
	_ = http.NewResponseController(r.w).Flush()
}

// pieces splits text into at most eight, as a model would stream it.
func pieces(text string) []string {
	return strings.SplitAfterN(text, " ", 8)
}

func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func (r *responder) reason(done, calls, cut string) string {
	switch {
	case r.Ending != "":
		return r.Ending
	case r.Cut:
		return cut
	case len(r.Calls) > 0:
		return calls
	}
	return done
}

func (r *responder) usage(in, out string) object {
	if r.TokensIn == 0 && r.TokensOut == 0 {
		return nil
	}
	if r.maker.usage != nil {
		return r.maker.usage(r.TokensIn, r.TokensOut)
	}
	return object{in: r.TokensIn, out: r.TokensOut}
}

func (r *responder) wholeOpenAI() object {
	var calls []object
	for _, c := range r.Calls {
		calls = append(calls, object{
			"id": c.ID, "type": "function", "function": object{"name": c.Tool, "arguments": c.Arguments},
		})
	}
	choice := object{
		"index":         0,
		"message":       object{"role": "assistant", "content": r.Text, "tool_calls": calls},
		"finish_reason": r.reason("stop", "tool_calls", "length"),
	}
	return object{
		"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "scripted",
		"usage": r.usage("prompt_tokens", "completion_tokens"), "choices": []object{choice},
	}
}

func (r *responder) streamOpenAI() {
	delta := func(d object) {
		r.event(object{"system_fingerprint": "fp_" + r.maker.Name, "choices": []object{{"index": 0, "delta": d}}})
	}
	var thinking, ofFirstCall object
	if r.maker.thinks != nil {
		thinking, ofFirstCall = r.maker.thinks(sealOf(r.Calls))
		delta(thinking)
	}
	for _, piece := range pieces(r.Text) {
		delta(object{"content": piece})
	}
	r.await(r.Pause)
	for i, c := range r.Calls {
		call := object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Tool}}
		if i == 0 {
			maps.Copy(call, ofFirstCall)
		}
		delta(object{"tool_calls": []object{call}})
		for _, piece := range halves(c.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	if r.Break {
		return
	}
	r.event(object{
		"choices": []object{{"index": 0, "delta": object{}, "finish_reason": r.reason("stop", "tool_calls", "length")}},
	})
	r.event(object{"choices": []object{}, "usage": r.usage("prompt_tokens", "completion_tokens")})
	fmt.Fprint(r.w, "data: [DONE]\n\n")
}

func (r *responder) wholeAnthropic() object {
	blocks := []object{{"type": "text", "text": r.Text}}
	for _, c := range r.Calls {
		var input any = c.Arguments
		if raw := json.RawMessage(cmp.Or(c.Arguments, "{}")); json.Valid(raw) {
			input = raw
		}
		blocks = append(blocks, object{"type": "tool_use", "id": c.ID, "name": c.Tool, "input": input})
	}
	return object{
		"type": "message", "role": "assistant", "content": blocks,
		"stop_reason": r.reason("end_turn", "tool_use", "max_tokens"), "usage": r.usage("input_tokens", "output_tokens"),
	}
}

func (r *responder) streamAnthropic() {
	block := func(index int, start object, kind, field string, parts []string) {
		r.event(object{"type": "content_block_start", "index": index, "content_block": start})
		for _, part := range parts {
			r.event(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, field: part}})
		}
		r.event(object{"type": "content_block_stop", "index": index})
	}
	r.event(object{
		"type": "message_start", "message": object{"role": "assistant", "usage": object{"input_tokens": r.TokensIn}},
	})
	if r.maker == Anthropic {
		block(0, object{"type": "thinking", "thinking": "", "signature": ""}, "signature_delta", "signature",
			halves(sealOf(r.Calls, r.req.boundTo()...)))
	}
	block(1, object{"type": "text", "text": ""}, "text_delta", "text", pieces(r.Text))
	r.await(r.Pause)
	for i, c := range r.Calls {
		block(i+2, object{"type": "tool_use", "id": c.ID, "name": c.Tool, "input": object{}},
			"input_json_delta", "partial_json", halves(c.Arguments))
	}
	if r.Break {
		return
	}
	r.event(object{
		"type": "message_delta", "delta": object{"stop_reason": r.reason("end_turn", "tool_use", "max_tokens")},
		"usage": object{"output_tokens": r.TokensOut},
	})
	r.event(object{"type": "message_stop"})
}
