package scripted

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A Maker is the ways of one provider's server, by its own documents: where it listens, what it adds to an
// answer, and what it refuses.
type Maker struct {
	Name string
	Base string // the path that its documents give for a client's URL
	API  string // that a mind needs to be told, on a host that is not the maker's own

	paths     map[string]string // to the API at each
	keyHeader string            // unless it is the API's usual one
	// check returns the message of a 400, or "".
	check func(*Request, http.Header) string
	// thinks returns the further fields of the first piece of a chat message, and of its first call.
	thinks func(seal string) (message, call object)
	usage  func(in, out int64) object
}

func chatAt(base string) map[string]string {
	return map[string]string{base + "/chat/completions": "openai"}
}

// The makers. Each thinks before it answers, and wants that back as the real one does.
var (
	OpenAI = &Maker{
		Name: "openai", Base: "/v1", API: "responses", check: checkOpenAI,
		paths: map[string]string{"/v1/chat/completions": "openai", "/v1/responses": "responses"},
	}
	Anthropic = &Maker{
		Name: "anthropic", API: "anthropic", check: checkAnthropic, paths: map[string]string{"/v1/messages": "anthropic"},
	}
	Gemini = &Maker{
		Name: "gemini", Base: "/v1beta/openai/", paths: chatAt("/v1beta/openai"), check: checkGemini,
		thinks: func(seal string) (_, call object) {
			return nil, object{"extra_content": object{"google": object{"thought_signature": seal}}}
		},
		usage: func(in, out int64) object {
			return object{"prompt_tokens": in, "completion_tokens": out, "total_tokens": in + out + ThinkingTokens}
		},
	}
	DeepSeek = &Maker{
		Name: "deepseek", paths: map[string]string{"/chat/completions": "openai", "/v1/chat/completions": "openai"},
		check:  checkDeepSeek,
		thinks: func(seal string) (message, _ object) { return object{"reasoning_content": seal}, nil },
		usage: func(in, out int64) object {
			return object{"prompt_tokens": in, "completion_tokens": out, "prompt_cache_hit_tokens": in / 2}
		},
	}
	OpenRouter = &Maker{
		Name: "openrouter", Base: "/api/v1", paths: chatAt("/api/v1"), check: checkOpenRouter,
		thinks: func(seal string) (message, _ object) {
			return object{"reasoning": "Hm, so.", "reasoning_details": []object{
				{"type": "reasoning.text", "index": 0, "text": "Hm, "},
				{"type": "reasoning.text", "index": 0, "text": "so.", "signature": seal},
			}}, nil
		},
	}
	Azure = &Maker{
		Name: "azure", Base: "/openai/deployments/prod", paths: chatAt("/openai/deployments/prod"), keyHeader: "Api-Key",
		check: checkAzure,
	}
	Ollama = &Maker{
		Name: "ollama", Base: "/v1", paths: chatAt("/v1"), check: cutAsOllama,
		thinks: func(string) (message, _ object) { return object{"reasoning": "Hm."}, nil },
	}
	VLLM = &Maker{
		Name: "vllm", Base: "/v1", paths: chatAt("/v1"), check: checkVLLM,
		thinks: func(string) (message, _ object) { return object{"content": "1. Pay twice? No.\n</think>\n\n"}, nil },
	}
	LlamaCPP = &Maker{
		Name: "llamacpp", paths: chatAt("/v1"), check: checkLlamaCPP,
		thinks: func(string) (message, _ object) { return object{"reasoning_content": "Hm."}, nil },
	}

	Makers = []*Maker{OpenAI, Anthropic, Gemini, DeepSeek, OpenRouter, Azure, Ollama, VLLM, LlamaCPP}

	anyMaker = &Maker{
		check: func(*Request, http.Header) string { return "" },
		paths: map[string]string{"/v1/chat/completions": "openai", "/v1/responses": "responses", "/v1/messages": "anthropic"},
	}
)

const (
	// ThinkingTokens are those that Gemini counts only in its total.
	ThinkingTokens = 93
	// ContextBytes is how much Ollama, vLLM and llama.cpp take: 4,096 tokens of four bytes.
	ContextBytes = 4 * 4096
)

// sealOf is the opaque state of the turn that begins with a call.
func sealOf(calls []Call, boundTo ...string) string {
	if len(calls) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(calls[0].ID+strings.Join(boundTo, "\n"))))
}

// field returns a value of the request's body, as JSON.
func (r *Request) field(name string) string {
	var body map[string]json.RawMessage
	_ = json.Unmarshal(r.Body, &body) // It has been parsed once already.
	return string(body[name])
}

// unsealed reports whether some turn of calls has come back without what want makes of its seal.
func (r *Request) unsealed(want func(seal string) string) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool {
		return len(m.Calls) > 0 && !strings.Contains(m.raw, want(sealOf(m.Calls)))
	})
}

var lookaround = regexp.MustCompile(`\(\?<?[=!]`)

func checkOpenAI(r *Request, _ http.Header) string {
	switch {
	case lookaround.MatchString(r.field("tools")):
		return "Invalid JSON schema: regex lookaround is not supported."
	case r.field("max_tokens") != "":
		return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
	case r.API == "openai" && len(r.Tools) > 0:
		return "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses."
	case r.API == "openai":
		return ""
	case r.field("store") != "false":
		return "This organization keeps no data, so store must be false."
	case r.unsealed(func(seal string) string { return `"encrypted_content":"` + seal }) &&
		strings.Contains(r.field("input"), `"id":"fc_`):
		return "An item of type 'function_call' was provided without its required 'reasoning' item."
	}
	return ""
}

// boundTo is what Anthropic binds a block of thinking to.
func (r *Request) boundTo() []string { return []string{r.System, r.field("tools")} }

func checkAnthropic(r *Request, h http.Header) string {
	var limit int
	_ = json.Unmarshal([]byte(r.field("max_tokens")), &limit) // then it is 0
	drops := strings.Contains(r.field("thinking"), `"prefix_mismatch_behavior":"drop_block"`)
	switch {
	case h.Get("Anthropic-Version") == "" || limit == 0:
		return "anthropic-version and max_tokens are required"
	case limit > 32_000:
		return fmt.Sprintf("max_tokens: %d > 32000, which is the maximum allowed number of output tokens", limit)
	case drops && !slices.Contains(h.Values("Anthropic-Beta"), "thinking-binding-controls-2026-08-01"):
		return "thinking.adaptive.block_binding: Extra inputs are not permitted"
	}
	for i, m := range r.Messages {
		stale := strings.Contains(m.raw, `"signature"`) && !strings.Contains(m.raw, sealOf(m.Calls, r.boundTo()...))
		if stale && !drops {
			return fmt.Sprintf("messages.%d.content.0: Invalid `signature` in `thinking` block. "+
				"The block is bound to a different conversation.", i)
		}
	}
	return ""
}

func checkGemini(r *Request, _ http.Header) string {
	if r.unsealed(func(seal string) string { return `{"google":{"thought_signature":"` + seal }) &&
		r.unsealed(func(string) string { return "skip_thought_signature_validator" }) {
		return "Function call is missing a thought_signature in functionCall parts."
	}
	return ""
}

func checkDeepSeek(r *Request, _ http.Header) string {
	for _, m := range r.Messages {
		if m.Role == "assistant" && len(r.Tools) > 0 && !strings.Contains(m.raw, `"reasoning_content":"`) {
			return "The `reasoning_content` in the thinking mode must be passed back to the API."
		}
	}
	return ""
}

func checkOpenRouter(r *Request, _ http.Header) string {
	whole := func(seal string) string { return `"signature":"` + seal + `","text":"Hm, so."` }
	if strings.Contains(r.field("messages"), "reasoning_details") && r.unsealed(whole) {
		return "Provider returned error: Invalid `signature` in `thinking` block"
	}
	return ""
}

func checkAzure(r *Request, _ http.Header) string {
	switch {
	case r.query.Get("api-version") == "":
		return "api-version is required"
	case r.field("max_tokens") != "":
		return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
	}
	return ""
}

func (r *Request) bytes() int {
	n := len(r.System) + len(r.field("tools"))
	for _, m := range r.Messages {
		n += len(m.Text)
	}
	return n
}

// cutAsOllama refuses nothing, and drops the oldest messages of a conversation that does not fit.
func cutAsOllama(r *Request, _ http.Header) string {
	for r.bytes() > ContextBytes && len(r.Messages) > 1 {
		r.Messages = r.Messages[1:]
	}
	return ""
}

func checkVLLM(r *Request, _ http.Header) string {
	if r.bytes() > ContextBytes {
		return "This model's maximum context length is 4096 tokens. Please reduce the length of the input messages."
	}
	return checkText(r)
}

func checkLlamaCPP(r *Request, _ http.Header) string {
	if r.bytes() > ContextBytes {
		return "the request exceeds the available context size, try increasing it"
	}
	return checkText(r)
}

// checkText is for a model that takes no images.
func checkText(r *Request) string {
	if slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Images > 0 }) {
		return "image input is not supported"
	}
	return ""
}

func (m *Maker) key(api string, h http.Header) string {
	usual := "Authorization"
	if api == "anthropic" {
		usual = "X-Api-Key"
	}
	return strings.TrimPrefix(h.Get(cmp.Or(m.keyHeader, usual)), "Bearer ")
}

func (m *Maker) refuse(w http.ResponseWriter, status int, message string) {
	if m == Gemini {
		sendJSON(w, status, []object{{"error": object{"code": status, "message": message}}})
		return
	}
	sendJSON(w, status, object{"type": "error", "error": object{"message": message}})
}
