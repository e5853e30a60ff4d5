package node

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/cluster"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/notify"
	"github.com/cellward/cellward/cell/internal/org/signin"
	"github.com/cellward/cellward/raftstore"
)

const (
	lacksTimeout    = 300 * time.Millisecond
	manifestTimeout = 3 * time.Second
)

// A reporter tells the leader of this node when asked.
type reporter struct {
	UnimplementedReportServiceServer
	node *Manager
}

// GetLacks implements ReportServiceServer.
func (r reporter) GetLacks(context.Context, *GetLacksRequest) (*GetLacksResponse, error) {
	return &GetLacksResponse{Lacks: r.node.lacks()}, nil
}

// GetManifest implements ReportServiceServer.
func (r reporter) GetManifest(context.Context, *GetManifestRequest) (*GetManifestResponse, error) {
	text, err := json.Marshal(r.node.Manifest)
	return &GetManifestResponse{Json: text}, err
}

// lacksAt returns what a member lacks. One that does not answer at once lacks nothing that is known.
func (m *Manager) lacksAt(ctx context.Context, member raftstore.Member) []string {
	if member.ID == m.Store.ID() {
		return m.lacks()
	}
	get := func(ctx context.Context, node grpc.ClientConnInterface) (*GetLacksResponse, error) {
		return NewReportServiceClient(node).GetLacks(ctx, &GetLacksRequest{})
	}
	reply, _ := cluster.AtNode(ctx, m.Cluster, member.ID, lacksTimeout, get)
	return reply.GetLacks()
}

// manifestAt returns a member's manifest, or nil if it has none or does not give it.
func (m *Manager) manifestAt(ctx context.Context, member raftstore.Member) (given *manifest.Manifest) {
	if member.ID == m.Store.ID() {
		return m.Manifest
	}
	get := func(ctx context.Context, node grpc.ClientConnInterface) (*GetManifestResponse, error) {
		return NewReportServiceClient(node).GetManifest(ctx, &GetManifestRequest{})
	}
	reply, err := cluster.AtNode(ctx, m.Cluster, member.ID, manifestTimeout, get)
	if err != nil || json.Unmarshal(reply.Json, &given) != nil {
		return nil
	}
	return given
}

// needs returns a check for each thing that the cell needs of any node that may lead.
func needs(tx *raftstore.Tx) []func() error {
	return slices.Concat(mind.Needs(tx), shelf.Needs(tx), notify.Needs(tx), signin.Needs(tx))
}

// lacks lists the secrets and commands that the cell needs and this node does not have.
func (m *Manager) lacks() (lacks []string) {
	var checks []func() error
	// a store that cannot be read has stopped the node
	_ = m.Store.Peek(func(tx *raftstore.Tx) error { checks = needs(tx); return nil })
	for _, check := range checks {
		if err := check(); err != nil {
			lacks = append(lacks, err.Error())
		}
	}
	return lacks
}

// lacksOf returns what each member lacks.
func (m *Manager) lacksOf(ctx context.Context, members []raftstore.Member) [][]string {
	all, needed := make([][]string, len(members)), false
	_ = m.Store.Peek(func(tx *raftstore.Tx) error {
		for i, member := range members {
			if s, err := settings.Get(tx, valueKey(ManifestLabel, member.Labels[ManifestLabel])); err == nil && s.Fault != "" {
				all[i] = []string{"its --manifest was not applied: " + s.Fault}
			}
		}
		needed = len(needs(tx)) > 0
		return nil
	})
	var asking sync.WaitGroup
	for i, member := range members {
		if !needed {
			break
		}
		asking.Go(func() {
			all[i] = append(all[i], m.lacksAt(ctx, member)...)
		})
	}
	asking.Wait()
	return all
}
