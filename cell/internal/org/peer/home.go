package peer

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/internal/client/schema"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is the life of an ask in the cell whose body answers it.

var tombstones = raftstore.NewTable("tombstone", func(t *Tombstone) raftstore.Key { return raftstore.Text(t.Id) })

// guest returns the home id of a peer's ask, and the ask if we have it.
func guest(tx *raftstore.Tx, from *Peer, originID string) (id string, a *ask.Ask, err error) {
	id = homeID(did.DID(from.first()), originID)
	if a, err = ask.Find(tx, id); errors.Is(err, raftstore.ErrNotFound) {
		return id, nil, nil
	}
	return id, a, err
}

// takeAsk files a peer's ask, the first time that it comes.
func (r *Router) takeAsk(tx *raftstore.Tx, from *Peer, m *seamv1.Ask) error {
	id, earlier, err := guest(tx, from, m.Id)
	if earlier != nil {
		r.Repeats.Asks.Add(1)
	}
	switch {
	case err != nil:
		return err
	case earlier != nil && earlier.Ended():
		// The origin may have been restored to before it had the reply.
		return r.SendBack(tx, earlier)
	case earlier != nil:
		return nil
	case tombstones.Has(tx, raftstore.Text(id)):
		_, err := r.answerPruned(tx, from, id, m.Id)
		return err
	}

	cell := r.Cell()
	asker := principal.Principal{
		Kind: principal.Peer, Name: m.AskedBy + "@" + from.Name, Level: cell.Scope,
		Peer: from.first() + "/" + cmp.Or(m.Space, ownSpace), Root: principal.Root{Grant: m.Allowance},
		Trace: m.Traceparent,
	}
	if !wellFormed(m) || !followTrails(cell, &asker, m.Trails) {
		return postReply(tx, from, m.Id, ask.Refused,
			"cell "+cell.Name+" could not read the ask: it is malformed, or of a kind that that cell does not take")
	}
	a := ask.New(asker, m.Kind, m.Body, asker.Level)
	a.Id = id
	a.Session = homeID(did.DID(from.first()), cmp.Or(m.Session, m.Id))
	a.Origin = &ask.Origin{Cell: from.Name, Did: from.first(), AskId: m.Id, Thread: m.Thread}
	a.Crossed = m.Crossed
	a.Edge = ask.Chat
	if m.Edge == ask.Work || m.Edge == ask.Event {
		a.Edge = m.Edge
	}
	a.Tell(tx.Now(), "cell "+cell.Name+" took it from "+a.AskedBy)
	refusal := ask.Objection(a)
	if a.IsCall() {
		return r.Tools.TakeCall(tx, a, m.Text, refusal)
	}
	switch seat := r.Bodies.LevelOf(tx, m.Body); {
	case !r.Bodies.Exposes(tx, m.Body, from.Name):
		// A body that is hidden and one that does not exist get the same words.
		refusal = "cell " + cell.Name + " has no body named " + m.Body + " for its peers; it has " +
			cmp.Or(strings.Join(r.Bodies.Exposed(tx, from.Name), ", "), "none")
	case asker.Level.Contains(seat):
		a.Scope = string(seat)
	case !seat.Contains(asker.Level):
		refusal = "this work began in cell " + cell.Name + ", at a level from which " + m.Body + " cannot be asked"
	}
	// It goes to its body whatever its words: a peer says none of the kernel's own.
	text := &ask.Text{Text: m.Text, WordsAt: m.WordsAt, ReplySchema: m.ReplySchema}
	if err := r.Asks.File(tx, a, ask.Filing{Text: text}, refusal); err != nil || a.Ended() {
		return err
	}
	return r.Asks.Deliver(tx, a)
}

func wellFormed(m *seamv1.Ask) bool {
	if m.ReplySchema != "" {
		if _, err := schema.OfReply(m.ReplySchema); err != nil {
			return false
		}
	}
	return (m.Kind == ask.Thought || m.Kind == ask.Objective) &&
		(token.CheckName(m.Body) == nil || manifest.IsToolName(m.Body)) &&
		(m.Space == "" || spacePattern.MatchString(m.Space)) &&
		m.AskedBy != "" && len(m.AskedBy) <= ask.LabelBytes && len(m.Session) <= ask.LabelBytes &&
		len(m.Thread) <= ask.LabelBytes &&
		len(m.Text) <= ask.TextBytes && uint64(m.WordsAt) < uint64(len(m.Text)) && utf8.RuneStart(m.Text[m.WordsAt])
}

// takeStop cancels a peer's ask. A stop that comes before its ask leaves a
// tombstone, so that the ask is never taken up.
func (r *Router) takeStop(tx *raftstore.Tx, from *Peer, m *seamv1.Stop) error {
	id, a, err := guest(tx, from, m.Id)
	switch {
	case err != nil:
		return err
	case a == nil:
		return r.barStopped(tx, from, id, m.Id)
	case a.Ended():
		return nil
	}
	return r.Asks.Stop(tx, a, []string{from.Did, "cell " + from.Name})
}

// barStopped buries an ask that we do not have, and tells its origin that nothing was
// done for it. A cell that has been rebuilt cannot know that, and so says nothing.
func (r *Router) barStopped(tx *raftstore.Tx, from *Peer, id, originID string) error {
	if pruned, err := r.answerPruned(tx, from, id, originID); pruned {
		return err
	}
	if err := r.leaveTombstone(tx, from, id, "stopped"); err != nil || r.Cell().Epoch > 1 {
		return err
	}
	reply := &seamv1.Reply{Id: originID, Status: ask.Cancelled, Text: "it was never taken up", AllActs: true}
	return postMessage(tx, from.Name, replyLane, &seamv1.Message{Kind: &seamv1.Message_Reply{Reply: reply}})
}

// takeQuery tells a peer what became of an ask that we once took. If we no
// longer have it, it may have been served in a history that a restore undid. So
// it fails as unknown, and is never taken up again.
func (r *Router) takeQuery(tx *raftstore.Tx, from *Peer, m *seamv1.Query) error {
	id, a, err := guest(tx, from, m.Id)
	switch {
	case err != nil:
		return err
	case a == nil:
		if pruned, err := r.answerPruned(tx, from, id, m.Id); pruned {
			return err
		}
		why := "outcome unknown: cell " + r.Cell().Name +
			" took this ask and has since been rebuilt without it; it may have been served"
		if err := r.leaveTombstone(tx, from, id, "lost"); err != nil {
			return err
		}
		return postReply(tx, from, m.Id, ask.Failed, why)
	case a.Ended():
		return r.SendBack(tx, a)
	}
	return nil
}

func (r *Router) leaveTombstone(tx *raftstore.Tx, from *Peer, id, why string) error {
	if tombstones.Has(tx, raftstore.Text(id)) {
		return nil
	}
	tombstones.Put(tx, &Tombstone{Id: id})
	return record.AppendOwn(tx, r.Cell(), "peer.ask-barred", from.ref(), record.Subject{"ask": id, "why": why})
}

// SendBack implements ask.Peers. The letter tells how the ask stands when it is sent.
func (*Router) SendBack(tx *raftstore.Tx, a *ask.Ask) error {
	if _, err := find(tx, a.Origin.Cell); errors.Is(err, raftstore.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	post(tx, a.Origin.Cell, replyLane, &Letter{Kind: &Letter_Reply{a.Seq}})
	return nil
}

func postReply(tx *raftstore.Tx, to *Peer, id, status, text string) error {
	return postMessage(tx, to.Name, replyLane, &seamv1.Message{
		Kind: &seamv1.Message_Reply{Reply: &seamv1.Reply{Id: id, Status: status, Text: text}},
	})
}
