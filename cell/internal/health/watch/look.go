package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

// faults returns what a reading gives a watch to be red for, by subject: nothing
// unless the comparison holds, and then each thing that the metric counts. So a
// second server that fails is news, though the first has left the watch red.
func (w *Watch) faults(r reading) map[string]string {
	switch {
	case !w.holds(r):
		return nil
	case len(r.suspects) == 0 || w.Comparison == below || w.Comparison == atMost:
		return map[string]string{"": r.words}
	}
	faults := make(map[string]string)
	for subject, wrong := range r.suspects {
		faults[subject] = subject + " " + wrong
	}
	return faults
}

// graces has, by watch and subject, since when each fault has been seen without a
// break. It is in the leader's memory, so a new leader counts afresh.
type graces struct {
	mu    sync.Mutex
	since map[string]map[string]time.Time
}

// change returns the subjects that a watch has become red for, and the reds that have cleared.
func (g *graces) change(w *Watch, faults map[string]string, now time.Time) (begun []string, cleared []*Red) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range w.Reds {
		if _, still := faults[r.Subject]; !still {
			cleared = append(cleared, r)
		}
	}
	seen := make(map[string]time.Time)
	for _, subject := range slices.Sorted(maps.Keys(faults)) {
		seen[subject] = cmp.Or(g.since[w.Name][subject], now)
		if w.Red(subject) == nil && now.Sub(seen[subject]) >= time.Duration(w.Grace) &&
			len(w.Reds)-len(cleared)+len(begun) < maxReds {
			begun = append(begun, subject)
		}
	}
	delete(g.since, w.Name)
	if len(seen) > 0 && w.Grace > 0 {
		if g.since == nil {
			g.since = make(map[string]map[string]time.Time)
		}
		g.since[w.Name] = seen
	}
	return begun, cleared
}

func (g *graces) forget(keep func(watch string) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.since, func(name string, _ map[string]time.Time) bool { return !keep(name) })
}

// loopLook reads the watches when what they watch changes, and every second. It
// writes only if one has changed. It runs on the leader.
func (s *Service) loopLook(ctx context.Context) error {
	defer s.graces.forget(func(string) bool { return false })
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		return wait.Next{At: time.Now().Add(readEvery), Settle: settle}, s.readChanged(ctx)
	}, Changes, shelf.Changes, mind.Changes, peer.Changes, play.Stepped)
}

func (s *Service) readChanged(ctx context.Context) error {
	var changed []string
	err := s.Store.Peek(func(tx *raftstore.Tx) error {
		g := newGauge(tx, s.stats.Last())
		for _, w := range All(tx) {
			if _, begun, cleared := s.look(g, w); len(begun)+len(cleared) > 0 {
				changed = append(changed, w.Name)
			}
		}
		return nil
	})
	for _, name := range changed { // one that cannot be written does not hide the others
		failure := s.Store.Update(ctx, func(tx *raftstore.Tx) error {
			_, err := s.Read(tx, name)
			return err
		})
		err = cmp.Or(err, failure)
	}
	return err
}

func (s *Service) look(g gauge, w *Watch) (r reading, begun []string, cleared []*Red) {
	r = g.read(w.Metric)
	if !r.early {
		begun, cleared = s.graces.change(w, w.faults(r), g.tx.Now())
	}
	return r, begun, cleared
}

// Read reads a watch now, records any change, and returns it. It returns nil if there is no such watch.
func (s *Service) Read(tx *raftstore.Tx, name string) (*Watch, error) {
	w := Find(tx, name)
	if w == nil {
		return nil, nil
	}
	r, begun, cleared := s.look(newGauge(tx, s.stats.Last()), w)
	if len(begun)+len(cleared) == 0 {
		return w, nil
	}
	for _, subject := range begun {
		if err := s.turnRed(tx, w, r, subject); err != nil {
			return nil, err
		}
	}
	for _, was := range cleared {
		w.Reds = slices.DeleteFunc(w.Reds, func(other *Red) bool { return other == was })
		w.Recoveries = append(w.Recoveries, &Recovery{Marker: was.Marker, At: tx.Now().UnixNano()})
		w.Recoveries = w.Recoveries[max(len(w.Recoveries)-maxReds, 0):]
		kind := "watch." + w.colour(r)
		if len(w.Reds) > 0 {
			kind = "watch.eased"
		}
		cause := record.OwnCause(s.Cell())
		cause.Marker = was.Marker
		if err := cause.Append(tx, kind, w.Ref(), record.Subject{"subject": was.Subject, "reading": r.words}); err != nil {
			return nil, err
		}
	}
	watches.Put(tx, w)
	return w, nil
}

// turnRed sets the marker of a new red: beneath the watch's owner or, while that rests, as an origin.
func (s *Service) turnRed(tx *raftstore.Tx, w *Watch, r reading, subject string) (err error) {
	cause, words := record.OwnCause(s.Cell()), w.faults(r)[subject]
	cause.Scope = cmp.Or(r.scope, cause.Scope)
	cause.Marker, err = intent.Mark(tx, cause, intent.Own(tx, w.Owner()).GetMarker(),
		record.WatchRed, "watch "+w.Name+" is red: "+words)
	if err != nil {
		return err
	}
	w.Reds = append(w.Reds, &Red{Subject: subject, Words: words, Marker: cause.Marker, Since: tx.Now().UnixNano()})
	return cause.Append(tx, "watch.red", w.Ref(), record.Subject{"subject": subject, "reading": r.words, "rule": w.rule()})
}

// RecoveredAt returns when the red with a marker cleared, or 0 if it has not lately. The watch may be nil.
func (w *Watch) RecoveredAt(marker string) int64 {
	for _, r := range w.GetRecoveries() {
		if r.Marker == marker {
			return r.At
		}
	}
	return 0
}

// Parts returns the kind and the name of a subject.
func Parts(subject string) (kind, name string) {
	kind, name, _ = strings.Cut(subject, " ")
	return kind, name
}
