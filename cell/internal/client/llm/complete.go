package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// Complete asks the model for its next turn. Its error is the context's, or
// plain words that may be shown to whoever asked. With an error, the answer has
// only an estimate of the tokens used, which is none if no request was sent.
func Complete(ctx context.Context, e Endpoint, req Request) (Answer, error) {
	return complete(ctx, e, req, patienceOf(e))
}

func complete(ctx context.Context, e Endpoint, req Request, p patience) (Answer, error) {
	s, err := e.server()
	if err != nil {
		return Answer{}, err
	}
	c := &completion{
		server: s, patience: p, history: req.Messages, req: req,
		tools: newToolbox(req.Tools, s.api), context: e.ContextTokens,
	}
	c.req.MaxTokens = MaxTokens(cmp.Or(e.API, APIAt(e.URL)), req.MaxTokens)
	c.req.Messages = ownStates(req.Messages, s.provider())
	for {
		if err := c.fit(); err != nil {
			return c.failed(), err
		}
		d, err := c.attempt(ctx)
		if err == nil {
			return c.answer(d), nil
		}
		c.waste(d)
		if ctx.Err() != nil {
			return c.failed(), ctx.Err()
		}
		wait, final := c.remedy(err)
		if final != nil {
			return c.failed(), &verdict{s.redact(final.Error()), away(err)}
		}
		if req.OnRetry != nil {
			req.OnRetry(s.redact(err.Error()), wait)
		}
		select {
		case <-ctx.Done():
			return c.failed(), ctx.Err()
		case <-time.After(wait):
		}
	}
}

// A verdict is the error that ends a call.
type verdict struct {
	words string
	away  bool
}

func (v *verdict) Error() string { return v.words }

// Away reports whether an error of Complete is one that any request would meet, as
// when the server is down or turns the key away, and not a fault of that one request.
func Away(err error) bool {
	v, ok := errors.AsType[*verdict](err)
	return ok && v.away
}

func away(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.general() || errors.Is(err, errSilent)
}

// A completion is one call of Complete, across its attempts.
type completion struct {
	*server
	patience patience
	history  []Message // as the caller gave it
	req      Request   // as it will next be sent
	tools    *toolbox

	context         int  // in tokens, if it is known
	contextLearnt   bool // from Ollama, and not from the endpoint
	sent            int  // bytes of text in the last request
	failures, trims int
	notes           []string

	connected           atomic.Bool // a request may have reached the server
	wastedIn, wastedOut int64       // tokens of answers that broke off
}

// waste counts the tokens of an attempt that failed. d is nil if the server never began to answer.
func (c *completion) waste(d *draft) {
	if d != nil {
		c.wastedIn += max(d.tokensIn, estimate(c.sent))
		c.wastedOut += max(d.tokensOut, estimate(d.size))
	}
}

// failed returns the usage of a call that has no answer. A server that was sent the
// request is taken to have read it once, whatever it said.
func (c *completion) failed() Answer {
	if !c.connected.Load() {
		return Answer{}
	}
	return Answer{TokensIn: max(c.wastedIn, estimate(c.sent)), TokensOut: c.wastedOut, Estimated: true}
}

// answer finishes a draft. Ids are kept apart from those of the whole history,
// trimmed or not, since the caller will send all of it again.
func (c *completion) answer(d *draft) Answer {
	history := c.history
	a := Answer{
		Text: d.speech.whole(), Cut: d.cut, Notes: slices.Concat(c.tools.notes, c.notes),
		TokensIn: d.tokensIn, TokensOut: d.tokensOut, CacheRead: d.cacheRead, CacheWritten: d.cacheWritten,
	}
	if c.contextLearnt {
		a.ContextTokens = c.context
	}
	if a.TokensIn <= 0 {
		a.TokensIn, a.Estimated = estimate(c.sent), true
	}
	if a.TokensOut <= 0 {
		a.TokensOut, a.Estimated = estimate(d.size), true
	}
	if c.wastedIn > 0 {
		a.TokensIn += c.wastedIn
		a.TokensOut += c.wastedOut
		a.Estimated = true
	}
	if c.trims > 0 {
		a.Notes = append(a.Notes,
			fmt.Sprintf("the conversation was trimmed to fit the model: it saw %d of %d messages, and %d of %d bytes%s",
				len(c.req.Messages), len(history), size(c.req.Messages), size(history), c.contextAdvice()))
	}
	if !d.cut {
		a.Calls = d.finishCalls(c.tools, history)
		a.State = d.state(c.provider())
	} else if len(d.calls) > 0 {
		a.Notes = append(a.Notes, "the model was cut off while it called a tool, so no tool was called")
	}
	return a
}

func estimate(bytes int) int64 { return int64(bytes+bytesPerToken-1) / bytesPerToken }
