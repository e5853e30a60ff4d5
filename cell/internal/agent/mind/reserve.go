package mind

import (
	"cmp"
	"context"

	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// The most that a call can cost is committed before it is made, and gives way to
// what it did cost. So a reservation that a new leader finds is a call that was lost.

const (
	// What is reserved where nothing less is known: the largest context and the longest answer of today's models.
	largestInput  = 1 << 20
	largestOutput = 1 << 17
)

var (
	reservations   = raftstore.NewTable("reservation", (*Reservation).key)
	reservedTokens = raftstore.NewCounter("reserved.tokens#")
	reservedNanos  = raftstore.NewCounter("reserved.nanos#")
)

// A Payer is whom a call is charged to. It has one call in flight at most.
type Payer struct {
	Ask  uint64 // the place of the ask that the call is for
	Body string
	Peer string // the DID of the peer whose ask led to it, if any
}

func (p Payer) key() raftstore.Key { return raftstore.Num(p.Ask).Text(p.Body) }

func (r *Reservation) key() raftstore.Key { return Payer{Ask: r.Ask, Body: r.Body}.key() }

// Reserve sets aside the most that a request can cost. The caller has checked that
// the payer's budgets have room, and must Settle it.
func (p Payer) Reserve(tx *raftstore.Tx, with manifest.Mind, size llm.Size) {
	if earlier, err := reservations.Get(tx, p.key()); err == nil {
		earlier.release(tx, earlier.estimate())
	}
	seen := read(tx, "minds/"+with.Name)
	bound := llm.Answer{
		TokensIn: size.MostTokens(), TokensOut: int64(cmp.Or(llm.MaxTokens(with.API, with.MaxTokens), largestOutput)),
	}
	most := llm.Answer{TokensIn: bound.TokensIn + seen.ExcessIn, TokensOut: bound.TokensOut + seen.ExcessOut}
	if seen.Model != with.Model { // it has yet to show how it counts
		most.TokensIn = max(most.TokensIn, largestInput)
		most.TokensOut = max(most.TokensOut, largestOutput)
	}
	ceiling := Price(with, most)
	likely := Price(with, llm.Answer{TokensIn: size.LikelyTokens() + seen.ExcessIn, TokensOut: seen.LastOut})
	r := &Reservation{
		Ask: p.Ask, Body: p.Body, Peer: p.Peer, Mind: with.Name,
		Tokens: ceiling.TokensIn + ceiling.TokensOut, Nanos: ceiling.Nanos,
		BoundIn: bound.TokensIn, BoundOut: bound.TokensOut,
		LikelyIn: likely.TokensIn, LikelyOut: likely.TokensOut, LikelyNanos: likely.Nanos,
	}
	reservations.Put(tx, r)
	r.count(tx, +1)
}

// Settle ends the payer's reservation, and meters what Complete returned: the call's
// usage or, with a failure, an estimate of it. The caller puts the charge on its ask.
func (p Payer) Settle(tx *raftstore.Tx, with manifest.Mind, answer llm.Answer, failure error) Charge {
	r, err := reservations.Get(tx, p.key())
	if err != nil { // any fault but a missing row is kept by the transaction
		return Charge{}
	}
	charge := Price(with, answer)
	r.release(tx, charge)
	if failure == nil {
		seen := read(tx, "minds/"+with.Name)
		if seen.Model != with.Model {
			seen.Model = with.Model
			seen.ExcessIn, seen.ExcessOut = 0, 0
		}
		seen.ExcessIn = max(seen.ExcessIn, int64(charge.TokensIn)-r.BoundIn)
		seen.ExcessOut = max(seen.ExcessOut, int64(charge.TokensOut)-r.BoundOut)
		seen.LastOut = int64(charge.TokensOut)
		meters.Put(tx, seen)
	}
	return charge
}

// Cancel ends the payer's reservation, for a call that was never made.
func (p Payer) Cancel(tx *raftstore.Tx) {
	if r, err := reservations.Get(tx, p.key()); err == nil { // any fault but a missing row is kept by the transaction
		reservations.Delete(tx, r.key())
		r.count(tx, -1)
	}
}

// Lose meters the payer's call by estimate, if it has one whose answer will never be kept.
func (p Payer) Lose(tx *raftstore.Tx, asks *ask.Manager, a *ask.Ask) error {
	r, err := reservations.Get(tx, p.key())
	if err != nil {
		return nil //nolint:nilerr // any fault but a missing row is kept by the transaction
	}
	return r.lose(tx, asks, a)
}

// Recover meters the calls that an earlier leader had in flight. A leadership begins with it.
func Recover(ctx context.Context, store *raftstore.Store, asks *ask.Manager) error {
	for more := true; more; {
		err := store.Update(ctx, func(tx *raftstore.Tx) error {
			more = false
			for r := range reservations.Scan(tx, raftstore.Range{}) {
				if tx.Full() {
					more = true
					break
				}
				a, err := ask.Get(tx, r.Ask)
				if err != nil {
					return err
				}
				if err := r.lose(tx, asks, a); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Reservation) lose(tx *raftstore.Tx, asks *ask.Manager, a *ask.Ask) error {
	charge := r.estimate()
	r.release(tx, charge)
	charge.AddTo(a)
	asks.Save(tx, a)

	cause := asks.Cause(a)
	cause.Chain = asks.Identity.Cell().Chain()
	subject := charge.Subject(r.Mind)
	subject["estimated"] = true
	return cause.Append(tx, "hop.dropped", a.Ref(), subject)
}

func (r *Reservation) estimate() Charge {
	return Charge{TokensIn: r.LikelyIn, TokensOut: r.LikelyOut, Nanos: r.LikelyNanos}
}

// release removes the reservation, and meters a charge in its place.
func (r *Reservation) release(tx *raftstore.Tx, charge Charge) {
	reservations.Delete(tx, r.key())
	r.count(tx, -1)
	charge.add(tx, r.Mind, r.Body, charge.Nanos)
	if r.Peer != "" {
		Today(tx, PeerAccount(r.Peer)).add(tx, charge)
	}
}

// count adds the reservation to the sums of its accounts or, given -1, takes it off.
func (r *Reservation) count(tx *raftstore.Tx, sign int64) {
	accounts := []string{r.Body}
	if r.Peer != "" {
		accounts = append(accounts, PeerAccount(r.Peer))
	}
	for _, account := range accounts {
		reservedTokens.Add(tx, raftstore.Text(account), sign*int64(r.Tokens))
		reservedNanos.Add(tx, raftstore.Text(account), sign*int64(r.Nanos))
	}
}
