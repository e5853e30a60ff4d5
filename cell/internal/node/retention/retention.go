// Package retention prunes what a cell has kept for as long as its level says.
//
// Rows are in the order of time, but levels keep them for different times. So each series is walked once for each
// length of time that any level has, that far behind the present. No walk looks at a row twice.
package retention

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const (
	// batchRows is how many rows one transaction looks at.
	batchRows = 256
	// A round comes roundsPerPeriod times in the shortest retention, within these bounds.
	roundsPerPeriod = 10
	soonestRound    = time.Second
	latestRound     = time.Hour
	// lookAgain is the longest before a row that is still needed is looked at again.
	lookAgain = time.Hour
)

var (
	cursors = raftstore.NewTable("retention.cursor", func(c *Cursor) raftstore.Key { return raftstore.Text(c.Walk) })
	laters  = raftstore.NewTable("retention.later", (*Later).key)
)

func (l *Later) key() raftstore.Key {
	return raftstore.Num(uint64(l.At)).Text(l.Series) + raftstore.Key(l.Key)
}

// Module returns what retention adds to a cell.
func Module(env *kernel.Env) kernel.Module {
	p := pruner{env}
	return kernel.Module{
		Name: "retention", Needs: []string{"level", "peer"},
		Series:      []prune.Series{p.facts()},
		LeaderLoops: kernel.Loops{"prune": p.loop},
	}
}

type pruner struct{ *kernel.Env }

// facts are needed for as long as the ask or the hold that they are about.
func (p pruner) facts() prune.Series {
	return prune.Of("facts", record.Entries, func(tx *raftstore.Tx) func(*record.Entry) prune.Row {
		return func(e *record.Entry) prune.Row {
			return prune.Row{
				Key: raftstore.Num(e.Seq), Scope: e.Scope, Began: e.At,
				Settled:    func() int64 { return p.settled(tx, e) },
				EraseWords: func() { e.EraseWords(tx) },
				Delete:     func() { e.Prune(tx) },
			}
		}
	})
}

func (p pruner) settled(tx *raftstore.Tx, e *record.Entry) int64 {
	switch kind, id, _ := strings.Cut(e.Ref, "/"); kind {
	case "asks":
		return p.Asks.SettledWith(tx, id, e.At)
	case "holds":
		if h, err := hold.Find(tx, id); err == nil { // any fault but a missing row is kept by the transaction
			return p.Holds.Settled(tx, h)
		}
	}
	return e.At
}

// rules are the retentions in force.
type rules struct {
	edition uint64
	own     map[token.Scope]level.Retention // of the levels that set any
	periods []time.Duration                 // shortest first
}

func (p pruner) readRules() (r rules, err error) {
	r.own = make(map[token.Scope]level.Retention)
	periods := make(map[time.Duration]bool)
	err = p.Store.Peek(func(tx *raftstore.Tx) error {
		r.edition = level.RetentionEdition(tx)
		for l := range level.Within(tx, p.Cell().Scope) {
			if l.KeepWords != 0 || l.KeepFacts != 0 {
				inForce := l.Retention().InForce(tx)
				r.own[l.Path()] = inForce
				periods[seconds(inForce.Words)], periods[seconds(inForce.Facts)] = true, true
			}
		}
		return nil
	})
	delete(periods, 0)
	r.periods = slices.Sorted(maps.Keys(periods))
	return r, err
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }

func (r rules) at(scope token.Scope) (words, facts time.Duration) {
	for ; scope != ""; scope = scope.Parent() {
		if own, ok := r.own[scope]; ok {
			return seconds(own.Words), seconds(own.Facts)
		}
	}
	return 0, 0
}

// loop prunes in rounds. It runs on the leader.
func (p pruner) loop(ctx context.Context) error {
	return wait.Loop(ctx, p.Store, func() (wait.Next, error) {
		rules, err := p.readRules()
		if err != nil || len(rules.periods) == 0 {
			return wait.OnChange, err
		}
		r := &round{pruner: p, rules: rules}
		more, err := r.run(ctx)
		if more {
			return wait.Now, err
		}
		return wait.Within(min(max(rules.periods[0]/roundsPerPeriod, soonestRound), latestRound)), err
	}, level.RetentionChanges)
}

// A round takes a batch of each walk.
type round struct {
	pruner
	rules rules
	done  map[string]int // in the present transaction, by what was done to which series
}

// run reports whether any walk has more that is due.
func (r *round) run(ctx context.Context) (more bool, err error) {
	batches := []func(*raftstore.Tx) bool{r.takeLaters}
	for _, s := range r.Series {
		for _, period := range r.rules.periods {
			batches = append(batches, func(tx *raftstore.Tx) bool { return r.walk(tx, s, period) })
		}
	}
	batches = append(batches, func(tx *raftstore.Tx) bool { return record.PruneHashes(tx, peer.Witnesses(tx)) })
	for _, batch := range batches {
		err := r.Store.Update(ctx, func(tx *raftstore.Tx) error {
			if level.RetentionEdition(tx) != r.rules.edition {
				return nil
			}
			r.done = make(map[string]int)
			more = batch(tx) || more
			return r.record(tx)
		})
		if err != nil {
			return false, err
		}
	}
	return more, nil
}

func (r *round) record(tx *raftstore.Tx) error {
	if len(r.done) == 0 {
		return nil
	}
	subject := record.Subject{}
	for what, n := range r.done {
		subject[what] = n
	}
	return record.AppendOwn(tx, r.Cell(), "record.pruned", "record", subject)
}

// walk takes the next batch of the rows that began more than a period ago, and whose level has that period.
func (r *round) walk(tx *raftstore.Tx, s prune.Series, period time.Duration) (more bool) {
	name := fmt.Sprint(s.Name, " ", period)
	c, _ := cursors.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	if c.GetEdition() != r.rules.edition {
		c = &Cursor{Walk: name, Edition: r.rules.edition}
	}
	seen := 0
	for row := range s.After(tx, raftstore.Key(c.Key)) {
		more = seen == batchRows || tx.Full()
		if more || row.Began > tx.Now().Add(-period).UnixNano() {
			break
		}
		seen++
		c.Key = []byte(row.Key)
		if words, facts := r.rules.at(token.Scope(row.Scope)); period == words || period == facts {
			r.take(tx, s, row)
		}
	}
	if seen > 0 {
		cursors.Put(tx, c)
	}
	return more
}

// take does to a row whatever is due, and has it looked at again if it is still needed or ended late.
func (r *round) take(tx *raftstore.Tx, s prune.Series, row prune.Row) {
	words, facts := r.rules.at(token.Scope(row.Scope))
	if words == 0 || row.Settled == nil {
		return
	}
	now, settled := tx.Now().UnixNano(), row.Settled()
	later := &Later{Series: s.Name, Key: []byte(row.Key)}
	switch age := time.Duration(now - settled); {
	case settled == 0:
		later.At = now + int64(min(words, lookAgain))
	case facts != 0 && age >= facts:
		row.Delete()
		r.done[s.Name]++
	case age < words:
		later.At = settled + int64(words)
	default:
		row.EraseWords()
		if s.Name != "facts" { // most have no words, and each such note would be one more
			r.done["words_of_"+s.Name]++
		}
		if facts != 0 && time.Duration(now-row.Began) >= facts { // its walk has passed it
			later.At = settled + int64(facts)
		}
	}
	if later.At != 0 {
		laters.Put(tx, later)
	}
}

func (r *round) takeLaters(tx *raftstore.Tx) (more bool) {
	seen := 0
	for l := range laters.Scan(tx, raftstore.Range{}) {
		more = seen == batchRows || tx.Full()
		if more || l.At > tx.Now().UnixNano() {
			break
		}
		seen++
		laters.Delete(tx, l.key())
		s := r.Series[slices.IndexFunc(r.Series, func(s prune.Series) bool { return s.Name == l.Series })]
		for row := range s.At(tx, raftstore.Key(l.Key)) {
			r.take(tx, s, row)
		}
	}
	return more
}
