package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/client/web"
	"github.com/cellward/cellward/conformance/scripted"
)

const key = "sk-very-secret"

var (
	brisk = patience{silence: time.Minute, whole: time.Minute, backoff: time.Millisecond}
	hello = Request{Messages: []Message{{Role: "user", Text: "hello"}}}
)

func serve(t testing.TB, api string, h http.Handler) Endpoint {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return Endpoint{API: api, URL: server.URL, Model: "m", Key: key + "\n"}
}

// replies gives each in turn, and then the last again.
func replies(all ...scripted.Reply) *scripted.Model {
	return scripted.NewModel(func(r scripted.Request) scripted.Reply { return all[min(r.N, len(all))-1] })
}

func eachAPI(t *testing.T, test func(t *testing.T, api string)) {
	for _, api := range []string{Chat, Responses, Anthropic} {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), key[:6]) {
		t.Errorf("got error %v, want one with %q and without the key", err, words)
	}
}

func TestAConversationGoesThereAndBack(t *testing.T) {
	const exact = `{"n":9007199254740993,"p":10.10,"s":"<é>"}`
	eachAPI(t, func(t *testing.T, api string) {
		for _, plain := range []bool{false, true} {
			model := replies(scripted.Reply{Text: "on my way", Plain: plain, TokensIn: 7, TokensOut: 9, Calls: []scripted.Call{
				{ID: "a", Tool: "files/write", Arguments: `{"n":9007199254740993,"p":10.10}`},
				{ID: "x", Tool: "write"}, {ID: "x", Tool: "nope"},
			}})
			var seen []string
			a, err := Complete(t.Context(), serve(t, api, model), Request{
				System: "be brief",
				Tools:  []Tool{{Name: "files/write"}, {Name: "now"}},
				OnText: func(soFar string) { seen = append(seen, soFar) },
				Messages: []Message{
					{Role: "user", Text: "go"},
					{Role: "assistant", Calls: []Call{{"a", "files/write", exact}, {"b", "gone/tool", `{"half`}}},
					{Role: "tool", CallID: "a", Text: "done"},
					{Role: "tool", CallID: "b", Text: "bad", IsError: true},
				},
			})
			equal(t, err, nil)
			equal(t, a.State != nil, api == "responses") // whose items have ids that go back
			a.State = nil
			equal(t, a, Answer{Text: "on my way", TokensIn: 7, TokensOut: 9, Calls: []Call{
				{"call00003", "files/write", `{"n":9007199254740993,"p":10.10}`},
				{"x", "files/write", "{}"}, {"call00005", "nope", "{}"},
			}})
			if !plain {
				equal(t, seen, []string{"on ", "on my ", "on my way"})
			}
			got := model.Requests()[0]
			equal(t, []string{got.API, got.Key, got.System, got.Asked()}, []string{api, key, "be brief", "go"})
			equal(t, got.Tools, []string{"files__write", "now"})
			equal(t, got.Messages[1].Calls, []scripted.Call{
				{ID: "a", Tool: "files__write", Arguments: exact}, {ID: "b", Tool: "gone__tool", Arguments: "{}"},
			})
			equal(t, got.Last().IsError || got.Last().Text == "Error: bad", true)
		}
	})
}

func TestArgumentsThatWereCutOffMakeNoCall(t *testing.T) {
	calls := []scripted.Call{{Tool: "a", Arguments: "{}"}, {Tool: "b", Arguments: `{"amount":1`}}
	eachAPI(t, func(t *testing.T, api string) {
		for _, plain := range []bool{false, true} {
			a, err := complete(t.Context(),
				serve(t, api, replies(scripted.Reply{Calls: calls, Cut: true, Plain: plain})), hello, brisk)
			if err != nil || !a.Cut || a.Calls != nil || len(a.Notes) != 1 || !a.Estimated ||
				a.TokensIn == 0 || a.TokensOut == 0 {
				t.Errorf("got %+v, %v", a, err)
			}
		}
		model := replies(scripted.Reply{Calls: calls[:1], Break: true})
		a, err := complete(t.Context(), serve(t, api, model), hello, brisk)
		fails(t, err, "broke off")
		perAttempt := estimate(len(model.Requests()[0].Body))
		equal(t, a, Answer{TokensIn: maxAttempts * perAttempt, TokensOut: a.TokensOut, Estimated: true})
		equal(t, a.TokensOut > 0, true)
		equal(t, model.Count(), maxAttempts)
	})
}

func TestRetries(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		model := replies(scripted.Reply{Status: 429, RetryAfter: "0.05", Text: key},
			scripted.Reply{Text: "lost", Break: true}, scripted.Reply{Text: "hi"})
		req, began := hello, time.Now()
		var waits []time.Duration
		req.OnRetry = func(why string, wait time.Duration) {
			waits = append(waits, wait)
			equal(t, strings.Contains(why, key), false)
		}
		a, err := complete(t.Context(), serve(t, api, model), req, brisk)
		if err != nil || a.Text != "hi" || len(waits) != 2 || waits[0] != 50*time.Millisecond ||
			time.Since(began) < waits[0] {
			t.Errorf("got %+v, %v after waits of %v", a, err, waits)
		}
	})
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	retryAfter := func(text string) time.Duration { return web.RetryAfter(http.Header{"Retry-After": {text}}, now) }
	equal(t, retryAfter("Thu, 01 Jan 2026 00:00:07 GMT"), 7*time.Second)
	equal(t, retryAfter("-1")+retryAfter("NaN")+retryAfter("soon"), 0)
}

func TestRefusalsAreBoundedAndInWords(t *testing.T) {
	for _, c := range []struct {
		reply scripted.Reply
		words string
		tries int
	}{
		{scripted.Reply{Status: 401, Text: "bad key " + key}, "did not accept the key", 1},
		{scripted.Reply{Status: 400, Text: strings.Repeat("x", maxErrorWords-8) + key}, "turned the request down", 1},
		{scripted.Reply{Status: 404, Text: "model m not found"}, "model m not found", 1},
		{scripted.Reply{Status: 429, RetryAfter: "3600"}, "left for 1h", 1},
		{scripted.Reply{Status: 529}, "is busy", maxAttempts},
		{scripted.Reply{Status: 400, Text: "prompt is too long"}, "more than the model can read", 1},
		{scripted.Reply{Text: strings.Repeat("x", maxAnswer+1)}, "too long", 1},
	} {
		model := replies(c.reply)
		_, err := complete(t.Context(), serve(t, "openai", model), hello, brisk)
		fails(t, err, c.words)
		equal(t, model.Count(), c.tries)
	}

	elsewhere := replies(scripted.Reply{})
	redirect := http.RedirectHandler(serve(t, "", elsewhere).URL+"/v1/chat/completions", http.StatusTemporaryRedirect)
	_, err := complete(t.Context(), serve(t, "openai", redirect), hello, brisk)
	fails(t, err, "redirects")
	equal(t, elsewhere.Count(), 0)
}

func TestARequestIsMendedAsTheServerAsks(t *testing.T) {
	model := replies(
		scripted.Reply{Status: 400, Text: "Use 'max_completion_tokens' instead."},
		scripted.Reply{Status: 422, Text: "stream_options: extra inputs are not permitted"},
		scripted.Reply{Status: 400, Text: "Invalid schema for function 's__b': no"},
		scripted.Reply{Status: 400, Text: "tools.0.custom.input_schema: JSON schema is invalid"},
		scripted.Reply{Text: "hi"})
	req := hello
	req.MaxTokens, req.Tools = 5, []Tool{{Name: "s/a"}, {Name: "s/b"}, {Name: "s/c"}}
	a, err := complete(t.Context(), serve(t, "openai", model), req, brisk)
	last := model.Requests()[model.Count()-1]
	equal(t, last.Tools, []string{"s__c"})
	body := string(last.Body)
	if err != nil || len(a.Notes) != 2 || !strings.Contains(body, `"max_completion_tokens":5`) ||
		strings.Contains(body, "stream_options") {
		t.Errorf("got %+v, %v for %s", a, err, body)
	}
}

func TestASmallContextKeepsTheSystemAndTheAsk(t *testing.T) {
	var history []Message
	for i := range 20 {
		id := fmt.Sprint("c", i)
		history = append(history, Message{Role: "user", Text: fmt.Sprint("ask ", i)},
			Message{Role: "assistant", Calls: []Call{{id, "read", "{}"}}},
			Message{Role: "tool", CallID: id, Text: strings.Repeat("é", 100_000)})
	}
	before := slices.Clone(history)
	eachAPI(t, func(t *testing.T, api string) {
		model := scripted.NewModel(func(r scripted.Request) scripted.Reply {
			if len(r.Body) > 4000 {
				return scripted.Reply{Status: 400, Text: "This model's maximum context length is 1000 tokens"}
			}
			return scripted.Reply{
				Text: fmt.Sprintln(r.System, r.Asked(), len(r.Results()), strings.HasSuffix(r.Last().Text, trimmedMark)),
			}
		})
		a, err := complete(t.Context(), serve(t, api, model), Request{System: "law", Messages: history}, brisk)
		if err != nil || a.Text != "law ask 19 1 true\n" || len(a.Notes) != 1 || !reflect.DeepEqual(history, before) {
			t.Errorf("got %+v, %v", a, err)
		}
	})
}

func TestSilenceAndCancellationEndACall(t *testing.T) {
	never := make(chan struct{})
	eachAPI(t, func(t *testing.T, api string) {
		hasty := brisk
		hasty.silence = 20 * time.Millisecond
		_, err := complete(t.Context(), serve(t, api, replies(scripted.Reply{Block: never})), hello, hasty)
		fails(t, err, "went silent")
		_, err = complete(t.Context(), serve(t, api, replies(scripted.Reply{Text: "so", Pause: never})), hello, hasty)
		fails(t, err, "went silent")

		for _, reply := range []scripted.Reply{{Text: "so", Pause: never}, {Status: 503, RetryAfter: "59"}} {
			ctx, cancel := context.WithCancel(t.Context())
			req := hello
			req.OnText, req.OnRetry = func(string) { cancel() }, func(string, time.Duration) { cancel() }
			_, err = Complete(ctx, serve(t, api, replies(reply)), req)
			equal(t, errors.Is(err, context.Canceled), true)
		}
	})
}

func TestURLsAsPeoplePasteThem(t *testing.T) {
	for text, want := range map[string]string{
		"http://h:1":                         "http://h:1/v1/chat/completions",
		"\thttp://h:1/v1/\n":                 "http://h:1/v1/chat/completions",
		"localhost:11434":                    "http://localhost:11434/v1/chat/completions",
		"h.example/openai":                   "https://h.example/openai/chat/completions",
		"api.openai.com":                     "https://api.openai.com/v1/responses",
		"api.openai.com/v1/chat/completions": "https://api.openai.com/v1/chat/completions",
		"api.anthropic.com/":                 "https://api.anthropic.com/v1/messages",
		"openrouter.ai":                      "https://openrouter.ai/api/v1/chat/completions",

		"generativelanguage.googleapis.com": "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",

		"h.example/openai/deployments/d": "https://h.example/openai/deployments/d/chat/completions?api-version=2024-10-21",

		"a.openai.azure.com":                       "https://a.openai.azure.com/openai/v1/responses",
		"https://h.example/v1beta/openai/":         "https://h.example/v1beta/openai/chat/completions",
		"https://h.example/d/chat/completions?v=2": "https://h.example/d/chat/completions?v=2",
	} {
		s, err := Endpoint{URL: text, Model: "m"}.server()
		equal(t, err, nil)
		equal(t, s.url(), want)
	}
	fails(t, Endpoint{URL: "ftp://" + key, Model: "m"}.Check(), "should look like")
	fails(t, Endpoint{URL: "h", Model: "m", API: "gemini"}.Check(), "openai, responses or anthropic")
	fails(t, Endpoint{URL: "h"}.Check(), "no name")
}

// BenchmarkWaiting reports the memory of 1,000 calls in mid-answer, the server's side included.
func BenchmarkWaiting(b *testing.B) {
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapInuse+m.StackInuse) / (1 << 20)
	}
	for b.Loop() {
		release, idle := make(chan struct{}), inUse()
		e, req := serve(b, "openai", replies(scripted.Reply{Text: "so", Pause: release})), hello
		var begun, ended sync.WaitGroup
		req.OnText = func(string) { begun.Done() }
		for range 1000 {
			begun.Add(1)
			ended.Go(func() {
				if _, err := Complete(b.Context(), e, req); err != nil {
					b.Error(err)
					begun.Done()
				}
			})
		}
		begun.Wait()
		b.ReportMetric(inUse()-idle, "MiB")
		close(release)
		ended.Wait()
	}
}
