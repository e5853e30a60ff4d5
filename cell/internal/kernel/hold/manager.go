package hold

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/argvalue"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Verdict is what became of an authenticator's code.
type Verdict int

// The verdicts.
const (
	CodeRight Verdict = iota // and now spent
	CodeWrong
	CodeUnusable // no guess: it is spent, or the person cannot give one now
)

// People is what holds must know of them.
type People interface {
	// Masters lists those who govern, the owner among them.
	Masters(tx *raftstore.Tx) []string
	// IsMember reports whether a person is still of the cell.
	IsMember(tx *raftstore.Tx, person string) bool
	// Members lists the people whom the provider now has in a group.
	Members(tx *raftstore.Tx, group string) []string
	CheckCode(tx *raftstore.Tx, person, code string) (Verdict, error)
	// CheckPasskey returns a person's signature of a Yes to some holds, each given as its audit.HoldHash.
	// If the answer is none, it records that and returns nil.
	CheckPasskey(tx *raftstore.Tx, person string, holds []string, a *cellwardv1.PasskeyAnswer) (*audit.SignedYes, error)
}

// Rules gives the rule of a level.
type Rules interface {
	RuleAt(tx *raftstore.Tx, scope token.Scope) (Rule, error)
}

// A Config is all that a Manager is made of.
type Config struct {
	Store     *raftstore.Store
	Log       *slog.Logger
	People    People
	Rules     Rules
	Deeds     []Definition
	Listeners []Listener
}

// A Listener is told that a hold has opened or has a new status, in the transaction that stores that.
type Listener func(tx *raftstore.Tx, h *Hold)

// A Manager takes holds through their statuses. Each method writes in the caller's transaction.
type Manager struct {
	Config
	Asks *ask.Manager

	acts    map[string]Act
	inboxes inboxes
}

// NewManager returns the manager of holds, and makes that of asks with it, since each
// needs the other: a hold stops its ask, and stopping an ask withdraws its hold.
func NewManager(cfg Config, asks ask.Config) *Manager {
	m := &Manager{Config: cfg, acts: make(map[string]Act)}
	for _, d := range cfg.Deeds {
		act := d.define(m)
		m.acts[act.Kind] = act
	}
	asks.Phrases = append(m.phrases(), asks.Phrases...)
	asks.Withdraw = m.Withdraw
	m.Asks = ask.NewManager(asks)
	return m
}

// Show returns a hold as the doors give it.
func (m *Manager) Show(tx *raftstore.Tx, h *Hold) *cellwardv1.Hold {
	shown := m.current(tx, h).show(m.People.Masters(tx))
	shown.AskerGone = slices.Contains(h.Initiators, h.AskedBy) && !m.People.IsMember(tx, h.AskedBy)
	return shown
}

// Names reports whether a person is now among a hold's approvers.
func (m *Manager) Names(tx *raftstore.Tx, h *Hold, person string) bool {
	return m.current(tx, h).names(person)
}

// current returns a hold under the rules that its next Yes will find, and writes
// nothing. One that is closed, or that a Yes will find void, is as it was stored.
func (m *Manager) current(tx *raftstore.Tx, h *Hold) *Hold {
	if h.Status != Open {
		return h
	}
	now := proto.CloneOf(h)
	terms, err := m.acts[h.Kind].Weigh(tx, now)
	if err == nil {
		_, err = m.bind(tx, now, terms)
	}
	if err != nil {
		return h
	}
	return now
}

// Open holds an ask until the people whom an act concerns agree to these bytes.
func (m *Manager) Open(tx *raftstore.Tx, a *ask.Ask, kind string, arguments []byte, terms Terms) (*Hold, error) {
	cell, from := m.Asks.Identity.Cell(), a.Principal()
	h := &Hold{
		Id: rpc.NewID(), Ask: a.Seq, AskId: a.Id, Kind: kind, Act: cmp.Or(terms.Act, kind), Binding: terms.Binding,
		Arguments: arguments, Words: terms.Words, Class: terms.Class, Scope: string(cmp.Or(terms.Scope, cell.Scope)),
		AskedBy: from.Name, InPerson: from.InPerson(), Initiators: from.Initiators,
		Epoch: cell.Epoch, OpenedAt: tx.Now().UnixNano(), CallId: terms.CallID, Idempotent: terms.Idempotent,
	}
	if slices.Contains(from.Initiators, from.Name) && m.People.IsMember(tx, from.Name) {
		h.Asker = from.Name
	}
	if a.Epoch != cell.Epoch {
		h.Words += " Take care: the cell was restored since this was asked, so it may have been done already."
	}
	h.Sketch = uint32(argvalue.SketchOf(arguments))
	h.Shares = sharesOf(terms, token.Scope(h.Scope))
	life, err := m.bind(tx, h, terms)
	if err != nil {
		return nil, err
	}
	h.Seq, h.ExpiresAt = counts.Add(tx, "", 1), tx.Now().Add(life).UnixNano()
	h.Marker = record.Mint(tx, &record.Marker{Kind: record.Act, Parent: a.Marker, Ref: h.Ref(), Scope: h.Scope})
	if err := m.setStatus(tx, h, Open, "", m.Asks.Cause(a).Chain); err != nil {
		return nil, err
	}
	// What the act is stays in this cell: a peer learns only that its ask waits.
	words := "held for a person of cell " + cell.Name + ", since it is " + h.Class
	if a.Origin == nil {
		words = fmt.Sprintf("held, since it is %s: %s It waits for %s.",
			h.Class, rpc.Brief(h.Words, 400), describe(h.needs(m.People.Masters(tx))))
	}
	return h, m.Asks.Hold(tx, a, h.Id, words)
}

// WouldNeed says whose Yes a hold with some terms would wait for, if someone asked for it in person.
func (m *Manager) WouldNeed(tx *raftstore.Tx, terms Terms, asker string) (string, error) {
	h := &Hold{Class: terms.Class, InPerson: true}
	if m.People.IsMember(tx, asker) {
		h.Asker = asker
	}
	_, err := m.bind(tx, h, terms)
	return describe(h.needs(m.People.Masters(tx))), err
}

// reweigh brings an open hold up to date. If that closes it, because its time has
// passed or its act is no longer what it was, it returns false.
func (m *Manager) reweigh(tx *raftstore.Tx, h *Hold) (open bool, err error) {
	cell := m.Asks.Identity.Cell()
	if h.Epoch != cell.Epoch {
		return false, m.MarkUnknown(tx, h, lostInRestore)
	}
	if tx.Now().UnixNano() >= h.ExpiresAt {
		return false, m.expire(tx, h)
	}
	terms, err := m.acts[h.Kind].Weigh(tx, h)
	why, void := rpc.Refusal(err)
	switch {
	case void:
	case err != nil:
		return false, err
	case terms.Binding != h.Binding || Rank(terms.Class) > Rank(h.Class):
		why = "what it would do has changed since it was held; ask again"
	default:
		_, err = m.bind(tx, h, terms)
		return err == nil, err
	}
	return false, m.close(tx, h, Cancelled, "void: "+why, cell.Chain())
}

// stands reports whether an open hold's act is still what it was, so that a Yes would not find it void.
func (m *Manager) stands(tx *raftstore.Tx, h *Hold) bool {
	terms, err := m.acts[h.Kind].Weigh(tx, h)
	return err == nil && terms.Binding == h.Binding && Rank(terms.Class) <= Rank(h.Class)
}

// A code is what a person gave with one Yes, which may be for several holds. It is checked once at most.
type code struct {
	digits  string
	checked bool
	right   bool
	signed  *audit.SignedYes // by a passkey, which is as good as a right code
}

func (c *code) check(tx *raftstore.Tx, people People, person string) (Verdict, error) {
	switch {
	case c.right:
		return CodeRight, nil
	case c.checked:
		return CodeUnusable, nil
	}
	verdict, err := people.CheckCode(tx, person, c.digits)
	c.checked, c.right = true, err == nil && verdict == CodeRight
	return verdict, err
}

// yes gives an open hold a person's Yes, and runs the act if it needs no other.
// It returns false if the hold took none from them, which may have changed it too.
func (m *Manager) yes(tx *raftstore.Tx, h *Hold, person string, code *code) (taken bool, err error) {
	masters, by := m.People.Masters(tx), m.Asks.Identity.Cell().Chain(person)
	what := h.wants(person, masters)
	if what == needCode {
		switch verdict, err := code.check(tx, m.People, person); {
		case err != nil || verdict == CodeUnusable:
			return false, err
		case verdict == CodeWrong:
			return false, m.wrongCode(tx, h, by)
		}
	}
	switch repeated := slices.Contains(h.Yeses, person); {
	case what != "":
		h.take(person, what)
		if err := h.noteYes(tx, by, code.signed); err != nil {
			return false, err
		}
	case !repeated:
		return false, nil
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return false, err
	}
	needs := h.needs(masters)
	switch {
	case len(needs) == 0:
		a.Tell(tx.Now(), "confirmed by "+rpc.Series(h.Yeses, "and"))
		if err := m.setStatus(tx, h, Confirmed, "", by); err != nil {
			return false, err
		}
		return true, m.acts[h.Kind].Run(tx, a, h)
	case what == "":
		return true, nil
	}
	holds.Put(tx, h)
	a.Tell(tx.Now(), person+" said Yes; it still waits for "+describe(needs))
	m.Asks.Save(tx, a)
	return true, h.record(tx, "yes", by, record.Subject{"with_code": what == needCode})
}

func (m *Manager) wrongCode(tx *raftstore.Tx, h *Hold, by []string) error {
	h.WrongCodes++
	holds.Put(tx, h)
	err := h.record(tx, "wrong-code", by, record.Subject{"count": uint64(h.WrongCodes)})
	if err != nil || h.WrongCodes < wrongCodes {
		return err
	}
	return m.close(tx, h, Cancelled, fmt.Sprintf("cancelled after %d wrong codes", wrongCodes), by[:1])
}

func (m *Manager) expire(tx *raftstore.Tx, h *Hold) error {
	return m.close(tx, h, Expired, "cancelled, since nobody said Yes in time", m.Asks.Identity.Cell().Chain())
}

// close gives a hold a status in which its act will not run, and lets its ask go on or end.
func (m *Manager) close(tx *raftstore.Tx, h *Hold, status, why string, by []string) error {
	if err := m.setStatus(tx, h, status, why, by); err != nil {
		return err
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil || a.Ended() {
		return err
	}
	a.Tell(tx.Now(), why)
	switch closed := m.acts[h.Kind].Closed; {
	case closed != nil:
		return closed(tx, a, h)
	case h.Outcome == Ran:
		return m.Asks.Answer(tx, a, why+"; the cell did not run it again")
	}
	return m.Asks.End(tx, a, ask.Ending{Status: ask.Cancelled, Reply: why, By: by})
}

// Withdraw closes the hold of an ask that is being stopped, unless its act may have begun.
func (m *Manager) Withdraw(tx *raftstore.Tx, a *ask.Ask, by []string) error {
	h, err := Find(tx, a.HoldId)
	switch {
	case err != nil:
		return fmt.Errorf("read the hold of ask %s: %w", a.Id, err)
	case h.Status == Open && h.Against != "" && h.Against != h.AskedBy && slices.Contains(by, h.Against):
		return rpc.ErrNotConfirmed
	case h.Status == Open, h.Attempt == Attempt_ATTEMPT_OWED:
		return m.setStatus(tx, h, Cancelled, "its ask was stopped", by)
	case h.Attempt == Attempt_ATTEMPT_BEGUN, h.Status == Unknown:
		a.Tell(tx.Now(), "a call to "+h.Act+" was under way, and may have landed")
	}
	return nil
}

// Void closes an open hold whose act is no longer what it was, ahead of any Yes.
func (m *Manager) Void(tx *raftstore.Tx, h *Hold) error {
	_, err := m.reweigh(tx, h)
	return err
}

// LoopExpire cancels the holds that nobody answers. It runs on the leader.
func (m *Manager) LoopExpire(ctx context.Context) error {
	return expiry.Loop(ctx, m.Store, m.expire, func(tx *raftstore.Tx, h *Hold, cause error) error {
		m.Log.Error("a hold expired, and its ask could not go on; stop the ask", "hold", h.Id, "ask", h.AskId, "error", cause)
		return m.setStatus(tx, h, Expired, "cancelled, since nobody said Yes in time", m.Asks.Identity.Cell().Chain())
	})
}
