package llm

import (
	"cmp"
	"encoding/base64"
)

// framing is more tokens than a server's template puts around one message or tool.
const framing = 256

// A Size is how much a request sends.
type Size struct {
	bytes, parts, images int
	unread               int // bytes of those images, as they are sent
}

// Size measures the request.
func (r Request) Size() Size {
	s := Size{bytes: len(r.System) + len(r.ReplySchema) + size(r.Messages), parts: 2 + len(r.Messages) + len(r.Tools)}
	for _, m := range r.Messages {
		s.parts += len(m.Calls)
		s.bytes += len(m.State)
		s.images += len(m.Images)
		for _, image := range m.Images {
			s.unread += base64.StdEncoding.EncodedLen(len(image.Data))
		}
	}
	for _, t := range r.Tools {
		s.bytes += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return s
}

// MostTokens is an upper bound of the request's tokens, none of which is less than a byte.
func (s Size) MostTokens() int64 { return int64(s.bytes + framing*s.parts + mostImageTokens*s.images) }

// LikelyTokens is an estimate of them.
func (s Size) LikelyTokens() int64 { return estimate(s.bytes) + int64(imageTokens*s.images) }

// Bytes is about the memory that the request takes.
func (s Size) Bytes() int64 { return int64(s.bytes + framing*s.parts + s.unread) }

// MaxTokens returns the limit of an answer that an API is sent when a request has the
// one given, or 0 if the server is left to choose.
func MaxTokens(api string, given int) int {
	if api == Anthropic {
		return cmp.Or(given, anthropicMaxTokens)
	}
	return given
}
