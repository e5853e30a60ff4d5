package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

	"github.com/cellward/cellward/cell/internal/client/web"
	"github.com/cellward/cellward/proto/traceparent"
)

var client = web.Client(web.Pooled, 0)

var errSilent = errors.New("went silent")

// attempt sends the request once. An error that may have a remedy is a *failure.
// With an error, the draft is as much as had arrived, or nil.
func (c *completion) attempt(ctx context.Context) (*draft, error) {
	ctx, end := context.WithTimeoutCause(ctx, c.patience.whole,
		fmt.Errorf("the model had not finished after %s", c.patience.whole))
	defer end()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.patience.silence, func() {
		cancel(fmt.Errorf("the model server at %s %w for %s; if it is only slow, raise the mind's timeout",
			c.base.Host, errSilent, c.patience.silence))
	})
	defer silence.Stop()

	d, err := c.exchange(ctx, func() { silence.Reset(c.patience.silence) })
	if err != nil && ctx.Err() != nil {
		return d, context.Cause(ctx)
	}
	return d, err
}

func (c *completion) exchange(ctx context.Context, heard func()) (*draft, error) {
	body, err := marshal(merge(c.encode(c.model, &c.req, c.tools), c.extra))
	if err != nil {
		return nil, fmt.Errorf("write to the model: %w", err)
	}
	c.sent = max(len(body)-c.req.Size().unread, 0)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { c.connected.Store(true) },
	})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url(), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("write to the model: %w", withoutURL(err))
	}
	req.Header = c.header()
	if c.req.Trace != "" {
		req.Header.Set(traceparent.Key, c.req.Trace)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, &failure{what: "could not reach the model server at " + c.base.Host, words: withoutURL(err).Error()}
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, c.refusal(resp)
	}
	d := &draft{onText: c.req.OnText}
	err = readAnswer(&watched{Reader: resp.Body, heard: heard}, c.api, d)
	if f, ok := errors.AsType[*failure](err); ok {
		f.words = c.quote(f.words)
	}
	if err == nil {
		err = c.judge(ctx, d)
	}
	return d, err
}

// judge says why an answer that came whole is of no use.
func (c *completion) judge(ctx context.Context, d *draft) error {
	switch {
	case d.refused:
		return &failure{what: "the model refused to answer", words: c.quote(d.refusal), code: codeRefused}
	case d.fromOllama && (c.context == 0 || c.req.FindContext):
		return c.checkOllamaContext(ctx)
	}
	return nil
}

func withoutURL(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return u.Err
	}
	return err
}

// marshal leaves <, > and & as they are.
func marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(b.Bytes()), err
}

// watched is a response that reports each sign of life, and is bounded.
type watched struct {
	io.Reader
	heard func()
	total int
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.heard()
	w.total += n
	if w.total > maxStream {
		return 0, errTooLong
	}
	return n, err
}
