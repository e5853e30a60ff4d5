package node

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// ManifestLabel has the hash of a node's manifest.
const ManifestLabel = "manifest"

// refetchAfter is how long the leader waits to ask again for a manifest that a node did not give.
const refetchAfter = time.Second

// ManifestValue returns the value of ManifestLabel. Comments and layout make no difference to it.
func ManifestValue(m *manifest.Manifest) string {
	text, _ := json.Marshal(m) // it was read from JSON or YAML
	return record.Hash(text)
}

// loopManifests applies the manifests of nodes as they arrive. It runs on the leader.
func (m *Manager) loopManifests(ctx context.Context) error {
	return wait.Loop(ctx, m.Store, func() (wait.Next, error) {
		members, err := m.Store.Members()
		if err != nil {
			return wait.Done, err
		}
		next := wait.OnChange
		for _, member := range members {
			done, err := m.applyManifest(ctx, member)
			if err != nil {
				return wait.Done, err
			}
			if !done {
				next = wait.Within(refetchAfter)
			}
		}
		return next, nil
	}, raftstore.Membership)
}

// applyManifest deals with a member's manifest, and reports whether it could.
func (m *Manager) applyManifest(ctx context.Context, member raftstore.Member) (done bool, err error) {
	s := &Setting{Name: ManifestLabel, Value: member.Labels[ManifestLabel], Node: member.Name}
	if s.Value == "" || m.hasSeen(s) {
		return true, nil
	}
	given := m.manifestAt(ctx, member)
	if ManifestValue(given) != s.Value {
		return false, nil
	}
	cell := m.Cell()
	take := func(apply func(*raftstore.Tx) error) error {
		return m.Store.Update(ctx, func(tx *raftstore.Tx) error {
			if fresh, err := noteSetting(tx, s); !fresh {
				return err
			}
			return apply(tx)
		})
	}
	failure := take(func(tx *raftstore.Tx) error {
		return m.Applier.Operate(tx, given, func() record.Cause {
			return record.DirectCause(tx, cell, s.by(), "cell", "--manifest")
		})
	})
	if failure == nil || ctx.Err() != nil || errors.Is(failure, raftstore.ErrLeadershipLost) {
		return true, failure
	}
	fault := status.Convert(failure).Message()
	m.Log.Error("a node's manifest was not applied", "from", member.Name, "error", fault)
	return true, take(func(tx *raftstore.Tx) error {
		settings.Put(tx, &Setting{Name: s.Name, Value: s.Value, Fault: fault})
		return record.AppendBy(tx, cell, s.by(), "manifest.refused", "cell", record.Subject{"sha256": s.Value, "why": fault})
	})
}

// hasSeen reports whether the cell has dealt with this value from this node.
func (m *Manager) hasSeen(s *Setting) (seen bool) {
	_ = m.Store.Peek(func(tx *raftstore.Tx) error {
		last, err := settings.Get(tx, raftstore.Text(s.Name).Text(s.Node))
		seen = last.GetValue() == s.Value
		return err
	})
	return seen
}

// manifestDone reports whether this node's manifest has been dealt with, and each
// server that any manifest brought has been tried. Once true it stays so.
func (m *Manager) manifestDone() bool {
	if m.settled.Load() {
		return true
	}
	done := m.Manifest == nil || m.hasSeen(&Setting{Name: ManifestLabel, Value: ManifestValue(m.Manifest), Node: m.Node})
	_ = m.Store.Peek(func(tx *raftstore.Tx) error { done = done && shelf.Tried(tx); return nil })
	if done {
		m.settled.Store(true)
	}
	return done
}
