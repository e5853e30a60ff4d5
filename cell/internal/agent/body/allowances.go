package body

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/peer"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is the change of a cell's allowances, and its doors.

// PeerBudget returns the daily allowance of the peer with a DID.
func PeerBudget(tx *raftstore.Tx, did string) mind.Budget {
	limits := allowance.Get(tx)
	return mind.Budget{
		Account: mind.PeerAccount(did), USD: &limits.PeerUsdPerDay, Tokens: new(int(limits.PeerTokensPerDay)),
	}
}

// An AllowanceChange sets the allowances that it gives, and leaves the rest.
type AllowanceChange manifest.Allowances

// OrDefaults returns the change with the default for each allowance that it leaves out.
func (c AllowanceChange) OrDefaults() AllowanceChange {
	l := c.over(allowance.Defaults())
	return AllowanceChange{
		AsksPerRoot:      new(int(l.AsksPerRoot)),
		PeerTokensPerDay: new(int(l.PeerTokensPerDay)),
		PeerUSDPerDay:    &l.PeerUsdPerDay,
	}
}

// over changes some limits, and returns them.
func (c AllowanceChange) over(l *allowance.Limits) *allowance.Limits {
	if c.AsksPerRoot != nil {
		l.AsksPerRoot = uint32(*c.AsksPerRoot)
	}
	if c.PeerTokensPerDay != nil {
		l.PeerTokensPerDay = uint32(*c.PeerTokensPerDay)
	}
	if c.PeerUSDPerDay != nil {
		l.PeerUsdPerDay = *c.PeerUSDPerDay
	}
	return l
}

// Terms weighs the change, and reports whether it changes anything. Raising any allowance is grave.
func (c AllowanceChange) Terms(tx *raftstore.Tx) (terms hold.Terms, changes bool) {
	was, now := allowance.Get(tx), c.over(allowance.Get(tx))
	count := func(n uint64) string { return fmt.Sprint(n) }
	terms.Class = hold.Consequential
	var sentences []string
	for _, one := range []struct {
		what     string
		was, now uint64
		show     func(uint64) string
	}{
		{"the asks that one root may cause", uint64(was.AsksPerRoot), uint64(now.AsksPerRoot), count},
		{"the tokens that each peer may use in a day", uint64(was.PeerTokensPerDay), uint64(now.PeerTokensPerDay), count},
		{"what each peer may spend in a day", mind.Nanos(was.PeerUsdPerDay), mind.Nanos(now.PeerUsdPerDay), mind.Dollars},
	} {
		verb := "Lower"
		if one.now > one.was {
			verb = "Raise"
			terms.Class = hold.Grave
		}
		if one.now != one.was {
			sentences = append(sentences,
				fmt.Sprintf("%s %s, from %s to %s.", verb, one.what, one.show(one.was), one.show(one.now)))
		}
	}
	terms.Words = strings.Join(sentences, " ")
	terms.Binding = record.Hash(terms.Words)
	return terms, len(sentences) > 0
}

// Make makes the change.
func (c AllowanceChange) Make(tx *raftstore.Tx, cause record.Cause) error {
	l := c.over(allowance.Get(tx))
	allowance.Set(tx, l)
	return cause.Append(tx, "allowances.set", "allowances", record.Subject{
		"asks_per_root":         uint64(l.AsksPerRoot),
		"peer_tokens_per_day":   uint64(l.PeerTokensPerDay),
		"peer_nano_usd_per_day": mind.Nanos(l.PeerUsdPerDay),
	})
}

func allowancesDeed() *hold.Deed[AllowanceChange] {
	return &hold.Deed[AllowanceChange]{
		Kind: "allowances.set",
		Weigh: func(tx *raftstore.Tx, c AllowanceChange) (hold.Terms, error) {
			terms, changes := c.Terms(tx)
			if !changes {
				return terms, rpc.Conflict("the allowances are so already")
			}
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, _ AllowanceChange) (touches []*hold.Touch, _ error) {
			for _, p := range peer.List(tx) {
				today := mind.Today(tx, mind.PeerAccount(p.Did))
				words := fmt.Sprintf("has used %d tokens and %s today", today.TokensIn+today.TokensOut, mind.Dollars(today.Nanos))
				touches = append(touches, &hold.Touch{Kind: "peer", Name: p.Name, Words: words})
			}
			return touches, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, c AllowanceChange) error {
			if err := c.Make(tx, on.Cause); err != nil {
				return err
			}
			return on.Done(tx, "The allowances are set.")
		},
	}
}

// GetAllowances implements cellwardv1.BodyServiceServer.
func (r *Registry) GetAllowances(
	ctx context.Context, _ *cellwardv1.GetAllowancesRequest,
) (*cellwardv1.Allowances, error) {
	shown := &cellwardv1.Allowances{}
	return shown, r.Store.View(ctx, func(tx *raftstore.Tx) error {
		l := allowance.Get(tx)
		shown.AsksPerRoot = l.AsksPerRoot
		shown.PeerTokensPerDay = l.PeerTokensPerDay
		shown.PeerUsdPerDay = l.PeerUsdPerDay
		if rpc.From(ctx).Seat.Audience.Parent() != "" {
			return nil
		}
		for _, p := range peer.List(tx) {
			today := mind.Today(tx, mind.PeerAccount(p.Did))
			shown.Peers = append(shown.Peers, &cellwardv1.PeerSpend{Name: p.Name, SpendToday: today.Show()})
		}
		return nil
	})
}

// SetAllowances implements cellwardv1.BodyServiceServer.
func (r *Registry) SetAllowances(ctx context.Context, req *cellwardv1.SetAllowancesRequest) (*cellwardv1.Hold, error) {
	given := manifest.Allowances{PeerUSDPerDay: req.PeerUsdPerDay}
	if req.AsksPerRoot != nil {
		given.AsksPerRoot = new(int(*req.AsksPerRoot))
	}
	if req.PeerTokensPerDay != nil {
		given.PeerTokensPerDay = new(int(*req.PeerTokensPerDay))
	}
	switch usd := req.GetPeerUsdPerDay(); {
	case given == manifest.Allowances{}:
		return nil, rpc.Invalid("give asks_per_root, peer_tokens_per_day or peer_usd_per_day")
	case math.IsNaN(usd) || math.IsInf(usd, 0):
		return nil, rpc.Invalid("peer_usd_per_day: write a number that is 0 or more, such as 2.5")
	}
	if _, err := manifest.Check(manifest.Manifest{Allowances: &given}); err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	return r.allowing.AtDoor(ctx, hold.Given(AllowanceChange(given)))
}
