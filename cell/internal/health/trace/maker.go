package trace

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/cellward/cellward/proto/traceparent"
)

// A span is one that is over, and whose id was chosen when it began. Times are Unix nanoseconds.
type span struct {
	name         string
	kind         trace.SpanKind
	own, parent  string // traceparents
	began, ended int64
	failure      string // the kind of error that it ended in, if any
	attributes   []attribute.KeyValue
	events       []sdktrace.Event
}

func (s *span) set(attributes ...attribute.KeyValue) {
	s.attributes = append(s.attributes, attributes...)
}

// A maker has the SDK choose ids, sample and make spans, as its OTEL_ variables say.
type maker struct{ choosing, making trace.Tracer }

func newMaker(cell, node string) *maker {
	const scope = "github.com/cellward/cellward"
	// The provider lets the environment override none of these, so that is merged in here.
	described, _ := resource.Merge(resource.NewSchemaless(
		semconv.ServiceName("cellward-"+cell), semconv.ServiceInstanceID(node), cellKey.String(cell),
	), resource.Environment()) // neither has a schema to conflict
	return &maker{
		choosing: sdktrace.NewTracerProvider().Tracer(scope),
		making: sdktrace.NewTracerProvider(
			sdktrace.WithResource(described), sdktrace.WithSampler(sdktrace.AlwaysSample()), sdktrace.WithIDGenerator(chosen{}),
		).Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)),
	}
}

// reserve chooses the id of a span, and whether it is sampled. The parent need not be valid.
func (m *maker) reserve(parent trace.SpanContext) trace.SpanContext {
	_, s := m.choosing.Start(trace.ContextWithRemoteSpanContext(context.Background(), parent), "")
	return s.SpanContext()
}

func (m *maker) make(spans []span) (made []sdktrace.ReadOnlySpan) {
	for _, s := range spans {
		ctx := trace.ContextWithSpanContext(context.Background(), traceparent.Parse(s.parent).WithRemote(false))
		ctx = context.WithValue(ctx, chosen{}, traceparent.Parse(s.own))
		_, whole := m.making.Start(ctx, s.name,
			trace.WithSpanKind(s.kind), trace.WithTimestamp(time.Unix(0, s.began)), trace.WithAttributes(s.attributes...))
		for _, e := range s.events {
			whole.AddEvent(e.Name, trace.WithTimestamp(e.Time), trace.WithAttributes(e.Attributes...))
		}
		if s.failure != "" {
			whole.SetAttributes(semconv.ErrorTypeKey.String(s.failure))
			whole.SetStatus(codes.Error, s.failure)
		}
		whole.End(trace.WithTimestamp(time.Unix(0, s.ended)))
		made = append(made, whole.(sdktrace.ReadOnlySpan))
	}
	return made
}

// chosen gives a span the ids that its context has under that key.
type chosen struct{}

func (chosen) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	own := ctx.Value(chosen{}).(trace.SpanContext)
	return own.TraceID(), own.SpanID()
}

func (c chosen) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := c.NewIDs(ctx)
	return id
}
