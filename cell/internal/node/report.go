package node

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/raftstore"
)

// A node tells the leader of itself when asked, on a channel of the cluster port:
// what it lacks, and its manifest, which is too large for a label.
const (
	lacksChannel    = "lacks"
	manifestChannel = "manifest"

	lacksTimeout    = 300 * time.Millisecond
	manifestTimeout = 3 * time.Second
	reportBytes     = 4 << 20
)

// Report answers the leader's questions about this node until ctx ends.
func (h *House) Report(ctx context.Context) {
	var channels sync.WaitGroup
	for channel, answer := range map[string]func() any{lacksChannel: func() any { return h.lacks() }, manifestChannel: func() any { return h.Manifest }} {
		ln := h.Store.Listen(channel)
		context.AfterFunc(ctx, func() { _ = ln.Close() })
		channels.Go(func() {
			for {
				conn, err := ln.Accept()
				if err != nil {
					return
				}
				_ = conn.SetDeadline(time.Now().Add(manifestTimeout))
				_ = json.NewEncoder(conn).Encode(answer()) // the leader asks again
				_ = conn.Close()
			}
		})
	}
	channels.Wait()
}

func (h *House) enquire(ctx context.Context, m raftstore.Member, channel string, timeout time.Duration, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := h.Store.Dial(ctx, m.ID, channel)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return json.NewDecoder(io.LimitReader(conn, reportBytes)).Decode(answer)
}

// needs returns a check for each thing that the cell needs of any node that may lead.
func needs(tx *raftstore.Tx) []func() error {
	checks := append(mind.Needs(tx), shelf.Needs(tx)...)
	if name := hold.CurrentHook(tx).URLEnv; name != "" {
		checks = append(checks, func() error {
			if _, err := secrets.Secret(name); err != nil {
				return fmt.Errorf("the webhook's URL: %w", err)
			}
			return nil
		})
	}
	return checks
}

// lacks lists the secrets and commands that the cell needs and this node does not have.
func (h *House) lacks() (lacks []string) {
	var checks []func() error
	_ = h.Store.Peek(func(tx *raftstore.Tx) error { checks = needs(tx); return nil }) // a store that cannot be read has stopped the node
	for _, check := range checks {
		if err := check(); err != nil {
			lacks = append(lacks, err.Error())
		}
	}
	return lacks
}

// lacksOf returns what each member lacks. One that does not answer at once lacks nothing that is known.
func (h *House) lacksOf(ctx context.Context, members []raftstore.Member) [][]string {
	all, needed := make([][]string, len(members)), false
	_ = h.Store.Peek(func(tx *raftstore.Tx) error {
		for i, m := range members {
			if s, err := settings.Get(tx, valueKey(ManifestLabel, m.Labels[ManifestLabel])); err == nil && s.Fault != "" {
				all[i] = []string{"its --manifest was not applied: " + s.Fault}
			}
		}
		needed = len(needs(tx)) > 0
		return nil
	})
	var asking sync.WaitGroup
	for i, m := range members {
		if !needed {
			break
		}
		asking.Go(func() {
			var lacks []string
			if m.ID == h.Store.ID() {
				lacks = h.lacks()
			} else {
				_ = h.enquire(ctx, m, lacksChannel, lacksTimeout, &lacks)
			}
			all[i] = append(all[i], lacks...)
		})
	}
	asking.Wait()
	return all
}
