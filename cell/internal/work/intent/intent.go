// Package intent keeps standing intentions, and files an ask for each when its
// clock or a marker wakes it.
package intent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/alarm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/cadence"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The kinds of intention.
const (
	Human  = "human"
	Role   = "role"
	Kernel = "kernel"
)

// The statuses of an intention.
const (
	Standing = "standing"
	Rested   = "rested"
	Done     = "done" // it had one slot, and that run has ended
)

// gateYes makes each run wait for a person.
const gateYes = "yes"

const (
	wordsBytes  = 16 << 10
	maxStanding = 100_000
	maxWoken    = 1000 // markers that wait for one intention; later ones are skipped
	restBatch   = 1000 // intentions that one ask rests
)

var (
	intentions = raftstore.NewTable("intention", (*Intention).key)
	byID       = intentions.Index("intention.id", func(in *Intention) raftstore.Key { return raftstore.Text(in.Id) })
	byStatus   = intentions.Index("intention.status", func(in *Intention) raftstore.Key {
		return raftstore.Text(in.Status).Num(in.Seq)
	})
	byOwner = intentions.Index("intention.owner", func(in *Intention) raftstore.Key {
		return raftstore.Text(in.DeclaredBy).Text(in.Status).Num(in.Seq)
	})
	byMarker = intentions.Index("intention.marker", func(in *Intention) raftstore.Key { return raftstore.Text(in.Marker) })
	// No two that stand have one gist.
	byGist = intentions.Index("intention.gist", func(in *Intention) raftstore.Key {
		if in.Status != Standing {
			return ""
		}
		return in.signature()
	})
	clock = alarm.New(intentions, "intention.wake", func(in *Intention) (int64, uint64) { return in.WakeAt, in.Seq })

	interests = raftstore.NewTable("interest", func(i *Interest) raftstore.Key {
		return raftstore.Text(i.Kind).Num(i.Intention)
	})
	// under "" all that were declared, and under a level those that stand within it
	counts = raftstore.NewCounter("intention#")
)

func (in *Intention) key() raftstore.Key { return raftstore.Num(in.Seq) }
func (in *Intention) ref() string        { return "intentions/" + in.Id }

// signature is the same for intentions that would do the same, however they were typed.
func (in *Intention) signature() raftstore.Key {
	words := ask.Words(in.Text, ask.Read(in.Text, func(string) bool { return in.Target != "" }).WordsAt)
	sum := sha256.Sum256([]byte(
		raftstore.Text(in.Scope).Text(in.Target).Text(in.Cadence).Text(strings.Join(in.Interests, " ")).Text(plain(words))))
	return raftstore.Key(sum[:])
}

// plain returns words without what does not change their sense.
func plain(words string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(ask.Tidy(words), ",", " "))), " ")
}

// Count returns how many intentions stand at a level or within it.
func Count(tx *raftstore.Tx, level token.Scope) uint64 {
	return counts.Get(tx, raftstore.Text(string(level)))
}

// WithMarker returns the intention that has a marker, or raftstore.ErrNotFound.
func WithMarker(tx *raftstore.Tx, marker string) (*Intention, error) {
	return byMarker.Get(tx, raftstore.Text(marker))
}

// find returns an intention at a level or within it, or a 404.
func find(tx *raftstore.Tx, within token.Scope, id string) (*Intention, error) {
	in, err := byID.Get(tx, raftstore.Text(id))
	if errors.Is(err, raftstore.ErrNotFound) || err == nil && !within.Contains(token.Scope(in.Scope)) {
		return nil, rpc.Missing("there is no intention %s in this cell", rpc.Quote(id))
	}
	return in, err
}

// owned yields someone's intentions that have a status, newest first.
func owned(tx *raftstore.Tx, by, status string) iter.Seq[*Intention] {
	return byOwner.Scan(tx, raftstore.Range{Prefix: raftstore.Text(by).Text(status), Reverse: true})
}

// checkFree returns a 409 if the intention cannot stand beside those that do.
func (in *Intention) checkFree(tx *raftstore.Tx) error {
	if same, err := byGist.Get(tx, in.signature()); err == nil {
		return rpc.Conflict("that intention of %s is at work already; stop it first (“%s”), or say what is different",
			same.DeclaredBy, same.StopWords())
	}
	universe, _, _ := strings.Cut(in.Scope, "/")
	if Count(tx, token.Scope(universe)) >= maxStanding {
		return rpc.Conflict("%d intentions stand in this cell, which is the most that can; rest some", maxStanding)
	}
	return nil
}

// stand starts an intention that is new or has rested. Its slots count from now.
func (in *Intention) stand(tx *raftstore.Tx, cause record.Cause) error {
	in.Status, in.StoodAt = Standing, tx.Now().UnixNano()
	if in.Kind == Human || in.Cadence != "" { // a role's interest has no words of anyone's
		in.Initiators = principal.Union(in.Initiators, cause.Initiators)
	}
	if err := in.firstSlot(); err != nil {
		return err
	}
	for _, kind := range in.Interests {
		if in.Kind != Kernel {
			interests.Put(tx, &Interest{Kind: kind, Intention: in.Seq})
		}
	}
	return in.turn(tx, cause, 1, "intention.stood", record.Subject{
		"kind": in.Kind, "serves": in.Serves, "words_sha256": record.Hash(in.Words), "target": in.Target,
		"cadence": in.Cadence, "interests": append([]string{}, in.Interests...), "gates": append([]string{}, in.Gates...),
	})
}

func (in *Intention) firstSlot() error {
	if in.Cadence == "" {
		return nil
	}
	every, err := cadence.Parse(in.Cadence)
	if err != nil {
		return fmt.Errorf("read the cadence of intention %s: %w", in.Id, err)
	}
	start := time.Unix(0, in.StoodAt)
	in.Slot = slotOf(every.Next(start, start))
	return nil
}

// slotOf returns a slot as it is stored, which is 0 if there is none.
func slotOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// next gives the intention's next slot in words, in its own zone, or "" if it has none.
func (in *Intention) next() string {
	if in.Slot == 0 {
		return ""
	}
	every, _ := cadence.Parse(in.Cadence) // it was read when the slot was set; without it, the zone is UTC
	return every.Spell(time.Unix(0, in.Slot))
}

// checkToCome returns a 409 if the intention is a timer whose time has passed.
func (in *Intention) checkToCome(now time.Time) error {
	if every, err := cadence.Parse(in.Cadence); err == nil && every.Next(now, now).IsZero() {
		return rpc.Conflict("intention %s was to fire %s, which has passed; set another timer", in.Id, in.Cadence)
	}
	return nil
}

func errDone(in *Intention) error {
	return rpc.Conflict("intention %s has fired and is done; its ask was %s", in.Id, in.LastAsk)
}

// spent reports whether a standing intention has used its last slot, and has no run that lives.
func (in *Intention) spent() bool {
	return in.Status == Standing && in.Cadence != "" && in.Slot == 0 && len(in.Interests) == 0 && in.Running == 0
}

// rest keeps an intention from waking. The caller stops its run.
func (in *Intention) rest(tx *raftstore.Tx, cause record.Cause) error {
	dropped := uint64(len(in.Woken))
	in.Status, in.Slot, in.Woken, in.Skipped = Rested, 0, nil, in.Skipped+dropped
	for _, kind := range in.Interests {
		interests.Delete(tx, raftstore.Text(kind).Num(in.Seq))
	}
	return in.turn(tx, cause, -1, "intention.rested", record.Subject{"skipped": dropped})
}

func (in *Intention) turn(
	tx *raftstore.Tx, cause record.Cause, standing int64, kind string, subject record.Subject,
) error {
	for level := token.Scope(in.Scope); level != ""; level = level.Parent() {
		counts.Add(tx, raftstore.Text(string(level)), standing)
	}
	in.save(tx)
	cause.Scope = in.Scope
	return cause.Append(tx, kind, in.ref(), subject)
}

// save stores the intention, with the time at which it next has a run to file.
// While one run lives it has none, so that a slow or held run piles up no others.
func (in *Intention) save(tx *raftstore.Tx) {
	switch now := tx.Now().UnixNano(); {
	case in.Status != Standing || in.Running != 0:
		in.WakeAt = 0
	case len(in.Woken) > 0:
		in.WakeAt = now
	case in.Slot != 0:
		in.WakeAt = max(in.Slot, now)
	default:
		in.WakeAt = 0
	}
	intentions.Put(tx, in)
}

// StopWords returns what to say to rest the intention.
func (in *Intention) StopWords() string { return "stop intention " + in.Id }

func (in *Intention) show() *cellwardv1.Intention {
	return &cellwardv1.Intention{
		Id: in.Id, Words: in.Words, Kind: in.Kind, Serves: in.Serves, Status: in.Status, Interests: in.Interests,
		Planner: in.Planner, Cadence: in.Cadence, Gates: in.Gates, Stop: in.StopWords(), Scope: in.Scope,
		DeclaredBy: in.DeclaredBy, Marker: in.Marker, DeclaredAt: rpc.Time(in.DeclaredAt),
		NextAt: rpc.Time(in.Slot), Next: in.next(),
		Runs: in.Runs, Skipped: in.Skipped, LastAsk: in.LastAsk, WakesOn: own(in.Id).wakesOn,
	}
}
