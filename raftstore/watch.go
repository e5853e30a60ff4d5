package raftstore

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

// A Topic names a table, a queue or one row, to be watched.
type Topic string

// A Watch tells of changes that this node has applied. Open it before the read
// that it guards, and no change is missed. It may also fire when nothing that
// it names has changed.
type Watch struct {
	// C receives a value after one or more changes.
	C <-chan struct{}

	c      chan struct{}
	topics []Topic
	set    *watchSet
}

// Watch starts watching topics. The caller must close the Watch.
func (s *Store) Watch(topics ...Topic) *Watch {
	c := make(chan struct{}, 1)
	w := &Watch{C: c, c: c, topics: topics, set: &s.watches}
	s.watches.mu.Lock()
	defer s.watches.mu.Unlock()
	for _, topic := range topics {
		s.watches.byTopic[topic] = append(s.watches.byTopic[topic], w)
	}
	return w
}

// Wait returns nil after a change, or the cause of ctx's end.
func (w *Watch) Wait(ctx context.Context) error {
	select {
	case <-w.c:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close stops the watch.
func (w *Watch) Close() {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	for _, topic := range w.topics {
		rest := slices.DeleteFunc(w.set.byTopic[topic], func(other *Watch) bool { return other == w })
		if len(rest) == 0 {
			delete(w.set.byTopic, topic)
		} else {
			w.set.byTopic[topic] = rest
		}
	}
}

type watchSet struct {
	mu      sync.Mutex
	byTopic map[Topic][]*Watch
}

// notify fires the watches on the rows and tables that were written.
func (ws *watchSet) notify(writes []write) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.byTopic) == 0 {
		return
	}
	var table []byte
	for _, w := range writes {
		fire(ws.byTopic[Topic(w.key)])
		if table == nil || !bytes.HasPrefix(w.key, table) {
			table = w.key[:bytes.IndexByte(w.key, '/')+1]
			fire(ws.byTopic[Topic(table)])
		}
	}
}

func (ws *watchSet) notifyAll() {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, watches := range ws.byTopic {
		fire(watches)
	}
}

func fire(watches []*Watch) {
	for _, w := range watches {
		notify(w.c)
	}
}

// notify signals c, a channel with room for one value, unless it is signalled already.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
