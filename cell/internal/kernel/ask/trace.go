package ask

import (
	"crypto/sha256"

	"go.opentelemetry.io/otel/trace"

	"github.com/cellward/cellward/proto/traceparent"
)

// A Tracer gives asks their places in traces.
type Tracer interface {
	// Begin takes the traceparent of what led to a new ask, or "". It returns nil if this node traces nothing.
	Begin(parent string) *Trace
}

// Part returns the traceparent of a named part of the ask's work, or "" if the ask is not traced. Every
// leader gives a part the same one, so a server can be told of it before its span is made.
func (t *Trace) Part(name string) string {
	if t == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(t.Own + name))
	return traceparent.Format(traceparent.Parse(t.Own).WithSpanID(trace.SpanID(sum[:8])))
}
