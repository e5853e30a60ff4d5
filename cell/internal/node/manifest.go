package node

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/record"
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

// LoopManifests applies the manifests of nodes as they arrive. It runs on the leader.
func (h *House) LoopManifests(ctx context.Context) error {
	changed := h.Store.Watch(raftstore.Membership)
	defer changed.Close()
	for {
		members, err := h.Store.Members()
		if err != nil {
			return err
		}
		var again <-chan time.Time
		for _, m := range members {
			if done, err := h.applyManifest(ctx, m); err != nil {
				return err
			} else if !done {
				again = time.After(refetchAfter)
			}
		}
		select {
		case <-changed.C:
		case <-again:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// applyManifest deals with a member's manifest, and reports whether it could.
func (h *House) applyManifest(ctx context.Context, m raftstore.Member) (done bool, err error) {
	s := &Setting{Name: ManifestLabel, Value: m.Labels[ManifestLabel], Node: m.Name}
	if s.Value == "" || h.hasSeen(s) {
		return true, nil
	}
	given := h.Manifest
	if m.ID != h.Store.ID() {
		given = nil
		_ = h.enquire(ctx, m, manifestChannel, manifestTimeout, &given) // the hash tells whether it came
	}
	if ManifestValue(given) != s.Value {
		return false, nil
	}
	cell := h.Self.Cell()
	take := func(apply func(*raftstore.Tx) error) error {
		return h.Store.Update(ctx, func(tx *raftstore.Tx) error {
			if fresh, err := see(tx, s); !fresh {
				return err
			}
			return apply(tx)
		})
	}
	failure := take(func(tx *raftstore.Tx) error {
		return h.Applier.Operate(tx, given, func() record.Cause { return record.Direct(tx, cell, s.by(), "cell", "--manifest") })
	})
	if failure == nil || ctx.Err() != nil || errors.Is(failure, raftstore.ErrLeadershipLost) {
		return true, failure
	}
	fault := status.Convert(failure).Message()
	h.Log.Error("a node's manifest was not applied", "from", m.Name, "error", fault)
	return true, take(func(tx *raftstore.Tx) error {
		settings.Put(tx, &Setting{Name: s.Name, Value: s.Value, Fault: fault})
		return record.Did(tx, cell, s.by(), "manifest.refused", "cell", record.Subject{"sha256": s.Value, "why": fault})
	})
}

// hasSeen reports whether the cell has dealt with this value from this node.
func (h *House) hasSeen(s *Setting) (seen bool) {
	_ = h.Store.Peek(func(tx *raftstore.Tx) error {
		last, err := settings.Get(tx, raftstore.Text(s.Name).Text(s.Node))
		seen = last.GetValue() == s.Value
		return err
	})
	return seen
}

// manifestDone reports whether this node's manifest has been dealt with, and each
// server that any manifest brought has been tried. Once true it stays so.
func (h *House) manifestDone() bool {
	if h.settled.Load() {
		return true
	}
	done := h.Manifest == nil || h.hasSeen(&Setting{Name: ManifestLabel, Value: ManifestValue(h.Manifest), Node: h.Node})
	_ = h.Store.Peek(func(tx *raftstore.Tx) error { done = done && shelf.Tried(tx); return nil })
	if done {
		h.settled.Store(true)
	}
	return done
}
