package peer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is how the origin of an ask learns of the calls that its home began for it.

// untoldKey is that of the act that stands for whatever a home has done and not told us of.
const untoldKey = "peer"

func untold(a *ask.Ask) *ask.Act {
	return &ask.Act{Key: untoldKey, Name: a.Target(), Outcome: ask.ActUnknown, IsAsk: true}
}

func toldKey(position int) string { return "peer " + strconv.Itoa(position) }

// actsToSend returns an ask's acts as its origin is told them.
func actsToSend(tx *raftstore.Tx, a *ask.Ask) (sent []*seamv1.Act) {
	for _, act := range a.Acts(tx) {
		sent = append(sent, &seamv1.Act{Act: act.Name, HoldId: act.HoldId, Outcome: act.Outcome})
	}
	return sent
}

// actsTold returns what a peer says of its calls, bounded and fit to store.
func actsTold(from *Peer, told []*seamv1.Act) (acts []*ask.Act) {
	for i, act := range told[:min(len(told), ask.ActsListed)] {
		outcome := act.Outcome
		if !slices.Contains([]string{ask.ActRan, ask.ActError}, outcome) {
			outcome = ask.ActUnknown
		}
		acts = append(acts, &ask.Act{
			Key: toldKey(i), Name: cmp.Or(label(act.Act, peerActBytes), "a call"), HoldId: label(act.HoldId, peerHoldBytes),
			Outcome: outcome, Cell: from.Name,
		})
	}
	return acts
}

// label returns one line of at most so many bytes.
func label(text string, most int) string {
	text = strings.ToValidUTF8(text[:min(len(text), most)], "")
	return strings.Join(strings.Fields(text), " ")
}

// takeActs keeps the acts and the spend that a reply tells of. A reply that leaves some acts untold
// cannot vouch that an ask with no answer did nothing.
func (r *Router) takeActs(tx *raftstore.Tx, from *Peer, a *ask.Ask, reply checkedReply) error {
	acts := actsTold(from, reply.Acts)
	switch {
	case reply.AllActs:
		for i := len(acts); a.HasAct(tx, toldKey(i)); i++ {
			acts = append(acts, &ask.Act{Key: toldKey(i)})
		}
		acts = append(acts, &ask.Act{Key: untoldKey})
	case reply.Status == ask.Failed, reply.Status == ask.Cancelled:
		acts = append(acts, untold(a))
	case a.AwaitsHome && reply.Status == ask.Replied:
		served := untold(a)
		served.Outcome = ask.ActRan
		acts = append(acts, served)
	}
	if s := reply.Spend; s != nil {
		a.SpentBeneath = &ask.Spend{TokensIn: s.TokensIn, TokensOut: s.TokensOut, Nanos: s.Nanos}
	}
	if err := r.Asks.SetActs(tx, a, acts...); err != nil {
		return err
	}
	return r.takeResult(tx, from, a, reply)
}

// takeLateActs keeps a reply to an ask that has ended here: the first news of one that was
// stopped, or of a call whose outcome the home has since learnt.
func (r *Router) takeLateActs(tx *raftstore.Tx, from *Peer, a *ask.Ask, reply checkedReply) error {
	if !a.AwaitsHome {
		r.Repeats.Replies.Add(1)
		if !reply.AllActs {
			return nil
		}
		return r.takeActs(tx, from, a, reply)
	}
	if err := r.takeActs(tx, from, a, reply); err != nil {
		return err
	}
	news := "it was " + reply.Status + " in cell " + from.Name
	switch reply.Status {
	case ask.Replied:
		news = "cell " + from.Name + " had served it before the stop came"
	case ask.Failed:
		news = "it failed in cell " + from.Name
	}
	a.AwaitsHome = false
	a.Tell(tx.Now(), news)
	return r.Asks.Amend(tx, a, news+": "+rpc.Brief(reply.reason(), lateAnswerRunes))
}

// reason returns the reply's text without the line in which its home names the acts.
func (reply checkedReply) reason() string {
	end := len(reply.Text) - int(reply.ActsBytes)
	if reply.Status == ask.Replied || end < 0 || !utf8.ValidString(reply.Text[:end]) {
		return reply.Text
	}
	return reply.Text[:end]
}
