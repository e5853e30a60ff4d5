package peer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is the life of an ask in the cell where it was asked.

var (
	aways       = raftstore.NewTable("away", func(a *Away) raftstore.Key { return awayKey(a.Peer, a.Ask) })
	awayCount   = raftstore.NewCounter("away#")
	parkedCount = raftstore.NewCounter("away.parked#")
)

func awayKey(peer string, ask uint64) raftstore.Key { return raftstore.Text(peer).Num(ask) }

// homeID is the id under which a home cell keeps an origin's ask. A second
// delivery, however late, finds the first by it.
func homeID(origin did.DID, id string) string {
	sum := sha256.Sum256([]byte("cellward/home-ask/v1\n" + string(origin) + "\n" + id))
	return rpc.EncodeID(sum[:])
}

// Names implements ask.Target.
func (*Router) Names(tx *raftstore.Tx) (names []string) {
	for _, p := range List(tx) {
		names = append(names, p.Name)
	}
	return names
}

// Has implements ask.Target.
func (*Router) Has(tx *raftstore.Tx, name string) bool {
	_, err := find(tx, name)
	return err == nil
}

// Deliver implements ask.Target.
func (r *Router) Deliver(tx *raftstore.Tx, a *ask.Ask) error {
	p, err := r.named(tx, a.Home)
	if err != nil {
		return err
	}
	if awayCount.Add(tx, raftstore.Text(p.Name), 1) > maxAway {
		return rpc.Full("%d asks already wait for cell %s; try again when it has answered some", maxAway, p.Name)
	}
	a.Loan = new(lend(tx, a))
	a.Tell(tx.Now(), "routed to cell "+p.Name+" over the seam")
	away := &Away{Peer: p.Name, Ask: a.Seq, Letter: post(tx, p.Name, askLane, &Letter{Kind: &Letter_Ask{a.Seq}})}
	away.setParked(tx, p.parking() != "")
	aways.Put(tx, away)
	if !away.Parked {
		return nil
	}
	return r.Asks.Park(tx, a, p.parking())
}

// lend returns how many asks a peer may cause for one of ours. A root that crosses
// leaves nothing behind that could ask, so it takes its whole allowance along.
func lend(tx *raftstore.Tx, a *ask.Ask) uint32 {
	if a.IsRoot() {
		return allowance.Asks(tx)
	}
	return allowance.Lend(tx, a.Principal().Root)
}

// Stop implements ask.Target. The peer is told even if the ask is still in the
// outbox, since it may have arrived and its acknowledgement been lost.
func (r *Router) Stop(tx *raftstore.Tx, a *ask.Ask) error {
	if err := settle(tx, a, 0); err != nil {
		return err
	}
	a.AwaitsHome = true
	if err := r.Asks.SetActs(tx, a, untold(a)); err != nil {
		return err
	}
	return postMessage(tx, a.Home, stopLane, &seamv1.Message{Kind: &seamv1.Message_Stop{Stop: &seamv1.Stop{Id: a.Id}}})
}

func (away *Away) setParked(tx *raftstore.Tx, parked bool) {
	switch {
	case parked && !away.Parked:
		parkedCount.Add(tx, raftstore.Text(away.Peer), 1)
	case !parked && away.Parked:
		parkedCount.Add(tx, raftstore.Text(away.Peer), -1)
	}
	away.Parked = parked
}

// settle forgets that an ask is away, and gives its root back all of its loan but what was used.
func settle(tx *raftstore.Tx, a *ask.Ask, used uint32) error {
	away, err := aways.Get(tx, awayKey(a.Home, a.Seq))
	if err != nil {
		return fmt.Errorf("settle ask %s: %w", a.Id, err)
	}
	if !a.IsRoot() && used < a.GetLoan() {
		allowance.Repay(tx, a.Principal().Root, a.GetLoan()-used)
	}
	if away.Letter != 0 {
		outbox.Remove(tx, askLane.key(a.Home), away.Letter)
	}
	away.setParked(tx, false)
	awayCount.Add(tx, raftstore.Text(a.Home), -1)
	aways.Delete(tx, awayKey(a.Home, a.Seq))
	return nil
}

// park parks an ask that is away or, given no reason, resumes it.
func (r *Router) park(tx *raftstore.Tx, away *Away, why string) error {
	a, err := ask.Get(tx, away.Ask)
	if err != nil {
		return err
	}
	away.setParked(tx, why != "")
	aways.Put(tx, away)
	if why == "" {
		return r.Asks.Resume(tx, a)
	}
	return r.Asks.Park(tx, a, why)
}

// taken notes that a peer committed one of our asks, no earlier than in era.
func (r *Router) taken(tx *raftstore.Tx, p *Peer, era, seq uint64) error {
	away, err := aways.Get(tx, awayKey(p.Name, seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil // it was stopped, or its reply overtook the acknowledgement
	} else if err != nil {
		return err
	}
	away.Letter, away.Era = 0, era
	if era != p.Era { // the sweep for the new era may have passed it by
		if err := postQuery(tx, p, away); err != nil {
			return err
		}
	}
	if away.Parked && p.parking() == "" {
		return r.park(tx, away, "")
	}
	aways.Put(tx, away)
	return nil
}

// postQuery asks a peer what became of an ask that it took in an earlier era.
func postQuery(tx *raftstore.Tx, p *Peer, away *Away) error {
	a, err := ask.Get(tx, away.Ask)
	if err != nil {
		return err
	}
	away.Era = p.Era
	aways.Put(tx, away)
	return postMessage(tx, p.Name, replyLane, &seamv1.Message{Kind: &seamv1.Message_Query{Query: &seamv1.Query{Id: a.Id}}})
}

// A checkedReply is a reply that is well formed and, if a body gave it, bears
// that body's signature.
type checkedReply struct {
	*seamv1.Reply
	servedAs string
}

// checkReply runs outside the transaction, since a signature takes a while. A
// reply that fails becomes the ask's failure: a retry would bring the same bytes.
func checkReply(origin []did.DID, from string, reply *seamv1.Reply) checkedReply {
	var fault, servedAs string
	switch {
	case !ask.IsEnding(reply.Status) || len(reply.Text) > ask.TextBytes:
		fault = "is malformed"
	case reply.Status != ask.Replied:
		reply.ServedBy, reply.Signature = "", nil
	default:
		servedAs = signedID(origin, reply)
		if servedAs == "" {
			fault = "does not bear its body's signature"
		}
	}
	if fault != "" {
		reply = &seamv1.Reply{
			Id: reply.Id, Status: ask.Failed, Text: "the answer from cell " + from + " " + fault, AllowanceUsed: math.MaxUint32,
		}
	}
	return checkedReply{reply, servedAs}
}

// signedID returns the id under which a reply was signed, or "". Its home knows this cell by one of its keys.
func signedID(origin []did.DID, reply *seamv1.Reply) string {
	for _, key := range slices.Backward(origin) {
		id := homeID(key, reply.Id)
		statement, err := ask.ReplyStatement(id, reply.Text)
		if err == nil && did.DID(reply.ServedBy).Verify(ask.ReplyPurpose, statement, reply.Signature) == nil {
			return id
		}
	}
	return ""
}

// takeProgress adds to an ask's journey what its home cell has done so far.
func (r *Router) takeProgress(tx *raftstore.Tx, from *Peer, m *seamv1.Progress) error {
	a, away, err := r.awaiting(tx, from, m.Id)
	if away == nil {
		return err
	}
	away.retell(a, m.Journey, tx.Now())
	aways.Put(tx, away)
	r.Asks.Save(tx, a)
	return r.Asks.SetActs(tx, a, actsTold(from, m.Acts)...)
}

// awaiting returns one of our asks that was sent to a peer, if there is one, and
// its Away if it has yet to be answered.
func (*Router) awaiting(tx *raftstore.Tx, from *Peer, id string) (*ask.Ask, *Away, error) {
	a, err := ask.Find(tx, id)
	switch {
	case errors.Is(err, raftstore.ErrNotFound): // this cell was restored to before it was asked
		return nil, nil, nil
	case err != nil || !a.Away() || !a.Delivered || a.Home != from.Name:
		return nil, nil, err
	case a.Ended():
		return a, nil, nil
	}
	away, err := aways.Get(tx, awayKey(a.Home, a.Seq))
	return a, away, err
}

// retell adds to a journey those of its home's steps that it lacks.
func (away *Away) retell(a *ask.Ask, steps []*seamv1.Step, now time.Time) {
	for ; int(away.Told) < min(len(steps), peerSteps); away.Told++ {
		// The peer's clock is not ours; the journey stays in order all the same.
		step := steps[away.Told]
		a.Tell(time.Unix(0, min(max(step.At, a.Journey[len(a.Journey)-1].At), now.UnixNano())), clip(step.Words))
	}
}

// takeReply ends a routed ask with its home cell's answer. The seam delivers at
// least once, and an ask that has already ended keeps its status.
func (r *Router) takeReply(tx *raftstore.Tx, from *Peer, reply checkedReply) error {
	a, away, err := r.awaiting(tx, from, reply.Id)
	switch {
	case err != nil || a == nil:
		return err
	case away == nil:
		return r.takeLateActs(tx, from, a, reply)
	}
	if err := r.takeActs(tx, from, a, reply); err != nil {
		return err
	}
	if err := settle(tx, a, reply.AllowanceUsed); err != nil {
		return err
	}
	if err := r.Asks.Resume(tx, a); err != nil {
		return err
	}
	if err := r.erase(tx, from, a, reply.Erased); err != nil {
		return err
	}
	away.retell(a, reply.Journey, tx.Now())
	a.Tell(tx.Now(), "the answer came back from cell "+from.Name)
	ending := ask.Ending{Status: reply.Status, Reply: reply.reason(), By: []string{from.Did}}
	if reply.ServedBy != "" {
		ending.By = append(ending.By, reply.ServedBy)
		ending.ServedBy, ending.Signature = reply.ServedBy, reply.Signature
		ending.ServedAs = reply.servedAs
	}
	return r.Asks.End(tx, a, ending)
}

// erase takes a forgotten note's words out of our asks that carried them to or
// from a peer. A peer can bring that about only in answer to our ask to forget.
func (r *Router) erase(tx *raftstore.Tx, from *Peer, a *ask.Ask, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	text, err := a.Text(tx)
	if err != nil || !r.Forgets(a.Body, text.Words()) {
		return err
	}
	r.Asks.Erase(tx, a, true, false)
	var erased []string
	for _, id := range ids[:min(len(ids), ask.ErasedAcross)] {
		carrier, _, err := r.awaiting(tx, from, id)
		if err != nil {
			return err
		}
		if carrier != nil && carrier.Id != a.Id && carrier.AskedBy == a.AskedBy &&
			a.Level().Contains(carrier.Level()) && r.Asks.Erase(tx, carrier, true, true) {
			erased = append(erased, id)
		}
	}
	return r.Asks.Cause(a).Append(tx, "ask.erased", a.Ref(), record.Subject{"asks": append(erased, a.Id)})
}

// clip makes words that a peer had a hand in fit to store.
func clip(words string) string {
	return strings.ToValidUTF8(words[:min(len(words), peerStepBytes)], "")
}

// abandon fails an ask whose home is no longer a peer.
func (r *Router) abandon(tx *raftstore.Tx, away *Away) error {
	a, err := ask.Get(tx, away.Ask)
	if err != nil {
		return err
	}
	if err := settle(tx, a, 0); err != nil {
		return err
	}
	if err := r.Asks.SetActs(tx, a, untold(a)); err != nil {
		return err
	}
	why := "outcome unknown: cell " + a.Home + " was removed as a peer before it answered"
	return r.Asks.Fail(tx, a, why)
}
