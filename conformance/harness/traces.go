package harness

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
)

// A Receiver takes spans by OTLP over HTTP.
type Receiver struct {
	URL string
	// Down makes it refuse them, and Refused counts how often it has.
	Down    atomic.Bool
	Refused atomic.Int64

	t     testing.TB
	mu    sync.Mutex
	spans map[string]Span // by id, since one may be sent twice
}

// A Span is one that was received, with the service that sent it.
type Span struct {
	*tracepb.Span
	Service string
}

// NewReceiver starts one.
func NewReceiver(t testing.TB) *Receiver {
	r := &Receiver{t: t, spans: make(map[string]Span)}
	r.URL = Serve(t, r)
	return r
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var export collector.ExportTraceServiceRequest
	body, err := io.ReadAll(req.Body)
	if err != nil || proto.Unmarshal(body, &export) != nil || r.Down.Load() {
		r.Refused.Add(1)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, from := range export.ResourceSpans {
		service := ""
		for _, a := range from.Resource.Attributes {
			if a.Key == "service.name" {
				service = a.Value.GetStringValue()
			}
		}
		for _, scope := range from.ScopeSpans {
			for _, s := range scope.Spans {
				r.spans[string(s.SpanId)] = Span{s, service}
			}
		}
	}
}

// Trace has the nodes of a cell that has yet to start send their spans here.
func (r *Receiver) Trace(c *Cell, content bool) {
	for _, n := range c.Nodes {
		n.Config.Traces.Exporter = Must(otlptracehttp.New(r.t.Context(), otlptracehttp.WithEndpointURL(r.URL)))
		n.Config.Traces.Content = content
	}
}

// Spans returns those of a trace, or of all if that is "", in the order in which they began.
func (r *Receiver) Spans(trace string) (all []Span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.spans {
		if trace == "" || hex.EncodeToString(s.TraceId) == trace {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.StartTimeUnixNano, b.StartTimeUnixNano), cmp.Compare(b.Name, a.Name))
	})
	return all
}

// Await returns a trace's spans, once there are so many.
func (r *Receiver) Await(trace string, count int) []Span {
	r.t.Helper()
	Eventually(r.t, fmt.Sprint(count, " spans have come"), func() bool { return len(r.Spans(trace)) >= count })
	return r.Spans(trace)
}

// Tree draws the spans beneath one, which is given by its id in hex.
func Tree(spans []Span, parent, indent string) (drawn string) {
	for _, s := range spans {
		if hex.EncodeToString(s.ParentSpanId) == parent {
			drawn += indent + s.Service + ": " + s.Name + "\n" + Tree(spans, hex.EncodeToString(s.SpanId), indent+"  ")
		}
	}
	return drawn
}

// Traceparent returns the span's.
func (s Span) Traceparent() string { return fmt.Sprintf("00-%x-%x-01", s.TraceId, s.SpanId) }

// Text returns all that the span has, on one line.
func (s Span) Text() string { return strings.Join(strings.Fields(prototext.Format(s.Span)), " ") }
