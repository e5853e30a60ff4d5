package llm

import "cmp"

// framing is more tokens than a server's template puts around one message or tool.
const framing = 256

// A Size is how much a request sends.
type Size struct {
	bytes, parts int
}

// Size measures the request.
func (r Request) Size() Size {
	s := Size{bytes: len(r.System) + size(r.Messages), parts: 2 + len(r.Messages) + len(r.Tools)}
	for _, m := range r.Messages {
		s.parts += len(m.Calls)
	}
	for _, t := range r.Tools {
		s.bytes += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return s
}

// MostTokens is an upper bound of the request's tokens, none of which is less than a byte.
func (s Size) MostTokens() int64 { return int64(s.bytes + framing*s.parts) }

// LikelyTokens is an estimate of them.
func (s Size) LikelyTokens() int64 { return estimate(s.bytes) }

// MaxTokens returns the limit of an answer that an API is sent when a request has the
// one given, or 0 if the server is left to choose.
func MaxTokens(api string, given int) int {
	if api == "anthropic" {
		return cmp.Or(given, anthropicMaxTokens)
	}
	return given
}
