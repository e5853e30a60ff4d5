// Package llm asks a model server for one answer, over OpenAI's chat
// completions or Anthropic's messages. It keeps nothing between calls and runs
// no tool.
package llm

import "time"

// An Endpoint is one model on one server.
type Endpoint struct {
	API   string // "openai" (the default) or "anthropic"
	URL   string // with or without /v1, a final slash or the method's own path
	Model string
	Key   string // may be empty
	// Secrets are parts of the URL that, like the key, no error may repeat.
	Secrets []string
}

// A Message is one turn of a conversation.
type Message struct {
	Role    string // "user", "assistant" or "tool"
	Text    string
	Calls   []Call // what an assistant's turn asked for
	CallID  string // the call that a tool's turn answers
	IsError bool   // that call failed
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
	System    string
	Messages  []Message
	Tools     []Tool
	MaxTokens int                // 0 leaves it to the server, where the API allows that
	OnText    func(soFar string) // starts again from nothing after a retry
	OnRetry   func(why string, wait time.Duration)
}

// An Answer is the model's next turn.
type Answer struct {
	Text                string
	Calls               []Call
	TokensIn, TokensOut int64
	Estimated           bool     // the server left out a count, so it is a guess
	Cut                 bool     // the model was stopped short; there are then no Calls
	Notes               []string // what was left out of the request or the answer, and why
}
