package llm

import "time"

const (
	maxAttempts   = 4           // at a server that is busy, away or breaks off
	maxRetryAfter = time.Minute // a server that asks for longer is not waited for
	maxTrims      = 12          // of a conversation that does not fit
	maxSetAside   = 8           // tools that the server itself may turn down in one request
	minResult     = 512         // bytes of a tool's result that trimming always keeps

	maxStream     = 64 << 20 // bytes of a response, framing and reasoning included
	maxEvent      = 4 << 20  // bytes of one event, or of a response that is not streamed
	maxAnswer     = 2 << 20  // bytes of text and arguments
	maxCalls      = 128      // in one answer
	maxErrorBody  = 16 << 10
	maxErrorWords = 400 // bytes of a server's error that are passed on

	maxName        = 64  // of a tool or a call's id on the wire
	maxOpenAITools = 128 // in one request
	maxSchemaDepth = 64

	anthropicMaxTokens = 4096 // that API has no default
	bytesPerToken      = 4    // for estimates

)

// patience is how long a call waits. Tests have less of it.
type patience struct {
	first   time.Duration // for the first byte: a local server may be loading its model
	stall   time.Duration // between bytes
	whole   time.Duration // for one attempt
	backoff time.Duration // before the first retry; it doubles
}

var usualPatience = patience{
	first: 5 * time.Minute, stall: 2 * time.Minute, whole: 30 * time.Minute, backoff: 500 * time.Millisecond,
}
