package peer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// deed returns a change to a peer, which holds for a Yes. weigh gives its words.
func (r *Router) deed(kind string, weigh func(*raftstore.Tx, Given) (string, error),
	run func(*raftstore.Tx, hold.Occasion, Given) error,
) *hold.Deed[Given] {
	terms := func(tx *raftstore.Tx, g Given) (hold.Terms, error) {
		words, err := weigh(tx, g)
		return hold.Terms{Class: hold.Consequential, Words: words}, err
	}
	return &hold.Deed[Given]{Kind: kind, Weigh: terms, Impact: r.impact, Run: run}
}

func (r *Router) weighAdd(tx *raftstore.Tx, g Given) (string, error) {
	if err := CheckConfig(r.Cell().Name, g.Name, g.DID, g.Addresses); err != nil {
		return "", rpc.Invalid("%v", err)
	}
	at := describeAddresses(g.Addresses)
	p, _ := peers.Get(tx, raftstore.Text(g.Name)) // any fault but a missing row is kept by the transaction
	switch {
	case p.GetDid() == "" && !p.GetRemoved():
		return fmt.Sprintf("Take cell %s at %s as a peer, and trust %s.",
			g.Name, at, cmp.Or(g.DID, "the first key that answers there")), nil
	case p.Removed:
		return "", ErrBeingRemoved
	case g.DID != "" && p.Did != g.DID:
		return "", rpc.Conflict("peer %s is pinned to %s; to trust another key, accept it", p.Name, p.Did)
	}
	return fmt.Sprintf("Reach peer %s at %s from now on. Its key stays pinned.", g.Name, at), nil
}

func describeAddresses(addresses []string) string {
	return cmp.Or(strings.Join(addresses, ", "), "whichever address it dials from")
}

func add(tx *raftstore.Tx, on hold.Occasion, g Given) error {
	if err := g.Configure(tx, func() record.Cause { return on.Cause }); err != nil {
		return err
	}
	return on.Done(tx, "Cell %s is a peer. The seam comes up when each has added the other.", g.Name)
}

func (r *Router) weighRemove(tx *raftstore.Tx, g Given) (string, error) {
	_, err := r.named(tx, g.Name)
	return "Forget peer " + g.Name + " and its key. Asks that wait on it fail.", err
}

func remove(tx *raftstore.Tx, on hold.Occasion, g Given) error {
	p, err := find(tx, g.Name)
	if err != nil {
		return err
	}
	p.Removed, p.State, p.Why = true, down, "it was removed"
	p.forgetTools(tx)
	p.revise(tx)
	if err := on.Append(tx, "peer.removed", p.ref(), record.Subject{"did": p.Did}); err != nil {
		return err
	}
	return on.Done(tx, "Cell %s is no longer a peer. Asks that waited on it, and so fail: %d.",
		p.Name, awayCount.Get(tx, raftstore.Text(p.Name)))
}

func (r *Router) weighAccept(tx *raftstore.Tx, g Given) (string, error) {
	if _, err := did.Parse(g.DID); err != nil {
		return "", rpc.Invalid("did must be the key to trust, as that cell's own status shows it: %v", err)
	}
	_, err := r.named(tx, g.Name)
	return "Trust peer " + g.Name + " as " + g.DID + ", and clear any alarm about its record.", err
}

func accept(tx *raftstore.Tx, on hold.Occasion, g Given) error {
	p, err := find(tx, g.Name)
	if err != nil {
		return err
	}
	subject := record.Subject{"did": g.DID, "was": p.Did, "alarm": p.Alarm}
	if p.Did != g.DID {
		p.repin(tx, g.DID)
	} else if p.Alarm != "" {
		if held := p.held(); held.Size > 0 {
			p.Lost = answerOf(held, nil)
		}
		p.Checkpoint = nil
		p.Era++ // it may have lost asks along with its record
	}
	p.Alarm = ""
	p.revise(tx)
	if err := on.Append(tx, "peer.accepted", p.ref(), subject); err != nil {
		return err
	}
	return on.Done(tx, "Cell %s is trusted as %s.", p.Name, p.Did)
}

func (r *Router) impact(tx *raftstore.Tx, g Given) ([]*hold.Touch, error) {
	touches := []*hold.Touch{{Kind: "peer", Name: g.Name, Words: "is not a peer now"}}
	if p, err := find(tx, g.Name); err == nil {
		touches[0].Words = fmt.Sprintf("is now %s, as %s at %s",
			p.State, cmp.Or(p.Did, "no key yet"), describeAddresses(p.Addresses))
		touches = append(touches, &hold.Touch{
			Kind: "asks", Name: g.Name,
			Words: rpc.Count(awayCount.Get(tx, raftstore.Text(g.Name)), "ask") + " of this cell, not yet answered by it",
		})
	}
	for _, name := range r.Bodies.Exposed(tx, g.Name) {
		touches = append(touches, &hold.Touch{Kind: "body", Name: name, Words: "answers a peer of that name"})
	}
	for _, t := range r.Tools.Offered(tx, g.Name) {
		touches = append(touches, &hold.Touch{Kind: "tool", Name: t.Name, Words: "may be called by a peer of that name"})
	}
	return touches, nil
}
