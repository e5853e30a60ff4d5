// Package trace sends OpenTelemetry spans for asks. A span is made from what the store has, once its ask or hold
// has ended, and is due until it has been sent. So a trace is whole, however many leaders had a hand in it.
package trace

import (
	"context"
	"errors"
	"slices"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/proto/traceparent"
	"github.com/cellward/cellward/raftstore"
)

const (
	batchSpans   = 100
	contentBytes = 8 << 10 // of one text, so that a batch fits in the 4 MiB that receivers take
	sendPace     = 250 * time.Millisecond
	sendTimeout  = 10 * time.Second
	retryPause   = 5 * time.Second
	// dueFor bounds what a receiver that is down leaves in the store.
	dueFor = 10 * time.Minute
)

var due = raftstore.NewQueue[*Due]("trace.due")

// A Config says where spans go. With no Exporter, nothing is traced.
type Config struct {
	Exporter sdktrace.SpanExporter
	// Content puts words, replies, arguments and results in them.
	Content bool
}

// A Tracer is a node's part in tracing.
type Tracer struct {
	*kernel.Env
	Config
	maker *maker
}

// New returns the tracer of a node of a cell.
func New(env *kernel.Env, cell string, cfg Config) *Tracer {
	t := &Tracer{Env: env, Config: cfg}
	if cfg.Exporter != nil {
		t.maker = newMaker(cell, env.Node)
	}
	return t
}

// Module returns what tracing adds to a cell.
func (t *Tracer) Module() kernel.Module {
	return kernel.Module{
		Name:          "trace",
		Parts:         kernel.Parts{Tracer: t},
		Listeners:     []ask.Listener{t.askEnded},
		HoldListeners: []hold.Listener{t.holdChanged},
		LeaderLoops:   kernel.Loops{"send": t.loopSend},
	}
}

// Begin implements ask.Tracer.
func (t *Tracer) Begin(parent string) *ask.Trace {
	if t.Exporter == nil {
		return nil
	}
	from := traceparent.Parse(parent)
	return &ask.Trace{Parent: traceparent.Format(from), Own: traceparent.Format(t.maker.reserve(from)), Leader: t.Node}
}

func sampled(a *ask.Ask) bool { return a.Trace != nil && traceparent.Parse(a.Trace.Own).IsSampled() }

func (t *Tracer) askEnded(tx *raftstore.Tx, a *ask.Ask) {
	if t.Exporter != nil && sampled(a) {
		due.Push(tx, "", &Due{Ask: a.Seq, At: tx.Now().UnixNano(), Leader: t.Node})
	}
}

func (t *Tracer) holdChanged(tx *raftstore.Tx, h *hold.Hold) {
	if t.Exporter == nil || h.Status == hold.Open || h.Status == hold.Unknown {
		return
	}
	if a, err := ask.Get(tx, h.Ask); err == nil && sampled(a) {
		due.Push(tx, "", &Due{Ask: h.Ask, Hold: h.Id, At: tx.Now().UnixNano(), Leader: t.Node})
	}
}

// loopSend sends what is due. It runs on the leader.
func (t *Tracer) loopSend(ctx context.Context) error {
	var done uint64
	var notBefore time.Time
	return wait.Loop(ctx, t.Store, func() (wait.Next, error) {
		if time.Now().Before(notBefore) {
			return wait.Next{At: notBefore}, nil
		}
		b, err := t.gather(done)
		if err != nil || len(b.items) == 0 {
			return wait.OnChange, err
		}
		if err := t.send(ctx, b.spans); err != nil {
			t.Log.Warn("spans could not be sent, and will be tried again", "error", err)
			notBefore = time.Now().Add(retryPause)
			return wait.Next{At: notBefore}, nil
		}
		done = b.items[len(b.items)-1]
		if !b.full {
			notBefore = time.Now().Add(sendPace)
		}
		return wait.Now, t.Store.Update(ctx, b.remove)
	}, due.All())
}

// A batch is some items of the queue, by number, and their spans.
type batch struct {
	items []uint64
	spans []sdktrace.ReadOnlySpan
	full  bool
}

func (t *Tracer) gather(after uint64) (b batch, err error) {
	const mostItems = 10 * batchSpans
	err = t.Store.Peek(func(tx *raftstore.Tx) error {
		for n, item := range due.Scan(tx, "", after) {
			b.items = append(b.items, n)
			if t.Exporter != nil && tx.Now().Sub(time.Unix(0, item.At)) < dueFor {
				spans, err := t.spansOf(tx, item)
				if err != nil && !errors.Is(err, raftstore.ErrNotFound) { // it may have been pruned
					return err
				}
				b.spans = append(b.spans, t.maker.make(spans)...)
			}
			b.full = len(b.spans) >= mostItems || len(b.items) == mostItems
			if b.full {
				break
			}
		}
		return nil
	})
	return b, err
}

func (b batch) remove(tx *raftstore.Tx) error {
	for _, n := range b.items {
		due.Remove(tx, "", n)
	}
	return nil
}

func (t *Tracer) send(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	for some := range slices.Chunk(spans, batchSpans) {
		if err := t.Exporter.ExportSpans(ctx, some); err != nil {
			return err
		}
	}
	return nil
}
