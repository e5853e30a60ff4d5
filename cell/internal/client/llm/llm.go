// Package llm asks a model server for one answer, over OpenAI's chat completions or
// responses, or Anthropic's messages. It keeps nothing between calls and runs no tool.
package llm

import "time"

// The APIs.
const (
	Chat      = "openai"
	Responses = "responses"
	Anthropic = "anthropic"
)

// An Endpoint is one model on one server.
type Endpoint struct {
	API   string // by default, the one that the URL suggests
	URL   string // with or without /v1, a final slash or the method's own path
	Model string
	Key   string // may be empty

	Headers       map[string]string // their values are treated as secrets
	ExtraBody     []byte            // a JSON object to merge into each request; a null removes a field
	ContextTokens int               // 0 if it is not known
	Silence       time.Duration     // how long the server may send nothing; 0 for the default
	// Secrets are parts of the URL that, like the key, no error may repeat.
	Secrets []string
}

// A Message is one turn of a conversation.
type Message struct {
	Role    string // "user", "assistant" or "tool"
	Text    string
	Calls   []Call  // what an assistant's turn asked for
	CallID  string  // the call that a tool's turn answers
	IsError bool    // that call failed
	Images  []Image // of its result
	Repair  bool    // a user's turn that asks for the last answer again, and so is no new ask
	State   []byte  // of the Answer that an assistant's turn was
}

// An Image is a picture that a model may be shown.
type Image struct {
	MIME string
	Data []byte
}

// A Call is a model's request to run a tool.
type Call struct {
	ID        string // unique in its conversation
	Tool      string // the Tool's name, or the model's own spelling if no tool has it
	Arguments string // as the model wrote them, so perhaps not JSON; "{}" if it wrote none
}

// A Tool is something that the model may call.
type Tool struct {
	Name        string // "files/write_file" or "now"
	Description string
	Schema      []byte // the JSON Schema of its arguments
}

// A Request is a conversation to continue. Complete does not change it, and
// calls its functions, which may be nil, on the caller's goroutine.
type Request struct {
	System      string
	Messages    []Message
	Tools       []Tool
	MaxTokens   int                // 0 leaves it to the server, where the API allows that
	ReplySchema []byte             // that the answer is to fit, which the caller must also say in words, and check
	FindContext bool               // for the Answer, even if the request is small
	Trace       string             // a traceparent for the server, if not empty
	OnText      func(soFar string) // starts again from nothing after a retry
	OnRetry     func(why string, wait time.Duration)
}

// An Answer is the model's next turn.
type Answer struct {
	Text                    string
	Calls                   []Call
	State                   []byte // the provider's own, such as its reasoning, to be sent back with this turn
	TokensIn, TokensOut     int64
	CacheRead, CacheWritten int64    // the parts of TokensIn that came from the provider's cache, and went into it
	ContextTokens           int      // with which Ollama has loaded the model, if it was asked
	Estimated               bool     // the server left out a count, so it is a guess
	Cut                     bool     // the model was stopped short; there are then no Calls
	Notes                   []string // what was left out of the request or the answer, and why
}
