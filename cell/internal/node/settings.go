package node

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/raftstore"
)

// A node publishes its addresses and its command line's settings as labels, so
// the leader sees those of every node with no call of its own.
const (
	HTTPLabel = "http"
	SeamLabel = "seam"
	ModeLabel = "mode"
	peerLabel = "peer/"
)

// PeerLabel returns the label and the value that stand for a --peer flag.
func PeerLabel(name, pin string, addresses []string) (label, value string) {
	return peerLabel + name, pin + "@" + strings.Join(addresses, ",")
}

var settings = raftstore.NewTable("setting", func(s *Setting) raftstore.Key {
	if s.Node != "" {
		return raftstore.Text(s.Name).Text(s.Node)
	}
	return valueKey(s.Name, s.Value)
})

func valueKey(name, value string) raftstore.Key { return raftstore.Text(name).Text("").Text(value) }

func (s *Setting) by() []string { return []string{people.Operator + " of node " + s.Node} }

// loopSettings applies the settings of nodes as they arrive. It runs on the leader.
func (m *Manager) loopSettings(ctx context.Context) error {
	return m.onMembers(ctx, func(tx *raftstore.Tx, members []raftstore.Member) error {
		return m.applySettings(tx, m.Cell(), members)
	})
}

func (m *Manager) applySettings(tx *raftstore.Tx, cell *identity.Cell, members []raftstore.Member) error {
	raftstore.RaiseFormat(tx, members)
	for _, member := range members {
		for _, name := range slices.Sorted(maps.Keys(member.Labels)) {
			if name != ModeLabel && !strings.HasPrefix(name, peerLabel) {
				continue
			}
			s := &Setting{Name: name, Value: member.Labels[name], Node: member.Name}
			if fresh, err := noteSetting(tx, s); err != nil {
				return err
			} else if !fresh {
				continue
			}
			if err := s.apply(tx, cell); errors.Is(err, peer.ErrBeingRemoved) {
				m.Log.Warn("a node's setting was not applied", "setting", name, "from", member.Name, "error", err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// noteSetting notes a setting and reports whether it is to take effect: when the cell
// first sees that value, and when an operator changes a node's flag back to it.
// So neither a restart nor a new node undoes what people have changed since.
func noteSetting(tx *raftstore.Tx, s *Setting) (fresh bool, err error) {
	last, err := settings.Get(tx, raftstore.Text(s.Name).Text(s.Node))
	if err != nil && !errors.Is(err, raftstore.ErrNotFound) || last.GetValue() == s.Value {
		return false, err
	}
	fresh = last != nil || !settings.Has(tx, valueKey(s.Name, s.Value))
	settings.Put(tx, s)
	if fresh {
		settings.Put(tx, &Setting{Name: s.Name, Value: s.Value})
	}
	return fresh, nil
}

func (s *Setting) apply(tx *raftstore.Tx, cell *identity.Cell) error {
	by := s.by()
	if name, ok := strings.CutPrefix(s.Name, peerLabel); ok {
		pin, addresses, _ := strings.Cut(s.Value, "@")
		given := peer.Given{Name: name, DID: pin}
		if addresses != "" {
			given.Addresses = strings.Split(addresses, ",")
		}
		return given.Configure(tx, func() record.Cause {
			return record.DirectCause(tx, cell, by, "peers/"+name, "--peer "+name)
		})
	}
	universe, err := level.Get(tx, cell.Scope)
	if err != nil || universe.Mode == s.Value {
		return err
	}
	return level.SetMode(tx, record.DirectCause(tx, cell, by, "cell", "--mode "+s.Value), cell.Scope, s.Value)
}

// SeamAddresses lists where the cell's nodes take envelopes.
func SeamAddresses(store *raftstore.Store) (addresses []string) {
	members, _ := store.Members() // without them, peers keep to the addresses that they were given
	for _, member := range members {
		addresses = append(addresses, member.Labels[SeamLabel])
	}
	return addresses
}
