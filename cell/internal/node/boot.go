// Package node is the cell as a whole: its boot, its nodes and its backup.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/apply"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A House boots a cell and keeps it in step with its nodes.
type House struct {
	Store     *raftstore.Store
	Self      *identity.Keeper
	Interlock *hold.Interlock
	Applier   *apply.Applier
	Manifest  *manifest.Manifest // this node's; nil if it has none
	Node      string
	Name      string
	Secret    did.Secret
	Log       *slog.Logger

	// KeepSeat puts the owner's seat where the operator will find it.
	KeepSeat func(token string) error

	remove  *hold.Deed[target]
	settled atomic.Bool // manifestDone has been true
}

// Boot does what a cell needs before it serves, and what an earlier leader left
// undone of that. Every leadership begins with it.
func (h *House) Boot(ctx context.Context) error {
	members, err := h.Store.Members()
	if err != nil {
		return err
	}
	var seat *cellwardv1.IssuedSeat
	err = h.Store.Update(ctx, func(tx *raftstore.Tx) error {
		charter, cell, err := h.charter(tx)
		if err != nil {
			return err
		}
		if charter.SeatOwed {
			if seat, err = people.SeatOwner(tx, cell, "started the cell"); err != nil {
				return err
			}
		}
		return errors.Join(body.Boot(tx, cell), intent.Boot(tx, cell), h.applySettings(tx, cell, members))
	})
	if err == nil {
		_, err = h.Self.Load()
	}
	if err == nil {
		err = h.Interlock.Recover(ctx)
	}
	if err == nil {
		err = mind.Recover(ctx, h.Store, h.Interlock.Desk)
	}
	if err == nil && seat != nil {
		err = h.handOver(ctx, seat.Token)
	}
	return err
}

// charter returns the charter of the present epoch, which it writes if the cell
// is new or has been rebuilt.
func (h *House) charter(tx *raftstore.Tx) (*identity.Charter, *identity.Cell, error) {
	charter, err := identity.Charters.Get(tx, "")
	if errors.Is(err, raftstore.ErrNotFound) {
		charter = identity.NewCharter(h.Name, h.Secret)
	} else if err != nil {
		return nil, nil, err
	}
	was := charter.Epoch
	charter.Epoch = h.Store.Epoch()
	cell, err := charter.Unseal(h.Secret)
	if err != nil || was == charter.Epoch {
		return charter, cell, err
	}
	charter.SeatOwed = true
	identity.Charters.Put(tx, charter)
	if was == 0 {
		level.Found(tx, cell.Scope)
		people.Found(tx, cell.Scope)
		return charter, cell, record.Begin(tx, cell)
	}
	peer.Rebuilt(tx)
	suspended := people.SuspendAll(tx)
	subject := record.Subject{"epoch": cell.Epoch, "was": was, "suspended": suspended}
	return charter, cell, record.Upkeep(tx, cell, "cell.rebuilt", "cell", subject)
}

func (h *House) handOver(ctx context.Context, seat string) error {
	if err := h.KeepSeat(seat); err != nil {
		return fmt.Errorf("write the owner's seat: %w", err)
	}
	return h.Store.Update(ctx, func(tx *raftstore.Tx) error {
		charter, err := identity.Charters.Get(tx, "")
		if err == nil {
			charter.SeatOwed = false
			identity.Charters.Put(tx, charter)
		}
		return err
	})
}

// Booted reports whether this node has seen the cell's boot to its end.
func (h *House) Booted() (done bool) {
	if _, err := h.Self.Load(); err != nil {
		return false
	}
	_ = h.Store.Peek(func(tx *raftstore.Tx) error {
		charter, err := identity.Charters.Get(tx, "")
		done = err == nil && !charter.SeatOwed
		return err
	})
	return done && h.manifestDone()
}
