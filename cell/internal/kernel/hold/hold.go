// Package hold is the one mechanism by which an act waits for the
// people who must agree to it. A hold stores the kind of an act and its exact
// bytes; what the act is, and does, is for the package that defines it.
package hold

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/alarm"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The classes of an act, from the lowest.
const (
	Routine       = "routine"
	Consequential = "consequential"
	Grave         = "grave"
	// Forbidden is only ever a policy's verdict on a call, which is then neither made nor held.
	Forbidden = "forbidden"
)

var classes = []string{Routine, Consequential, Grave, Forbidden}

// Rank returns a number that rises with a class.
func Rank(class string) int { return slices.Index(classes, class) }

// The statuses of a hold.
const (
	Open      = "open"
	Confirmed = "confirmed"
	Cancelled = "cancelled"
	Expired   = "expired"
	Unknown   = "unknown"
	Resolved  = "resolved"
)

// The ways to resolve a hold whose outcome is unknown.
const (
	Ran    = "ran"
	NotRun = "not-run"
	Retry  = "retry"
)

var (
	holds    = raftstore.NewTable("hold", (*Hold).key).Packed(pack, unpack)
	byID     = holds.Index("hold.id", func(h *Hold) raftstore.Key { return raftstore.Text(h.Id) })
	byStatus = holds.Index("hold.status", (*Hold).statusKey)
	// Those that have a Yes and no outcome yet.
	unfinished = holds.Index("hold.attempt", func(h *Hold) raftstore.Key {
		if h.Attempt == Attempt_ATTEMPT_UNSPECIFIED {
			return ""
		}
		return h.key()
	})
	expiry = alarm.New(holds, "hold.expiry", func(h *Hold) (int64, uint64) {
		if h.Status != Open {
			return 0, 0
		}
		return h.ExpiresAt, h.Seq
	})
	counts = raftstore.NewCounter("hold#") // under "" all that were opened, and under a status those that have it
)

// Find returns the hold with an id, or raftstore.ErrNotFound.
func Find(tx *raftstore.Tx, id string) (*Hold, error) { return byID.Get(tx, raftstore.Text(id)) }

// Get returns the hold at a place.
func Get(tx *raftstore.Tx, seq uint64) (*Hold, error) { return holds.Get(tx, raftstore.Num(seq)) }

// Count returns how many holds have a status.
func Count(tx *raftstore.Tx, status string) uint64 { return counts.Get(tx, raftstore.Text(status)) }

// Waiting yields the holds that are open and come after a place, oldest first.
func Waiting(tx *raftstore.Tx, after uint64) iter.Seq[*Hold] {
	open := raftstore.Text(Open)
	return byStatus.Scan(tx, raftstore.Range{Prefix: open, After: open.Num(after)})
}

func (h *Hold) key() raftstore.Key { return raftstore.Num(h.Seq) }

func (h *Hold) statusKey() raftstore.Key { return raftstore.Text(h.Status).Num(h.Seq) }

// Ref names the hold in a fact.
func (h *Hold) Ref() string { return "holds/" + h.Id }

// Digest returns the hash of the bytes that a Yes is for.
func (h *Hold) Digest() string {
	if h.Erased() {
		return h.ErasedDigest
	}
	return record.Hash(h.Arguments)
}

// reasonOpens comes before a person's own words in why a hold was closed.
const reasonOpens = ", who said “"

// setStatus gives the hold a status, stores it and records that. by is the chain of
// who decided, which is the cell alone if nobody did.
func (m *Manager) setStatus(tx *raftstore.Tx, h *Hold, status, why string, by []string) error {
	if h.Status != "" {
		counts.Add(tx, raftstore.Text(h.Status), -1)
	}
	counts.Add(tx, raftstore.Text(status), 1)
	h.Status, h.Why, h.Attempt = status, why, Attempt_ATTEMPT_UNSPECIFIED
	kind := "opened"
	if status != Open {
		kind, h.DecidedAt, h.DecidedBy = status, tx.Now().UnixNano(), ""
		if len(by) > 1 {
			h.DecidedBy = by[1]
		}
	}
	h.AttachTexts(tx)
	why, reason, given := strings.Cut(why, reasonOpens)
	if given {
		h.ReasonCommitment = record.Attach(tx, strings.TrimSuffix(reason, "”"))
	}
	holds.Put(tx, h)
	for _, listen := range m.Listeners {
		listen(tx, h)
	}

	subject := record.Subject{}
	switch status {
	case Open, Confirmed: // each says in full what the Yes is for
		subject = record.Subject{"class": h.Class, "asked_by": h.AskedBy, "ask": h.AskId}
		subject = record.With(subject, "arguments", h.ArgumentsCommitment)
		subject = record.With(subject, "words", h.WordsCommitment)
		subject["initiators"] = append([]string{}, h.Initiators...)
		subject["policies"] = append([]string{}, h.Policies...)
		if status == Confirmed {
			subject["confirmed_by"], subject["code_by"] = h.Yeses, h.Coder
		}
	case Resolved:
		subject["outcome"] = h.Outcome
	default:
		subject["why"] = why
		if given {
			subject = record.With(subject, "reason", h.ReasonCommitment)
		}
	}
	return h.record(tx, kind, by, subject)
}

func (h *Hold) record(tx *raftstore.Tx, kind string, by []string, subject record.Subject) error {
	subject["act"], subject["digest"] = h.Act, h.Digest()
	return record.Cause{Scope: h.Scope, Chain: by, Marker: h.Marker}.Append(tx, "hold."+kind, h.Ref(), subject)
}

func (h *Hold) show(masters []string) *cellwardv1.Hold {
	shown := &cellwardv1.Hold{
		Id: h.Id, AskId: h.AskId, Class: h.Class, Act: h.Act, Arguments: string(h.Arguments),
		Words: h.Words, Digest: h.Digest(),
		Status: h.Status, ExpiresAt: rpc.Time(h.ExpiresAt), DecidedBy: h.DecidedBy, DecidedAt: rpc.Time(h.DecidedAt),
		Scope: h.Scope, AskedBy: h.AskedBy, Marker: h.Marker, OpenedAt: rpc.Time(h.OpenedAt),
		Why: h.Why, ConfirmedBy: h.Yeses, Outcome: h.Outcome, RetryId: h.RetryId, Initiators: h.Initiators,
		Policies: h.Policies, SafeToRetry: h.Idempotent, CallerLeftAt: rpc.Time(h.CallerLeftAt),
	}
	for _, person := range h.Yeses {
		yes := h.lastYes(person)
		shown.Yeses = append(shown.Yeses,
			&cellwardv1.Yes{Person: person, At: rpc.Time(yes.GetAt()), Passkey: yes.GetPasskey()})
	}
	if h.Status == Open {
		needs := h.needs(masters)
		shown.Why = "it waits for " + describe(needs)
		for _, n := range needs {
			shown.Needs = append(shown.Needs, &cellwardv1.Need{What: n.what, From: n.from, Count: uint32(n.count)})
		}
	}
	return shown
}

// lastYes returns a person's last Yes, or nil if that was not kept.
func (h *Hold) lastYes(person string) *Yes {
	for _, yes := range slices.Backward(h.YesTimes) {
		if yes.Person == person {
			return yes
		}
	}
	return nil
}

// NoteCallerLeft tells an open hold's approvers that a request has stopped waiting for it.
// A caller that keeps coming back is noted only now and then.
func (h *Hold) NoteCallerLeft(tx *raftstore.Tx) {
	const pace = 15 * time.Second
	if now := tx.Now().UnixNano(); h.Status == Open && now-h.CallerLeftAt >= int64(pace) {
		h.CallerLeftAt = now
		holds.Put(tx, h)
	}
}
