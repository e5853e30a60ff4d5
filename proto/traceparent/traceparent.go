// Package traceparent reads and writes the W3C text that names a span, which passes through doors, asks and the seam.
package traceparent

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Key is its name as a header, and in MCP's _meta.
const Key = "traceparent"

// Parse returns a span that is not valid if the text is malformed, which the standard says to ignore.
func Parse(text string) trace.SpanContext {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{Key: text})
	return trace.SpanContextFromContext(ctx)
}

// Format returns "" for a span that is not valid.
func Format(span trace.SpanContext) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpanContext(context.Background(), span), carrier)
	return carrier[Key]
}

// Clean returns the text in its one spelling, or "" if it is malformed.
func Clean(text string) string {
	if text == "" {
		return ""
	}
	return Format(Parse(text))
}
