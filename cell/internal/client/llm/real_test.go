//go:build outside

package llm

import (
	"os"
	"strings"
	"testing"
)

func TestRealModel(t *testing.T) {
	url := os.Getenv("CELLWARD_MODEL_URL")
	if url == "" {
		t.Skip("conformance/real-model.sh starts a model and runs this")
	}
	for _, api := range []string{Chat, Anthropic, Responses} {
		ask := func(req Request) (Answer, error) {
			req.MaxTokens = max(req.MaxTokens, 3)
			a, err := Complete(t.Context(), Endpoint{API: api, URL: url, Model: "smollm2"}, req)
			t.Logf("%s: %+v, %v", api, a, err)
			return a, err
		}
		question := Message{Role: "user", Text: "What is the capital of France?"}

		pieces := 0
		a, err := ask(Request{
			System: "Answer briefly.", Messages: []Message{question}, MaxTokens: 40, OnText: func(string) { pieces++ },
		})
		if err != nil || !strings.Contains(a.Text, "Paris") || pieces < 2 || a.Estimated {
			t.Errorf("%s: want Paris, streamed and counted; it came in %d pieces", api, pieces)
		}
		if a, err := ask(Request{Messages: []Message{question}}); err != nil || !a.Cut {
			t.Errorf("%s: three tokens should cut the answer", api)
		}
		if _, err := ask(Request{
			Tools: []Tool{
				{Name: "atlas/find", Schema: []byte(`{"oneOf":[{"properties":{"names":{"type":"array"}}}]}`)}, {Name: "now"},
			},
			Messages: []Message{
				question,
				{Role: "assistant", Calls: []Call{{"a", "atlas/find", `{"names":["France"]}`}}},
				{Role: "tool", CallID: "a", Text: "Paris"},
			},
		}); err != nil {
			t.Errorf("%s: the server should take tools, calls and results", api)
		}
		long := Message{Role: "user", Text: strings.Repeat("one two three ", 3000)}
		if a, err := ask(Request{
			Messages: []Message{long, {Role: "assistant", Text: "Yes."}, question},
		}); err != nil || len(a.Notes) != 1 {
			t.Errorf("%s: an old turn that overflows should be trimmed", api)
		}
		if _, err := ask(Request{Messages: []Message{long}}); err == nil ||
			!strings.Contains(err.Error(), "more than the model can read") {
			t.Errorf("%s: an ask that overflows should fail in words", api)
		}
	}
}
