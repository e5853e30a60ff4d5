package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// meddle opens a link to a real server whose answers to one method are replaced, and counts those.
func meddle(t *testing.T, method string, answer func(w http.ResponseWriter, id string)) (*Link, *atomic.Int32) {
	return meddleWith(t, newServer(t.Context()).Stateless(), method, answer)
}

func meddleWith(
	t *testing.T, server http.Handler, method string, answer func(w http.ResponseWriter, id string),
) (*Link, *atomic.Int32) {
	count := new(atomic.Int32)
	return open(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization"), "Bearer "+secret)
		body, _ := io.ReadAll(r.Body)
		var req struct {
			ID     json.RawMessage
			Method string
		}
		if json.Unmarshal(body, &req) == nil && req.Method == method {
			count.Add(1)
			answer(w, string(req.ID))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		server.ServeHTTP(w, r)
	}))), count
}

func result(text string) func(http.ResponseWriter, string) {
	return func(w http.ResponseWriter, id string) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "{\n\"result\":%s,\n\"jsonrpc\":\"2.0\",\"id\":%s}", text, id)
	}
}

func failure(status, code int) func(http.ResponseWriter, string) {
	return failureSaying(status, code, "no")
}

func failureSaying(status, code int, words string) func(http.ResponseWriter, string) {
	return func(w http.ResponseWriter, id string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, words)
	}
}

func status(code int) func(http.ResponseWriter, string) {
	return func(w http.ResponseWriter, _ string) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
	}
}

func TestACallIsSentOnceWhateverTheAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		answer  func(http.ResponseWriter, string)
		refusal string // or else the outcome is unknown
	}{
		"hangs up": {answer: func(http.ResponseWriter, string) { panic(http.ErrAbortHandler) }},
		"ends the stream": {
			answer: func(w http.ResponseWriter, _ string) { w.Header().Set("Content-Type", "text/event-stream") },
		},
		"gateway timeout": {answer: status(504)},
		"redirects":       {answer: status(307)},
		"answers another": {answer: func(w http.ResponseWriter, _ string) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, `data: {"jsonrpc":"2.0","id":999,"result":{"content":[]}}`+"\n\n")
		}},
		"a bridge timed out": {answer: failure(200, -32001)},
		"a bridge was cut":   {answer: failureSaying(200, -32000, "Connection closed")},
		"the server's own":   {failureSaying(200, -32000, "Insufficient funds"), "Insufficient funds"},
		"a bad request":      {failure(400, -32602), "HTTP 400 Bad Request: no"},
		"nonsense":           {answer: result(`7`)},
		"unauthorized":       {status(401), "HTTP 401"},
		"rate limit":         {status(429), "HTTP 429"},
		"wants input":        {result(`{"resultType":"input_required","requestState":"s","inputRequests":{}}`), "more input"},
	} {
		t.Run(name, func(t *testing.T) {
			l, count := meddle(t, "tools/call", c.answer)
			list(t, l)
			r, err := l.Call(t.Context(), "echo", []byte("{}"), nil)
			if c.refusal == "" {
				unknown(t, err)
			} else if err != nil || !r.IsError || !strings.Contains(r.Text, c.refusal) {
				t.Errorf("got %+v, %v", r, err)
			}
			equal(t, count.Load(), 1)
		})
	}
}

func TestACallToAServerThatIsGoneIsNotSent(t *testing.T) {
	server := httptest.NewServer(newServer(t.Context()).Stateless())
	defer server.Close()
	l := open(t, Spec{URL: server.URL + "?key=hush-hush"})
	defer l.Close()
	call(t, l, "echo", "{}")
	equal(t, server.Listener.Close(), nil)
	_, err := l.Call(t.Context(), "echo", []byte("{}"), nil)
	equal(t, errors.Is(err, ErrNotSent), true)
	_, err = l.Tools(t.Context())
	fails(t, err, "refused")
}

func TestACursorThatNeverEndsIsAnError(t *testing.T) {
	l, count := meddle(t, "tools/list", result(`{"tools":[{"name":"a"}],"nextCursor":"same"}`))
	_, err := l.Tools(t.Context())
	fails(t, err, "never ends")
	equal(t, count.Load(), 2)

	l, count = meddle(t, "tools/list", func(w http.ResponseWriter, id string) {
		result(`{"tools":[],"nextCursor":"`+id+`"}`)(w, id)
	})
	_, err = l.Tools(t.Context())
	fails(t, err, "never ends")
	equal(t, count.Load(), maxPages)
}

func TestTheProbeIsNeverAnsweredFromACache(t *testing.T) {
	l, count := meddle(t, "tools/list", result(`{"tools":[{"name":"a","inputSchema":{"type":"object"}}],"ttlMs":3600000}`))
	equal(t, list(t, l), list(t, l))
	equal(t, count.Load(), 2)
}

func TestADigestCoversTheWholeDefinition(t *testing.T) {
	digest := func(definition string) string {
		tool, err := (&Link{wire: new(stdio)}).readTool([]byte(definition))
		equal(t, err, nil)
		return tool.Digest
	}
	one := digest(`{"name":"é","x":{"max":9007199254740992}}`)
	equal(t, digest(`{ "x": {"max": 9007199254740992}, "name": "\u00e9" }`), one)
	equal(t, digest(`{"name":"é","x":{"max":9007199254740993}}`) == one, false)
}
