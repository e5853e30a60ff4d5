// Package ask keeps what people want of a cell. It alone changes an ask's
// status; the bodies and the peers that do the work are its Targets.
package ask

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The kinds of ask.
const (
	Thought   = "thought"
	Objective = "objective"
	Intention = "intention"
)

// The statuses of an ask.
const (
	Waiting = "waiting"
	Working = "working"
	Held    = "held"
	Routed  = "routed"
	Parked  = "parked"

	Replied   = "replied"
	Refused   = "refused"
	Cancelled = "cancelled"
	Failed    = "failed"
)

// The edges on which a body is addressed.
const (
	Chat  = "chat"  // a person's words
	Work  = "work"  // a duty on a clock, an objective or one of its steps
	Event = "event" // a marker that it is interested in
)

// The parts of the kernel that can be addressed like a body.
const (
	Kernel     = "kernel"
	Planner    = "planner"
	Toolkeeper = "toolkeeper"
)

// IsOffice reports whether a name is that of a part of the kernel.
func IsOffice(name string) bool { return name == Kernel || name == Planner || name == Toolkeeper }

var (
	kinds   = []string{Thought, Objective, Intention}
	living  = []string{Waiting, Working, Held, Routed, Parked}
	endings = []string{Replied, Refused, Cancelled, Failed}
)

// Asks are kept in the order of their filing, so that writes fall at the end of
// the table however large it grows. Ids are random, and only indexed.
var (
	asks     = raftstore.NewSeries("ask", (*Ask).key)
	byID     = asks.Index("ask.id", func(a *Ask) raftstore.Key { return raftstore.Text(a.Id) })
	byStatus = asks.Index("ask.status", func(a *Ask) raftstore.Key { return raftstore.Text(a.Status).Num(a.Seq) })
	byFloor  = asks.Index("ask.floor", func(a *Ask) raftstore.Key { return a.levelKey(1) })
	byRoom   = asks.Index("ask.room", func(a *Ask) raftstore.Key { return a.levelKey(2) })
	// The first ask of a session is found by its id.
	bySession = asks.Index("ask.session", func(a *Ask) raftstore.Key {
		if a.Session == a.Id {
			return ""
		}
		return raftstore.Text(a.Session).Num(a.Seq)
	})
	byOpener = asks.Index("ask.opener", func(a *Ask) raftstore.Key {
		if !a.OpensSession {
			return ""
		}
		return raftstore.Text(a.AskedBy).Num(a.Seq)
	})
	texts  = raftstore.NewSeries("ask.text", func(t *Text) raftstore.Key { return raftstore.Num(t.Seq) })
	counts = raftstore.NewCounter("ask#")
)

const (
	filedCount   raftstore.Key = "filed"
	liveCount    raftstore.Key = "live"
	latestPruned raftstore.Key = "pruned"
)

// Get returns the ask at a place, or a stand-in if that has been pruned.
func Get(tx *raftstore.Tx, seq uint64) (*Ask, error) {
	a, err := asks.Get(tx, raftstore.Num(seq))
	if errors.Is(err, raftstore.ErrNotFound) && seq != 0 && seq <= counts.Get(tx, latestPruned) {
		return standIn(seq), nil
	}
	if err != nil {
		return nil, fmt.Errorf("read ask %d: %w", seq, err)
	}
	return a, nil
}

// Topic is that of the ask at a place.
func Topic(seq uint64) raftstore.Topic { return asks.Row(raftstore.Num(seq)) }

// Find returns the ask with an id, or raftstore.ErrNotFound.
func Find(tx *raftstore.Tx, id string) (*Ask, error) { return byID.Get(tx, raftstore.Text(id)) }

// Earlier yields the asks that came before one in its session, newest first.
func (a *Ask) Earlier(tx *raftstore.Tx) iter.Seq[*Ask] {
	if a.Session == a.Id {
		return func(func(*Ask) bool) {}
	}
	session := raftstore.Text(a.Session)
	return scanSession(a.Session)(tx, raftstore.Range{Prefix: session, After: session.Num(a.Seq), Reverse: true})
}

// InSession yields the asks of a session, newest first.
func InSession(tx *raftstore.Tx, session string) iter.Seq[*Ask] {
	return scanSession(session)(tx, raftstore.Range{Prefix: raftstore.Text(session), Reverse: true})
}

// scanSession returns a scan of bySession, in reverse, that ends with the ask that the index leaves out.
func scanSession(session string) func(*raftstore.Tx, raftstore.Range) iter.Seq[*Ask] {
	return func(tx *raftstore.Tx, r raftstore.Range) iter.Seq[*Ask] {
		return func(yield func(*Ask) bool) {
			for a := range bySession.Scan(tx, r) {
				if !yield(a) {
					return
				}
			}
			if first, err := Find(tx, session); err == nil && first.Session == session {
				yield(first)
			}
		}
	}
}

// Count returns how many asks have been filed, and how many have not ended.
func Count(tx *raftstore.Tx) (filed, live uint64) {
	return counts.Get(tx, filedCount), counts.Get(tx, liveCount)
}

// CountWithin returns how many asks have been filed at a level and those within it.
func CountWithin(tx *raftstore.Tx, level token.Scope) uint64 {
	if level.Parent() == "" {
		return counts.Get(tx, filedCount)
	}
	return counts.Get(tx, raftstore.Text(string(level)))
}

// IsEnding reports whether status is one in which an ask has ended.
func IsEnding(status string) bool { return slices.Contains(endings, status) }

func (a *Ask) key() raftstore.Key { return raftstore.Num(a.Seq) }

// levelKey files the ask under the level so many steps below the universe on its path, if there is one.
func (a *Ask) levelKey(steps int) raftstore.Key {
	level, has := a.Level(), strings.Count(a.Scope, "/")
	if has < steps {
		return ""
	}
	if has > steps {
		level = level.Parent()
	}
	return raftstore.Text(string(level)).Num(a.Seq)
}

// Ref names the ask in a fact.
func (a *Ask) Ref() string { return "asks/" + a.Id }

// Level returns the ask's scope.
func (a *Ask) Level() token.Scope { return token.Scope(a.Scope) }

// Away reports whether the ask is for a peer to answer.
func (a *Ask) Away() bool { return a.Home != "" && a.Office == "" }

// Ended reports whether the ask has reached its last status.
func (a *Ask) Ended() bool { return IsEnding(a.Status) }

// Served reports whether a body, here or in a peer, has replied to the ask.
func (a *Ask) Served() bool { return a.Status == Replied && a.Office == "" }

// Took returns how long an ask that has ended lived, leaving out its time held or parked.
func (a *Ask) Took() time.Duration { return time.Duration(a.EndedAt - a.AskedAt - a.Aside) }

// put stores the ask, and keeps count of its time held or parked.
func (a *Ask) put(tx *raftstore.Tx) {
	if a.Pruned() {
		return
	}
	switch aside := a.Status == Held || a.Status == Parked; {
	case aside && a.AsideSince == 0:
		a.AsideSince = tx.Now().UnixNano()
	case !aside && a.AsideSince != 0:
		a.Aside, a.AsideSince = a.Aside+tx.Now().UnixNano()-a.AsideSince, 0
	}
	a.putRow(tx)
}

// Target names the body that the ask is for, as "echo" or "librarian@two".
func (a *Ask) Target() string {
	if a.Home == "" {
		return a.Body
	}
	return a.Body + "@" + a.Home
}

// Text returns what was asked.
func (a *Ask) Text(tx *raftstore.Tx) (*Text, error) {
	if a.Pruned() {
		return &Text{Seq: a.Seq, Text: Forgotten}, nil
	}
	text, err := texts.Get(tx, a.key())
	if err != nil {
		return nil, fmt.Errorf("read the text of ask %s: %w", a.Id, err)
	}
	return text, nil
}

// Words returns the text without its address.
func (t *Text) Words() string { return Words(t.Text, int(t.WordsAt)) }

// ReplyPurpose is the purpose of a body's signature over a ReplyStatement.
const ReplyPurpose = "reply/v1"

// ReplyStatement returns what a body signs when it replies to the ask that its
// own cell knows by id.
func ReplyStatement(id, reply string) ([]byte, error) {
	return canon.Marshal(map[string]any{"ask": id, "reply_sha256": record.Hash(reply)})
}

// Fit returns as much of a reply as can be kept, and says so if that is not all.
func Fit(reply string) string {
	const notice = "\n[cut here: a reply keeps at most 256 KiB]"
	if len(reply) <= TextBytes {
		return reply
	}
	return strings.ToValidUTF8(reply[:TextBytes-len(notice)], "") + notice
}

func (a *Ask) fact(kind string, chain []string, subject record.Subject) record.Fact {
	return record.Fact{Kind: kind, Scope: a.Scope, Chain: chain, Marker: a.Marker, Ref: a.Ref(), Subject: subject}
}

// Show returns the ask as the doors give it.
func (a *Ask) Show(tx *raftstore.Tx) (*cellwardv1.Ask, error) {
	text, err := a.Text(tx)
	if err != nil {
		return nil, err
	}
	shown := &cellwardv1.Ask{
		Id: a.Id, Text: text.Text, Kind: a.Kind, Status: a.Status, Target: a.Target(), Reply: a.Reply,
		AskedBy: a.AskedBy, ServedBy: a.ServedBy, Marker: a.Marker, Parent: a.Parent,
		AskedAt: rpc.Time(a.AskedAt), RepliedAt: rpc.Time(a.EndedAt), Scope: a.Scope, Session: a.Session,
		ServedAs: a.ServedAs, ReplySignature: a.ReplySignature,
		HoldId: a.HoldId, Through: a.Through, Edge: a.Edge, Erased: a.TextErased || a.ReplyErased,
		Thumb: a.Thumb, Grade: a.Grade, Initiators: a.Principal().Initiators,
	}
	if a.TokensIn+a.TokensOut > 0 {
		shown.Spend = &cellwardv1.Spend{TokensIn: a.TokensIn, TokensOut: a.TokensOut, Usd: float64(a.Nanos) / 1e9}
	}
	if s := a.SpentBeneath; s != nil && a.Away() {
		shown.PeerSpend = &cellwardv1.Spend{TokensIn: s.TokensIn, TokensOut: s.TokensOut, Usd: float64(s.Nanos) / 1e9}
	}
	if a.ServedBy != "" && a.ServedAs == "" {
		shown.ServedAs = a.Id
	}
	shown.Acts = a.ShowActs(tx)
	for step := range a.Steps(tx) {
		shown.Journey = append(shown.Journey, &cellwardv1.Step{At: rpc.Time(step.At), Words: step.Words, After: step.After})
	}
	return shown, nil
}
