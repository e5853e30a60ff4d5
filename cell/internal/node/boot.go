// Package node is the cell as a whole: its boot, its nodes and its backup.
package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/cell/internal/work/intent"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Boot does what a cell needs before it serves, and what an earlier leader left
// undone of that. Every leadership begins with it.
func (m *Manager) Boot(ctx context.Context) error {
	members, err := m.Store.Members()
	if err != nil {
		return err
	}
	var seat *cellwardv1.IssuedSeat
	err = m.Store.Update(ctx, func(tx *raftstore.Tx) error {
		sealed, cell, err := m.identity(tx)
		if err != nil {
			return err
		}
		if sealed.SeatOwed {
			if seat, err = people.SeatOwner(tx, cell, "started the cell"); err != nil {
				return err
			}
		}
		if err := body.Boot(tx, cell); err != nil {
			return err
		}
		if err := intent.Boot(tx, cell); err != nil {
			return err
		}
		return m.applySettings(tx, cell, members)
	})
	if err == nil {
		_, err = m.Identity.Load()
	}
	if err == nil {
		err = m.Holds.Recover(ctx)
	}
	if err == nil {
		err = mind.Recover(ctx, m.Store, m.Asks)
	}
	if err == nil && seat != nil {
		err = m.deliverOwnerSeat(ctx, seat.Token)
	}
	return err
}

// identity returns the identity of the present epoch, which it writes if the cell
// is new or has been rebuilt.
func (m *Manager) identity(tx *raftstore.Tx) (*identity.Sealed, *identity.Cell, error) {
	sealed, err := identity.Table.Get(tx, "")
	if errors.Is(err, raftstore.ErrNotFound) {
		sealed = identity.NewSealed(m.Name, m.Identity.Secret())
	} else if err != nil {
		return nil, nil, err
	}
	was := sealed.Epoch
	sealed.Epoch = m.Store.Epoch()
	cell, err := sealed.Unseal(m.Identity.Secret())
	if err != nil || was == sealed.Epoch {
		return sealed, cell, err
	}
	sealed.SeatOwed = true
	identity.Table.Put(tx, sealed)
	if was == 0 {
		level.Found(tx, cell.Scope)
		people.Found(tx, cell.Scope)
		return sealed, cell, record.Begin(tx, cell)
	}
	peer.Rebuilt(tx)
	suspended := people.SuspendAll(tx)
	subject := record.Subject{"epoch": cell.Epoch, "was": was, "suspended": suspended}
	return sealed, cell, record.AppendOwn(tx, cell, "cell.rebuilt", "cell", subject)
}

func (m *Manager) deliverOwnerSeat(ctx context.Context, seat string) error {
	if err := m.KeepSeat(seat); err != nil {
		return fmt.Errorf("write the owner's seat: %w", err)
	}
	return m.Store.Update(ctx, func(tx *raftstore.Tx) error {
		sealed, err := identity.Table.Get(tx, "")
		if err == nil {
			sealed.SeatOwed = false
			identity.Table.Put(tx, sealed)
		}
		return err
	})
}

// Booted reports whether this node has seen the cell's boot to its end.
func (m *Manager) Booted() (done bool) {
	if _, err := m.Identity.Load(); err != nil {
		return false
	}
	_ = m.Store.Peek(func(tx *raftstore.Tx) error {
		sealed, err := identity.Table.Get(tx, "")
		done = err == nil && !sealed.SeatOwed
		return err
	})
	return done && m.manifestDone()
}
