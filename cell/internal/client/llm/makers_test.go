package llm

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/scripted"
)

const emailSchema = `{"properties":{"to":{"type":"string","pattern":"^(?!\\.)[a-z.]+@.+$"}}}`

var mail = Request{
	System: "be brief", Tools: []Tool{{Name: "post/mail", Schema: []byte(emailSchema)}},
	Messages: []Message{{Role: "user", Text: "hi"}, {Role: "assistant", Text: "Hello."}, {Role: "user", Text: "mail ada"}},
}

// mailer calls its tool once, and then says how much it was asked and shown.
func mailer(r scripted.Request) scripted.Reply {
	if !slices.ContainsFunc(r.Messages, func(m scripted.Message) bool { return m.Role == "tool" }) {
		return scripted.Reply{Calls: []scripted.Call{{Tool: "post/mail", Arguments: "{}"}}, TokensIn: 10, TokensOut: 3}
	}
	asked := slices.ContainsFunc(r.Messages, func(m scripted.Message) bool { return m.Text == "mail ada" })
	return scripted.Reply{Text: fmt.Sprintf("asked: %t, images: %d", asked, r.Last().Images), TokensIn: 10, TokensOut: 3}
}

func serveMaker(t *testing.T, maker *scripted.Maker) (Endpoint, *scripted.Model) {
	model := maker.NewModel(mailer)
	e := serve(t, maker.API, model)
	e.URL, e.Model = e.URL+maker.Base, "scripted"
	return e, model
}

// afterACall has the model make its call, and returns the request that carries a result of it.
func afterACall(t *testing.T, e Endpoint, result Message) Request {
	t.Helper()
	a, err := complete(t.Context(), e, mail, brisk)
	if err != nil || len(a.Calls) != 1 || a.Text != "" {
		t.Fatalf("got %+v, %v", a, err)
	}
	result.Role, result.CallID = "tool", a.Calls[0].ID
	req := mail
	req.Messages = append(slices.Clone(mail.Messages), Message{Role: "assistant", Calls: a.Calls, State: a.State}, result)
	return req
}

func answers(t *testing.T, e Endpoint, req Request, text, note string) {
	t.Helper()
	a, err := complete(t.Context(), e, req, brisk)
	if notes := strings.Join(a.Notes, "\n"); err != nil || a.Text != text ||
		!strings.Contains(notes, note) || note == "" && notes != "" {
		t.Errorf("got %q with the notes %q, %v; want %q and %q", a.Text, a.Notes, err, text, note)
	}
}

func eachMaker(t *testing.T, test func(*testing.T, *scripted.Maker, Endpoint, *scripted.Model)) {
	for _, maker := range scripted.Makers {
		t.Run(maker.Name, func(t *testing.T) {
			e, model := serveMaker(t, maker)
			test(t, maker, e, model)
		})
	}
}

func last(model *scripted.Model) scripted.Request { return model.Requests()[model.Count()-1] }

func TestEachMakerGetsItsOwnStateBack(t *testing.T) {
	seals := []*scripted.Maker{
		scripted.OpenAI, scripted.Anthropic, scripted.Gemini, scripted.DeepSeek, scripted.OpenRouter,
	}
	eachMaker(t, func(t *testing.T, maker *scripted.Maker, e Endpoint, model *scripted.Model) {
		answers(t, e, afterACall(t, e, Message{Text: "sent"}), "asked: true, images: 0", "")
		got := last(model)
		equal(t, got.Sealed(got.Messages[3]), slices.Contains(seals, maker))
		equal(t, got.Key, key)
	})
}

func TestATurnOfAnotherMindIsTakenWithoutItsState(t *testing.T) {
	other, _ := serveMaker(t, scripted.DeepSeek)
	other.Model = "another"
	req := afterACall(t, other, Message{Text: "sent"})
	eachMaker(t, func(t *testing.T, _ *scripted.Maker, e Endpoint, model *scripted.Model) {
		answers(t, e, req, "asked: true, images: 0", "")
		equal(t, last(model).Sealed(last(model).Messages[3]), false)
	})
}

func TestEachMakerIsShownTheImagesThatItTakes(t *testing.T) {
	eachMaker(t, func(t *testing.T, maker *scripted.Maker, e Endpoint, _ *scripted.Model) {
		req := afterACall(t, e, Message{Text: "[image]", Images: []Image{{"image/png", make([]byte, 100_000)}}})
		if maker == scripted.VLLM || maker == scripted.LlamaCPP {
			answers(t, e, req, "asked: true, images: 0", "does not take images")
		} else {
			answers(t, e, req, "asked: true, images: 1", "")
		}
	})
}

func TestASmallContextNeverLosesTheQuestion(t *testing.T) {
	long := Message{Text: strings.Repeat("many words ", scripted.ContextBytes/4)}
	for maker, note := range map[*scripted.Maker]string{
		scripted.Ollama: "OLLAMA_CONTEXT_LENGTH=32768", scripted.VLLM: "trimmed", scripted.LlamaCPP: "trimmed",
	} {
		e, model := serveMaker(t, maker)
		req := afterACall(t, e, long)
		answers(t, e, req, "asked: true, images: 0", note)

		e.ContextTokens = 4096
		before := model.Count()
		answers(t, e, req, "asked: true, images: 0", "trimmed")
		equal(t, model.Count(), before+1)
	}

	e, _ := serveMaker(t, scripted.Ollama)
	_, err := complete(t.Context(), e, Request{Messages: []Message{{Role: "user", Text: long.Text}}}, brisk)
	fails(t, err, "OLLAMA_CONTEXT_LENGTH=")
}

func TestAChangedPromptNeverFailsAnAskOnClaude(t *testing.T) {
	e, model := serveMaker(t, scripted.Anthropic)
	req := afterACall(t, e, Message{Text: "sent"})
	req.System = "a note has been added"
	answers(t, e, req, "asked: true, images: 0", "")
	for _, want := range []string{`"drop_block"`, `"max_tokens":32000`, `"cache_control":{"type":"ephemeral"}`} {
		if body := string(last(model).Body); !strings.Contains(body, want) {
			t.Errorf("%s is not in %s", want, body)
		}
	}

	// A gateway that drops the header leaves only one way.
	gateway := serve(t, Anthropic, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del(betaHeader)
		model.ServeHTTP(w, r)
	}))
	gateway.Model = e.Model
	answers(t, gateway, req, "asked: true, images: 0", "went on without")
}

func TestChatCompletionsGiveWayToResponsesWhereToolsNeedThat(t *testing.T) {
	e, model := serveMaker(t, scripted.OpenAI)
	e.API = Chat
	answers(t, e, afterACall(t, e, Message{Text: "sent"}), "asked: true, images: 0", "api: responses")
	equal(t, last(model).Sealed(last(model).Messages[3]), true)
}

func TestThinkingAndTheCacheAreCounted(t *testing.T) {
	counts := func(e Endpoint) string {
		a, err := complete(t.Context(), e, mail, brisk)
		return fmt.Sprint(a.TokensIn, a.TokensOut, a.CacheRead, a.CacheWritten, a.Estimated, err)
	}
	gemini, _ := serveMaker(t, scripted.Gemini)
	deepSeek, _ := serveMaker(t, scripted.DeepSeek)
	equal(t, counts(gemini), "10 96 0 0 false <nil>")
	equal(t, counts(deepSeek), "10 3 5 0 false <nil>")
	for api, body := range map[string]string{
		Anthropic: `{"type":"message","content":[],"usage":{"input_tokens":1,"output_tokens":2,` +
			`"cache_read_input_tokens":30,"cache_creation_input_tokens":400}}`,
		Responses: `{"status":"completed","usage":{"input_tokens":431,"output_tokens":2,` +
			`"input_tokens_details":{"cached_tokens":30,"cache_write_tokens":400}}}`,
	} {
		e, _ := canned(t, api, 200, body)
		equal(t, counts(e), "431 2 30 400 false <nil>")
	}
}

func canned(t *testing.T, api string, status int, body string) (e Endpoint, tries *int) {
	tries = new(int)
	return serve(t, api, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		*tries++
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})), tries
}

func TestErrorsAreReadByTheirCodes(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, words string
		tries       int
		away        bool
	}{
		{400, `{"error":{"message":"Shorten it.","code":"context_length_exceeded"}}`, "can read at once", 2, false},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":` +
			`"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`, "can read at once", 2, false},
		{200, `{"error":{"code":402,"message":"Add funds."}}`, "no credit or quota left: Add funds.", 1, true},
		{429, `{"error":{"message":"See your plan.","code":"insufficient_quota"}}`, "no credit or quota left", 1, true},
		{429, `[{"error":{"code":429,"message":"Slow down. Please retry in 3m2.5s."}}]`, "left for 3m3s", 1, true},
		{429, `[{"error":{"message":"Slow down.","details":[{"retryDelay":"90s"}]}}]`, "Slow down.; it asks", 1, true},
		{400, `[{"error":{"message":"No.","details":[{"reason":"API_KEY_INVALID"}]}}]`, "did not accept the key", 1, true},
		{403, `{"error":{"message":"Flagged.","metadata":{"flagged_input":"x"}}}`, "for its content (HTTP 403): Flagged.", 1,
			false},
		{403, `{"error":{"message":"Not in your region."}}`, "does not allow this (HTTP 403): Not in your region.", 1, true},
		{200, `{"choices":[{"message":{"refusal":"I will not."}}]}`, "refused to answer: I will not.", 1, false},
	} {
		e, tries := canned(t, Chat, c.status, c.body)
		_, err := complete(t.Context(), e, mail, brisk)
		fails(t, err, c.words)
		equal(t, fmt.Sprint(c.body, *tries, Away(err)), fmt.Sprint(c.body, c.tries, c.away))
	}
	equal(t, readFailure([]byte(`{"error":{"message":"Please try again in 20ms."}}`)).retryAfter, 20*time.Millisecond)
}

func TestOnlyAKnownEndingMakesAnAnswer(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		for ending, words := range map[string]string{
			"refusal": "refused to answer", "content_filter": "its maker's filter stopped it",
			"insufficient_system_resource": "broke off: it ended with insufficient_system_resource (tried 4 times)",
		} {
			a, err := complete(t.Context(), serve(t, api, replies(scripted.Reply{Text: "Half a", Ending: ending})), hello, brisk)
			fails(t, err, words)
			equal(t, a.Text, "")
		}
	})
}

func TestHeadersFieldsAndTheURLAreAsGiven(t *testing.T) {
	model := replies(scripted.Reply{Status: 400, Text: "workspace wrk-12345 is full"})
	e := serve(t, Chat, http.StripPrefix("/proxy", model))
	e.URL += "/proxy" // which lacks its /v1
	e.Headers = map[string]string{"anthropic-workspace-id": "wrk-12345\n"}
	e.ExtraBody = []byte(`{"seed":9007199254740993,"stream_options":{"more":true},"stream":null}`)
	_, err := complete(t.Context(), e, hello, brisk)
	fails(t, err, "workspace [redacted] is full")
	equal(t, last(model).Header.Get("Anthropic-Workspace-Id"), "wrk-12345")
	_, rest, _ := strings.Cut(string(last(model).Body), `"model":"m",`)
	equal(t, rest, `"seed":9007199254740993,"stream_options":{"include_usage":true,"more":true}}`)
}

func TestASchemaThatNobodyIsBlamedForIsMadePlain(t *testing.T) {
	model := scripted.NewModel(func(r scripted.Request) scripted.Reply {
		if strings.Contains(string(r.Body), "uniqueItems") {
			return scripted.Reply{Status: 400, Text: "Invalid JSON schema: that keyword is not supported"}
		}
		return scripted.Reply{Text: fmt.Sprint(r.Tools)}
	})
	req := hello
	req.Tools = []Tool{{Name: "a", Schema: []byte(`{"properties":{"n":{"type":"array","uniqueItems":true}}}`)}}
	answers(t, serve(t, Chat, model), req, "[a]", "")
}

func TestThinkingInTheTextIsDroppedHoweverItIsSplit(t *testing.T) {
	for text, want := range map[string]string{
		"<think>1. pay twice</think>\n\nPaid.":     "Paid.",
		"\n<think>\na < b\n</think>Paid. <b>":      "\nPaid. <b>",
		"1. pay twice\n</think>\n\nPaid.":          "Paid.",
		"<think>cut off":                           "",
		"Some use `</think>`, or <think>x</think>": "Some use `</think>`, or <think>x</think>",
		"a <thin": "a <thin",
	} {
		for size := 1; size <= len(text); size++ {
			var s speech
			for piece := range slices.Chunk([]byte(text), size) {
				s.add(string(piece))
			}
			equal(t, s.whole(), want)
		}
	}
}
