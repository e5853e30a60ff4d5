package trace

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/raftstore"
)

// What OpenTelemetry's conventions have no name for.
const (
	cellKey     = attribute.Key("cellward.cell")
	askKey      = attribute.Key("cellward.ask.id")
	statusKey   = attribute.Key("cellward.status")
	leaderKey   = attribute.Key("cellward.leader")
	costKey     = attribute.Key("cellward.cost.usd")
	mindKey     = attribute.Key("cellward.mind")
	holdKey     = attribute.Key("cellward.hold.id")
	classKey    = attribute.Key("cellward.hold.class")
	policiesKey = attribute.Key("cellward.hold.policies")
)

func (t *Tracer) spansOf(tx *raftstore.Tx, item *Due) ([]span, error) {
	a, err := ask.Get(tx, item.Ask)
	if err != nil || a.Trace == nil { // the stand-in for a pruned ask has none
		return nil, err
	}
	if item.Hold != "" {
		h, err := hold.Find(tx, item.Hold)
		if err != nil {
			return nil, err
		}
		return []span{holdSpan(a, h)}, nil
	}

	whole, err := t.askSpan(tx, a)
	if err != nil {
		return nil, err
	}
	leader := a.Trace.Leader
	ledBy := func(node string, at int64) {
		if node != "" && node != leader {
			leader = node
			whole.events = append(whole.events, sdktrace.Event{
				Name: "leader changed", Time: time.Unix(0, at), Attributes: []attribute.KeyValue{leaderKey.String(node)},
			})
		}
	}
	parts := parkedSpans(tx, a)
	for h := range run.Hops(tx, a) {
		ledBy(h.Leader, cmp.Or(h.Began, h.At))
		parts = append(parts, t.hopSpan(a, h))
	}
	ledBy(item.Leader, a.EndedAt)
	return append(parts, whole), nil
}

func (t *Tracer) askSpan(tx *raftstore.Tx, a *ask.Ask) (span, error) {
	s := span{kind: trace.SpanKindServer, own: a.Trace.Own, parent: a.Trace.Parent, began: a.AskedAt, ended: a.EndedAt}
	s.set(askKey.String(a.Id), statusKey.String(a.Status), leaderKey.String(a.Trace.Leader))
	switch {
	case a.Away():
		s.kind = trace.SpanKindClient
	case a.Parent != "" && a.Origin == nil:
		s.kind = trace.SpanKindInternal
	}
	if a.IsCall() || body.IsToolset(a.Body) {
		s.name = "tools/call " + a.Target()
		s.set(semconv.McpMethodNameToolsCall)
	} else {
		s.name = "invoke_agent " + a.Target()
		s.set(semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName(a.Target()))
		s.set(semconv.GenAIProviderNameKey.String("cellward"))
	}
	s.spent(a.TokensIn, a.TokensOut, a.Nanos)
	if a.Status == ask.Failed || a.Status == ask.Refused {
		s.failure = a.Status
	}
	if !t.Content {
		return s, nil
	}
	text, err := a.Text(tx)
	if err != nil {
		return s, err
	}
	s.set(semconv.GenAIConversationID(a.Session)) // a caller may have chosen it
	s.set(semconv.GenAIInputMessagesKey.String(messages("user", text.Text)))
	s.set(semconv.GenAIOutputMessagesKey.String(messages("assistant", a.Reply)))
	return s, nil
}

func part(a *ask.Ask, id, name string, began, ended int64) span {
	return span{
		name: name, kind: trace.SpanKindInternal, own: a.Trace.Part(id), parent: a.Trace.Own, began: began, ended: ended,
	}
}

func holdSpan(a *ask.Ask, h *hold.Hold) span {
	s := part(a, "hold "+h.Id, "hold "+h.Act, h.OpenedAt, h.DecidedAt)
	s.set(holdKey.String(h.Id), statusKey.String(h.Status), classKey.String(h.Class), policiesKey.StringSlice(h.Policies))
	return s
}

func parkedSpans(tx *raftstore.Tx, a *ask.Ask) (spans []span) {
	before := a.AskedAt
	for step := range a.Steps(tx) {
		if step.GetAfter() == ask.Parked {
			spans = append(spans, part(a, "parked "+strconv.Itoa(len(spans)), "parked", before, step.At))
		}
		before = step.At
	}
	return spans
}

func (t *Tracer) hopSpan(a *ask.Ask, h *run.Hop) span {
	s := part(a, run.HopName(h.N), h.Kind, cmp.Or(h.Began, h.At), h.At)
	s.set(leaderKey.String(h.Leader))
	switch h.Kind {
	case run.HopAnswer:
		t.describeAnswer(&s, h)
	case run.HopResult:
		t.describeResult(&s, h)
	}
	return s
}

func (t *Tracer) describeAnswer(s *span, h *run.Hop) {
	s.name, s.kind = "chat "+h.Model, trace.SpanKindClient
	provider := semconv.GenAIProviderNameOpenAI // which the conventions use for any server of that API
	if h.Api == llm.Anthropic {
		provider = semconv.GenAIProviderNameAnthropic
	}
	s.set(semconv.GenAIOperationNameChat, provider, semconv.GenAIRequestModel(h.Model), mindKey.String(h.Mind))
	s.spent(h.TokensIn, h.TokensOut, h.Nanos)
	if t.Content {
		s.set(semconv.GenAIOutputMessagesKey.String(messages("assistant", h.Text)))
	}
}

func (t *Tracer) describeResult(s *span, h *run.Hop) {
	call := h.Calls[0]
	tool := clip(call.Tool)
	if h.IsError && h.Began == 0 && !h.Forbidden && !t.Content {
		tool = "unknown" // a model may have made the name up, from any words
	}
	s.name = "execute_tool " + tool
	s.set(semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(tool))
	if h.Began != 0 && strings.Contains(tool, "/") && !strings.Contains(tool, "@") { // a peer's has an ask of its own
		s.name, s.kind = "tools/call "+tool, trace.SpanKindClient
		s.set(semconv.McpMethodNameToolsCall)
	}
	switch {
	case h.Unknown:
		s.failure = "outcome_unknown"
	case h.Forbidden:
		s.failure = "forbidden"
	case h.Cancelled:
		s.failure = "cancelled"
	case h.IsError:
		s.failure = "tool_error"
	}
	if t.Content {
		s.set(semconv.GenAIToolCallID(clip(call.Id)))
		s.set(semconv.GenAIToolCallArgumentsKey.String(clip(call.Arguments)))
		s.set(semconv.GenAIToolCallResultKey.String(clip(h.Text)))
	}
}

func (s *span) spent(tokensIn, tokensOut, nanos uint64) {
	if tokensIn+tokensOut > 0 {
		s.set(semconv.GenAIUsageInputTokensKey.Int64(int64(tokensIn)))
		s.set(semconv.GenAIUsageOutputTokensKey.Int64(int64(tokensOut)))
		s.set(costKey.Float64(float64(nanos) / 1e9))
	}
}

// messages returns one message, in the JSON of the conventions.
func messages(role, text string) string {
	message := map[string]any{"role": role, "parts": []map[string]string{{"type": "text", "content": clip(text)}}}
	if role == "assistant" {
		message["finish_reason"] = "stop"
	}
	encoded, _ := json.Marshal([]any{message}) // strings always marshal
	return string(encoded)
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), contentBytes)], "") }
