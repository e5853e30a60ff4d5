package llm

import (
	"cmp"
	"time"
)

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
	maxParts      = 4096     // blocks or items in one answer
	maxState      = 1 << 20  // bytes of a provider's state that are kept
	maxErrorBody  = 16 << 10
	maxErrorWords = 400 // bytes of a server's error that are passed on

	maxName        = 64  // of a tool or a call's id on the wire
	maxOpenAITools = 128 // in one request

	anthropicMaxTokens = 64_000 // that API has no default, and thinking counts towards it
	leastMaxTokens     = 1024   // to which the limit of an answer steps down
	bytesPerToken      = 4      // for estimates
	imageTokens        = 1600   // likewise
	mostImageTokens    = 48_200 // which some small models count for the largest
	minSecret          = 6      // a header's shorter value would blot out ordinary words
)

// patience is how long a call waits. Tests have less of it.
type patience struct {
	silence time.Duration // a local server sends nothing while it loads a model, or writes a tool call
	whole   time.Duration // for one attempt
	backoff time.Duration // before the first retry; it doubles
}

func patienceOf(e Endpoint) patience {
	silence := cmp.Or(e.Silence, 10*time.Minute)
	return patience{silence: silence, whole: max(30*time.Minute, 3*silence), backoff: 500 * time.Millisecond}
}

// maxKeptSchema is the size of the largest adapted schema that is kept for the next call.
const maxKeptSchema = 16 << 10
