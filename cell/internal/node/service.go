package node

import (
	"bufio"
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/peer"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// service is the doors to the cell and its nodes.
type service struct {
	cellwardv1.UnimplementedCellServiceServer
	*Manager
	copies *record.Copies
}

// GetCell implements cellwardv1.CellServiceServer.
func (s *service) GetCell(ctx context.Context, _ *cellwardv1.GetCellRequest) (shown *cellwardv1.Cell, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		cell := s.Cell()
		universe, err := level.Get(tx, cell.Scope)
		shown = &cellwardv1.Cell{
			Name: cell.Name, Did: string(cell.Key.DID()), Scope: string(cell.Scope),
			Mode: universe.GetMode(), Epoch: cell.Epoch, Peers: peer.List(tx), Lineage: cell.Lineage,
		}
		if rpc.From(ctx).Governs() {
			shown.Warnings = s.Applier.Warnings(tx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	members, err := s.Store.Members()
	lacks := make([][]string, len(members))
	if rpc.From(ctx).Governs() {
		lacks = s.lacksOf(ctx, members)
	}
	for i, m := range members {
		shown.Nodes = append(shown.Nodes, show(m))
		shown.Nodes[i].Lacks = lacks[i]
		shown.Nodes[i].Down = s.Stats.IsDown(m.Name)
		if m.ID == s.Store.ID() {
			shown.Leader = m.Name
		}
	}
	return shown, err
}

func show(m raftstore.Member) *cellwardv1.Node {
	return &cellwardv1.Node{
		Name: m.Name, Http: m.Labels[HTTPLabel], Voter: m.Voter, Cluster: m.Addr, Seam: m.Labels[SeamLabel],
	}
}

// ListNodes implements cellwardv1.CellServiceServer.
func (s *service) ListNodes(
	ctx context.Context, req *cellwardv1.ListNodesRequest,
) (*cellwardv1.ListNodesResponse, error) {
	if err := s.Store.View(ctx, func(*raftstore.Tx) error { return nil }); err != nil {
		return nil, err
	}
	members, err := s.Store.Members()
	if err != nil {
		return nil, err
	}
	reachable := s.Store.Reachable(ctx, members)
	var nodes []*cellwardv1.NodeHealth
	for _, m := range members {
		up := slices.ContainsFunc(reachable, func(other raftstore.Member) bool { return other.ID == m.ID })
		node := show(m)
		node.Down = m.Voter && !up
		nodes = append(nodes, &cellwardv1.NodeHealth{Node: node, Leads: m.ID == s.Store.ID(), Up: up})
	}
	page := &cellwardv1.ListNodesResponse{}
	page.Nodes, page.NextPageToken, err = rpc.PageByName(req, nodes,
		func(n *cellwardv1.NodeHealth) string { return n.Node.Name })
	return page, err
}

// TransferLead implements cellwardv1.CellServiceServer. The leader changes on purpose, so
// the call is repeated at its successor. The node's ID is kept with the call's key, and
// the repeat means the same node.
func (s *service) TransferLead(ctx context.Context, req *cellwardv1.TransferLeadRequest) (*cellwardv1.Cell, error) {
	ctx, cancel := context.WithTimeout(ctx, raftstore.TransferTimeout)
	defer cancel()
	shown, err := s.transferLead(ctx, req)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, refusal(raftstore.ErrTransferTimeout)
	}
	return shown, err
}

func (s *service) transferLead(ctx context.Context, req *cellwardv1.TransferLeadRequest) (*cellwardv1.Cell, error) {
	successor, objection := s.member(req.To)
	if req.To == "" {
		successor, objection = s.Store.Heir(ctx)
	}
	call := rpc.From(ctx)
	id, err := rpc.Do(ctx, s.Store, func(tx *raftstore.Tx) (string, error) {
		if objection != nil {
			return "", refusal(objection)
		}
		subject := record.Subject{"id": successor.ID}
		return successor.ID, record.AppendBy(tx, s.Cell(), call.Who(), "node.lead-asked", "nodes/"+successor.Name, subject)
	})
	if err != nil {
		return nil, err
	}
	if err := s.Store.Transfer(ctx, id); err != nil && !errors.Is(err, raftstore.ErrNotFound) {
		return nil, refusal(err)
	}
	return s.GetCell(ctx, nil)
}

// member returns the node with a name, or a 404.
func (s *service) member(name string) (raftstore.Member, error) {
	members, err := s.Store.Members()
	if err != nil {
		return raftstore.Member{}, err
	}
	var names []string
	for _, m := range members {
		if m.Name == rpc.Name(name) {
			return m, nil
		}
		names = append(names, m.Name)
	}
	all := strings.Join(names, ", ")
	return raftstore.Member{}, rpc.Missing("there is no node named %s; the nodes are %s", rpc.Quote(name), all)
}

func refusal(err error) error {
	if r, ok := errors.AsType[raftstore.Refusal](err); ok {
		return rpc.Conflict("%s", string(r))
	}
	return err
}

// Backup implements cellwardv1.CellServiceServer. Any node serves it, once that is a fact.
func (s *service) Backup(
	_ *cellwardv1.BackupRequest, stream grpc.ServerStreamingServer[cellwardv1.BackupResponse],
) error {
	if _, err := s.copies.Begin(stream.Context(), "backup.taken", map[string]string{"node": s.Node}); err != nil {
		return err
	}
	w := bufio.NewWriterSize(chunker{stream}, chunkBytes)
	if err := s.Store.Backup(w); err != nil {
		return err
	}
	return w.Flush()
}

const chunkBytes = 256 << 10

type chunker struct {
	stream grpc.ServerStreamingServer[cellwardv1.BackupResponse]
}

func (c chunker) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkBytes) {
		if err := c.stream.Send(&cellwardv1.BackupResponse{Data: slices.Clone(chunk)}); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
