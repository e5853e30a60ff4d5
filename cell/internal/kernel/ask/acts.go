package ask

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// An act is a call outside the cell. It is stored as unknown in the transaction that
// begins it, so no fault can hide it. It has a row under its ask, and one under each
// ask that waits for that one.

// The outcomes of an act.
const (
	ActRan     = "ran"
	ActError   = "error" // the tool reported a failure, or the call is known not to have run
	ActUnknown = "unknown"
)

var (
	acts     = raftstore.NewTable("ask.act", (*Act).key)
	actByKey = acts.Index("ask.act.key", func(act *Act) raftstore.Key {
		if act.Ask != act.Source {
			return ""
		}
		return raftstore.Num(act.Ask).Text(act.Key)
	})
	// actCounts has how many acts each ask has, and under "" the last number given to one.
	actCounts = raftstore.NewCounter("ask.act#")
)

func (act *Act) key() raftstore.Key { return raftstore.Num(act.Ask).Num(act.N) }

// HasAct reports whether an ask has an act of its own with a key.
func (a *Ask) HasAct(tx *raftstore.Tx, key string) bool {
	_, err := actByKey.Get(tx, a.key().Text(key)) // any fault but a missing row is kept by the transaction
	return err == nil
}

// SetActs adds or replaces acts of an ask, by their keys, and removes those that have
// no outcome. Each ask that this changes after its end has its reply brought up to date.
func (m *Manager) SetActs(tx *raftstore.Tx, a *Ask, given ...*Act) error {
	var changed []*Act
	for _, act := range given {
		act.Ask, act.Source = a.Seq, a.Seq
		was, err := actByKey.Get(tx, a.key().Text(act.Key))
		switch {
		case err == nil:
			act.N = was.N
		case !errors.Is(err, raftstore.ErrNotFound):
			return err
		case act.Outcome == "":
			continue
		default:
			act.N = actCounts.Add(tx, "", 1)
		}
		if !proto.Equal(act, was) {
			changed = append(changed, act)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	for {
		for _, act := range changed {
			a.putAct(tx, act)
		}
		if a.Ended() {
			if err := m.Amend(tx, a, ""); err != nil {
				return err
			}
		}
		if a.Blocks == 0 {
			return nil
		}
		var err error
		if a, err = Get(tx, a.Blocks); err != nil {
			return err
		}
	}
}

func (a *Ask) putAct(tx *raftstore.Tx, act *Act) {
	row := proto.CloneOf(act)
	row.Ask = a.Seq
	if acts.Has(tx, row.key()) {
		actCounts.Add(tx, a.key(), -1)
	}
	if row.Outcome == "" {
		acts.Delete(tx, row.key())
		return
	}
	actCounts.Add(tx, a.key(), 1)
	acts.Put(tx, row)
}

// CountActs returns how many calls were begun for an ask or beneath it.
func (a *Ask) CountActs(tx *raftstore.Tx) int { return int(actCounts.Get(tx, a.key())) }

// LatestActs yields those calls, newest first.
func (a *Ask) LatestActs(tx *raftstore.Tx) iter.Seq[*Act] {
	return acts.Scan(tx, raftstore.Range{Prefix: a.key(), Reverse: true})
}

// Acts returns those calls, oldest first. Past ActsListed, the last entry stands for all the rest.
func (a *Ask) Acts(tx *raftstore.Tx) (listed []*Act) {
	count := a.CountActs(tx)
	if count == 0 {
		return nil
	}
	for act := range acts.Scan(tx, raftstore.Range{Prefix: a.key()}) {
		if count > ActsListed && len(listed) == ActsListed-1 {
			return append(listed, &Act{Name: rpc.Count(count-len(listed), "more call"), Outcome: ActUnknown})
		}
		listed = append(listed, act)
	}
	return listed
}

// Reason returns the reply without the line that names the ask's acts.
func (a *Ask) Reason() string {
	if a.ReplyErased {
		return a.Reply
	}
	return a.Reply[:len(a.Reply)-int(a.ActsBytes)]
}

// explain sets the reply of an ask that has no answer: the reason, and then what ran or may have.
func (a *Ask) explain(tx *raftstore.Tx, reason string) {
	line := a.describeActs(tx)
	if room := TextBytes - len(line); len(reason) > room {
		reason = strings.ToValidUTF8(reason[:room], "")
	}
	a.Reply = reason + line
	a.ActsBytes = uint32(len(line))
}

// describeActs returns a line that names each kind of act once, or "" if there are none.
func (a *Ask) describeActs(tx *raftstore.Tx) string {
	if a.CountActs(tx) == 0 {
		return ""
	}
	var kinds []string
	counts, unnamed := make(map[string]int), 0
	for act := range acts.Scan(tx, raftstore.Range{Prefix: a.key()}) {
		words := act.describe()
		switch {
		case counts[words] > 0:
		case len(kinds) < actsNamed:
			kinds = append(kinds, words)
		default:
			unnamed++
			continue
		}
		counts[words]++
	}
	for i, words := range kinds {
		if counts[words] > 1 {
			kinds[i] += fmt.Sprintf(" (%d calls)", counts[words])
		}
	}
	if unnamed > 0 {
		kinds = append(kinds, "and "+rpc.Count(unnamed, "more call")+" ran or may have")
	}
	return "\nOutside the cell: " + strings.Join(kinds, "; ") + "."
}

func (act *Act) describe() string {
	place := ""
	if act.Cell != "" {
		place = " in cell " + act.Cell
	}
	switch {
	case act.IsAsk && act.Outcome == ActRan:
		return "the ask to " + act.Name + " was served there"
	case act.IsAsk:
		return "the ask to " + act.Name + " may have been served there, and its outcome is unknown"
	case act.Outcome == ActRan:
		return act.Name + " ran" + place
	case act.Outcome == ActError:
		return act.Name + " was tried" + place + ", and did not succeed"
	}
	return act.Name + " may have run" + place + ", and its outcome is unknown"
}

// Amend adds news, which may be empty, to the reason of an ask that has ended, and names
// its acts afresh. A body's answer is signed, and so stays as it is.
func (m *Manager) Amend(tx *raftstore.Tx, a *Ask, news string) error {
	if a.Status != Replied && !a.ReplyErased {
		reason := a.Reason()
		if news != "" {
			reason += "; " + news
		}
		a.explain(tx, reason)
	}
	a.put(tx)
	subject := record.Subject{"reply_sha256": record.Hash(a.Reply)}
	if err := record.Append(tx, a.fact("ask.amended", m.Identity.Cell().Chain(), subject)); err != nil {
		return err
	}
	return m.sendBack(tx, a)
}

func (act *Act) show() *cellwardv1.Act {
	shown := &cellwardv1.Act{Act: act.Name, HoldId: act.HoldId, Outcome: act.Outcome}
	if act.Cell != "" {
		shown.Cell = &act.Cell
	}
	return shown
}

// Thread names the topmost ask that waits for this one, here or in a peer.
func (a *Ask) Thread(tx *raftstore.Tx) (string, error) {
	for a.Blocks != 0 {
		var err error
		if a, err = Get(tx, a.Blocks); err != nil {
			return "", err
		}
	}
	if a.Origin.GetThread() != "" {
		return a.Origin.Did + "/" + a.Origin.Thread, nil
	}
	return a.Id, nil
}

// ShowActs returns the ask's acts as the doors give them.
func (a *Ask) ShowActs(tx *raftstore.Tx) (shown []*cellwardv1.Act) {
	for _, act := range a.Acts(tx) {
		shown = append(shown, act.show())
	}
	return shown
}
