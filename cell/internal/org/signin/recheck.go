package signin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/client/provider"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/raftstore"
)

// No provider is bound to tell its clients of a removal, so the leader asks after each person with their refresh token.
var (
	grants = raftstore.NewTable("provider.grant", func(g *Grant) raftstore.Key { return raftstore.Text(g.Person) })
	byDue  = grants.Index("provider.grant.due", func(g *Grant) raftstore.Key {
		return raftstore.Num(uint64(g.DueAt)).Text(g.Person)
	})
)

// grantLabel keeps a refresh token from being sent to another provider, or as another client. Nor does a restored
// cell send it: it may have been spent since, and a provider that sees that ends what the person has now.
func (s *Service) grantLabel(spec *manifest.SignIn, subject string) string {
	return fmt.Sprintf("refresh token of %s at %s for %s in epoch %d", subject, spec.Issuer, spec.ClientID, s.Cell().Epoch)
}

func (g *Grant) vouched(tx *raftstore.Tx, spec *manifest.SignIn) {
	g.VouchedAt = tx.Now().UnixNano()
	g.askIn(tx, time.Duration(spec.Recheck))
}

func (g *Grant) askIn(tx *raftstore.Tx, pause time.Duration) {
	g.AskedAt = tx.Now().UnixNano()
	g.DueAt = g.AskedAt + int64(pause)
	grants.Put(tx, g)
}

// A recheck is one asking after one person.
type recheck struct {
	*Grant
	spec    *manifest.SignIn // nil if the provider was taken away
	subject string
}

// due returns a batch of those who are due, or who have not been asked after since the entry changed, and
// when the next will be. It reads past that one only until it has swept them all for this entry.
func due(tx *raftstore.Tx, swept *int64) (batch []recheck, next time.Time) {
	p, _ := providers.Get(tx, "") // any fault but a missing row is kept by the transaction
	spec, sweeping := Current(tx), *swept != p.GetSetAt()
	for g := range byDue.Scan(tx, raftstore.Range{}) {
		if g.DueAt <= tx.Now().UnixNano() || g.AskedAt < p.GetSetAt() && p.GetSetAt() <= tx.Now().UnixNano() {
			batch = append(batch, recheck{g, spec, people.AccountOf(tx, g.Person).GetSubject()})
		} else if next.IsZero() {
			next = time.Unix(0, g.DueAt)
		}
		if len(batch) == recheckBatch || !sweeping && !next.IsZero() {
			return batch, next
		}
	}
	*swept = p.GetSetAt()
	return batch, next
}

func (s *Service) loopRecheck(ctx context.Context) error {
	var swept int64 // the SetAt of the entry under which everyone has been asked after
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		var batch []recheck
		var next time.Time
		err := s.Store.Peek(func(tx *raftstore.Tx) error {
			batch, next = due(tx, &swept)
			return nil
		})
		if err != nil || len(batch) == 0 {
			return wait.Next{At: next}, err
		}
		return wait.Now, s.recheckAll(ctx, batch)
	}, grants.All(), providers.All())
}

// recheckAll asks after a batch. Once the provider has been silent to one, the rest share that, so that a
// timeout each does not make them late.
func (s *Service) recheckAll(ctx context.Context, batch []recheck) error {
	var silent atomic.Bool
	var all errgroup.Group
	all.SetLimit(rechecksAtOnce)
	for _, r := range batch {
		all.Go(func() error {
			account, err := s.ask(ctx, r, silent.Load())
			if errors.Is(err, provider.ErrUnreachable) {
				silent.Store(true)
			}
			return s.Store.Update(ctx, func(tx *raftstore.Tx) error { return s.keep(tx, r, account, err) })
		})
	}
	return all.Wait()
}

func (s *Service) ask(ctx context.Context, r recheck, silent bool) (a provider.Account, err error) {
	const errGone = provider.Refusal("the cell was rebuilt, or its provider was changed")
	if r.spec == nil {
		return a, errGone
	}
	token, err := s.Cell().Vault.Open(s.grantLabel(r.spec, r.subject), r.SealedToken)
	if err != nil {
		return a, errGone
	}
	if silent {
		return a, provider.ErrUnreachable
	}
	defer func() { s.note(ctx, err) }()
	client, err := s.clientOf(ctx, r.spec)
	if err != nil {
		return a, err
	}
	return client.Refresh(ctx, r.subject, string(token))
}

// keep acts on the provider's answer, or on its lack.
func (s *Service) keep(tx *raftstore.Tx, r recheck, a provider.Account, failure error) error {
	g, _ := grants.Get(tx, raftstore.Text(r.Person)) // any fault but a missing row is kept by the transaction
	if !bytes.Equal(g.GetSealedToken(), r.SealedToken) {
		return nil // they have signed in again meanwhile
	}
	if people.AccountOf(tx, g.Person) == nil {
		grants.Delete(tx, raftstore.Text(g.Person))
		return nil
	}
	if a.RefreshToken != "" {
		g.SealedToken = s.Cell().Vault.Seal(s.grantLabel(r.spec, r.subject), []byte(a.RefreshToken))
	}
	if !reflect.DeepEqual(Current(tx), r.spec) {
		g.askIn(tx, 0)
		return nil
	}
	var v people.Vouching
	if failure == nil {
		v, failure = vouching(r.spec, a)
	}
	if failure == nil {
		g.vouched(tx, r.spec)
		return s.people.Vouch(tx, g.Person, v)
	}
	if why, refused := errors.AsType[provider.Refusal](failure); refused {
		grants.Delete(tx, raftstore.Text(g.Person))
		return s.people.Lapse(tx, g.Person, string(why), true)
	}
	every := time.Duration(r.spec.Recheck)
	g.askIn(tx, min(every, retryPause))
	if tx.Now().Sub(time.Unix(0, g.VouchedAt)) < every+longestSilence {
		return nil
	}
	return s.people.Lapse(tx, g.Person, "the provider gives no answer", false)
}
