package ask

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// draftPace is the least time between two looks at one draft.
const draftPace = 40 * time.Millisecond

// Drafts are the replies that bodies are writing. They live in the leader's
// memory alone: a draft promises nothing, and a new leader's begins afresh.
type Drafts struct {
	mu      sync.Mutex
	texts   map[uint64]string
	lapses  map[uint64]*time.Timer
	readers map[uint64][]*draftReader
}

// Set replaces the draft of the ask at a place. The empty text removes it.
func (d *Drafts) Set(seq uint64, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text == "" {
		delete(d.texts, seq)
		return
	}
	if d.texts == nil {
		d.texts = make(map[uint64]string)
	}
	d.texts[seq] = strings.ToValidUTF8(Fit(text), "")
	for _, r := range d.readers[seq] {
		r.tell()
	}
}

// SetFor is Set for a writer that may vanish: the draft goes unless it is set again in time.
func (d *Drafts) SetFor(seq uint64, text string, life time.Duration) {
	d.Set(seq, text)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lapses == nil {
		d.lapses = make(map[uint64]*time.Timer)
	}
	if lapse := d.lapses[seq]; lapse != nil {
		lapse.Reset(life)
		return
	}
	d.lapses[seq] = time.AfterFunc(life, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.texts, seq)
		delete(d.lapses, seq)
	})
}

func (d *Drafts) get(seq uint64) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.texts[seq]
}

// watch returns a channel that receives soon after the draft is set, until stop is called.
func (d *Drafts) watch(seq uint64) (changed chan struct{}, stop func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.readers == nil {
		d.readers = make(map[uint64][]*draftReader)
	}
	r := &draftReader{changed: make(chan struct{}, 1)}
	d.readers[seq] = append(d.readers[seq], r)
	return r.changed, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.readers[seq] = slices.DeleteFunc(d.readers[seq], func(other *draftReader) bool { return other == r })
		if len(d.readers[seq]) == 0 {
			delete(d.readers, seq)
		}
	}
}

// A draftReader is told of a burst of changes once, draftPace after the first.
type draftReader struct {
	changed chan struct{}
	due     atomic.Bool
}

func (r *draftReader) tell() {
	if r.due.Swap(true) {
		return
	}
	time.AfterFunc(draftPace, func() {
		r.due.Store(false)
		select {
		case r.changed <- struct{}{}:
		default:
		}
	})
}
