package peer

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// An Inbound is the cell as its seam sees it, on any node. What a follower has
// verified goes on to the leader.
type Inbound struct {
	UnimplementedRelayServiceServer
	Router *Router
}

const (
	// A node says that it is busy once it has been this long without a leader.
	// An ordinary election is shorter, and parks nothing.
	leaderless    = 2 * time.Second
	reportTimeout = 2 * time.Second
)

// Self implements seam.Cell.
func (in *Inbound) Self() (seam.Self, bool) {
	r := in.Router
	cell, err := r.Identity.Load()
	leader, _ := r.Store.Leader()
	if err != nil || leader.ID == "" && time.Since(leader.Since) > leaderless {
		return seam.Self{}, false
	}
	return seam.Self{
		Name: cell.Name, Key: cell.Key, Lineage: cell.Lineage, Epoch: cell.Epoch,
		Addresses: r.Advertised(r.Store), Leads: leader.Here,
	}, true
}

// Peer implements seam.Cell.
func (in *Inbound) Peer(name string) (known seam.Peer, ok bool) {
	err := in.Router.Store.Peek(func(tx *raftstore.Tx) error {
		p, err := find(tx, name)
		if err == nil {
			known = seam.Peer{
				Name: p.Name, DID: did.DID(p.Did), Was: p.earlierKeys(), Unmet: p.Unmet, Follows: p.FollowsKeys,
				Epoch:     p.Epoch,
				Addresses: p.Addresses, Advertised: p.Advertised, Closed: p.CutUntil != 0,
			}
		}
		return err
	})
	return known, err == nil
}

// Met implements seam.Cell. Only the leader dials.
func (in *Inbound) Met(ctx context.Context, s seam.Sighting) error {
	return in.Router.change(ctx, s.Name, func(tx *raftstore.Tx, p *Peer) error { return in.Router.noteSighting(tx, p, s) })
}

// Receive implements seam.Cell.
func (in *Inbound) Receive(ctx context.Context, from seam.Verified, messages [][]byte) (answer []byte, err error) {
	batch := &DeliverRequest{Cell: from.Cell, Did: string(from.DID), Epoch: from.Epoch, Messages: messages}
	err = in.Router.Cluster.AtLeader(ctx, func(ctx context.Context) (err error) {
		answer, err = in.Router.receive(ctx, batch)
		return err
	}, func(ctx context.Context, leader grpc.ClientConnInterface) error {
		response, err := NewRelayServiceClient(leader).Deliver(ctx, batch)
		answer = response.GetAnswer()
		return err
	})
	if err != nil {
		in.Router.Log.Debug("told a peer to try later", "peer", from.Cell, "cause", err)
	}
	return answer, err
}

// Deliver implements RelayServiceServer.
func (in *Inbound) Deliver(ctx context.Context, batch *DeliverRequest) (*DeliverResponse, error) {
	response := &DeliverResponse{}
	return response, in.Router.Cluster.Here(ctx, func(ctx context.Context) (err error) {
		response.Answer, err = in.Router.receive(ctx, batch)
		return err
	})
}

// Refused implements seam.Cell.
func (in *Inbound) Refused(r seam.Refusal) {
	in.Router.Log.Warn("the seam refused a message", "claimed", r.Claimed, "cause", r.Cause, "remote", r.Remote)
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	report := &ReportRequest{
		Claimed: r.Claimed, Did: string(r.DID), Cause: string(r.Cause), Remote: r.Remote, Dialled: r.Dialled,
	}
	// Without a leader, the log line is all that is kept.
	_ = in.Router.Cluster.AtLeader(ctx, func(ctx context.Context) error {
		_, err := in.Report(ctx, report)
		return err
	}, func(ctx context.Context, leader grpc.ClientConnInterface) error {
		_, err := NewRelayServiceClient(leader).Report(ctx, report)
		return err
	})
}

// Report implements RelayServiceServer.
func (in *Inbound) Report(ctx context.Context, report *ReportRequest) (*ReportResponse, error) {
	return &ReportResponse{}, in.Router.Cluster.Here(ctx, func(ctx context.Context) error {
		return in.Router.Store.Update(ctx, func(tx *raftstore.Tx) error { return in.Router.noteRefusal(tx, report) })
	})
}
