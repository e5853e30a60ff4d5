// Package allowance bounds how many asks one root can cause, in all cells together,
// and keeps that limit beside those of what a peer may spend.
//
// Cells share no counter. So an ask that crosses the seam is lent part of what its
// root has left, and its reply says how much of that was used.
package allowance

import (
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/raftstore"
)

const (
	// Once a root has forked, a crossing is lent one part in so many, which leaves
	// room for some two dozen crossings at once.
	loanParts = 8
	// mostCounted bounds the scan of SpentSince.
	mostCounted = 1000
)

var (
	accounts = raftstore.NewTable("allowance", func(a *Account) raftstore.Key { return raftstore.Text(a.Root) })
	bySpent  = accounts.Index("allowance.spent", func(a *Account) raftstore.Key {
		if a.SpentAt == 0 {
			return ""
		}
		return raftstore.Num(uint64(a.SpentAt)).Text(a.Root)
	})
)

// A balance is a root's account beside its limit.
type balance struct {
	*Account
	limit uint32
}

func balanceOf(tx *raftstore.Tx, root principal.Root) balance {
	b := balance{limit: Asks(tx)}
	if root.Grant != nil {
		b.limit = min(b.limit, *root.Grant)
	}
	// Any fault but a missing row is kept by the transaction.
	b.Account, _ = accounts.Get(tx, raftstore.Text(root.Marker))
	if b.Account == nil {
		b.Account = &Account{Root: root.Marker}
	}
	return b
}

func (b balance) left() uint32 { return b.limit - min(b.Used, b.limit) }

// A Verdict says whether a root may cause one more ask.
type Verdict int

// The verdicts.
const (
	Allowed   Verdict = iota
	JustSpent         // it may not, and this is the first ask to find that
	StillSpent
)

// Take counts one ask against a root, if the root has room for it.
func Take(tx *raftstore.Tx, root principal.Root) Verdict {
	b := balanceOf(tx, root)
	switch {
	case b.left() > 0:
		b.Used++
		accounts.Put(tx, b.Account)
		return Allowed
	case b.SpentAt == 0:
		b.SpentAt = tx.Now().UnixNano()
		accounts.Put(tx, b.Account)
		return JustSpent
	}
	return StillSpent
}

// Fork notes that a marker has been set under a root. Until then its work is one
// chain of asks that wait for each other, and only the last of them can ask more.
func Fork(tx *raftstore.Tx, root principal.Root) {
	b := balanceOf(tx, root)
	if !b.Forked {
		b.Forked = true
		accounts.Put(tx, b.Account)
	}
}

// Lend sets aside the asks that a peer may cause for one that crosses to it.
func Lend(tx *raftstore.Tx, root principal.Root) (lent uint32) {
	b := balanceOf(tx, root)
	lent = b.left()
	if b.Forked {
		lent /= loanParts
	}
	b.Used += lent
	accounts.Put(tx, b.Account)
	return lent
}

// Repay gives a root back the part of a loan that was not used.
func Repay(tx *raftstore.Tx, root principal.Root, unused uint32) {
	b := balanceOf(tx, root)
	b.Used -= min(unused, b.Used)
	accounts.Put(tx, b.Account)
}

// Settle is for the root that a peer's ask is, when that ask ends. It returns how much
// of its loan the peer does not get back: what was used and, if markers may yet
// wake more work here, half of the rest.
func Settle(tx *raftstore.Tx, root principal.Root) (kept uint32) {
	b := balanceOf(tx, root)
	if !b.Forked {
		return b.Used
	}
	returned := b.left() / 2
	b.Used += returned
	accounts.Put(tx, b.Account)
	return b.limit - returned
}

// Close forgets the account of a root that is being pruned, if it has one.
func Close(tx *raftstore.Tx, root string) {
	if key := raftstore.Text(root); accounts.Has(tx, key) {
		accounts.Delete(tx, key)
	}
}

// SpentSince returns the markers of the roots that have run out since a time, oldest first.
func SpentSince(tx *raftstore.Tx, since time.Time) (roots []string) {
	for a := range bySpent.Scan(tx, raftstore.Range{After: raftstore.Num(uint64(since.UnixNano()))}) {
		roots = append(roots, a.Root)
		if len(roots) == mostCounted {
			break
		}
	}
	return roots
}
