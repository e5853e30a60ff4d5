package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/notify"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// policyService is the doors to policies and notifiers. Each change is a manifest of one entry.
type policyService struct {
	cellwardv1.UnimplementedPolicyServiceServer
	*Applier
}

// setEntry files the manifest that has a request as the one entry of a section.
func (ap *Applier) setEntry(ctx context.Context, section string, req proto.Message) (*cellwardv1.Hold, error) {
	entry, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(req)
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	m, err := manifest.Check(map[string][]json.RawMessage{section: {entry}})
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	return ap.deed.AtDoor(ctx, func(tx *raftstore.Tx) (order, error) {
		_, err := ap.checkNames(tx, m, nil)
		return order{Manifest: m}, err
	})
}

// SetPolicy implements cellwardv1.PolicyServiceServer.
func (s policyService) SetPolicy(ctx context.Context, req *cellwardv1.SetPolicyRequest) (*cellwardv1.Hold, error) {
	return s.setEntry(ctx, "policies", req)
}

// SetNotifier implements cellwardv1.PolicyServiceServer.
func (s policyService) SetNotifier(ctx context.Context, req *cellwardv1.SetNotifierRequest) (*cellwardv1.Hold, error) {
	return s.setEntry(ctx, "notifiers", req)
}

// RemovePolicy implements cellwardv1.PolicyServiceServer.
func (s policyService) RemovePolicy(
	ctx context.Context, req *cellwardv1.RemovePolicyRequest,
) (*cellwardv1.Hold, error) {
	return s.deed.AtDoor(ctx, func(tx *raftstore.Tx) (order, error) {
		if policy.Find(tx, req.Name) == nil {
			return order{}, rpc.Missing("there is no policy named %s; `cellward policy ls` lists them", rpc.Quote(req.Name))
		}
		return order{Manifest: &manifest.Manifest{}, Remove: "policies/" + req.Name}, nil
	})
}

// RemoveNotifier implements cellwardv1.PolicyServiceServer.
func (s policyService) RemoveNotifier(
	ctx context.Context, req *cellwardv1.RemoveNotifierRequest,
) (*cellwardv1.Hold, error) {
	return s.deed.AtDoor(ctx, func(tx *raftstore.Tx) (order, error) {
		if _, ok := notify.Find(tx, req.Name); !ok || req.Name == "" {
			return order{}, rpc.Missing("there is no notifier named %s; `cellward notifier ls` lists them", rpc.Quote(req.Name))
		}
		return order{Manifest: &manifest.Manifest{}, Remove: "notifiers/" + req.Name}, nil
	})
}

// ListNotifiers implements cellwardv1.PolicyServiceServer.
func (s policyService) ListNotifiers(
	ctx context.Context, _ *cellwardv1.ListNotifiersRequest,
) (*cellwardv1.ListNotifiersResponse, error) {
	res := &cellwardv1.ListNotifiersResponse{}
	return res, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		for _, spec := range notify.All(tx) {
			res.Notifiers = append(res.Notifiers, notify.Show(tx, spec))
		}
		return nil
	})
}

// viewWhole reads for a seat that sees the whole cell, as a limit's total is of the whole cell.
func (s policyService) viewWhole(ctx context.Context, read func(*raftstore.Tx) error) error {
	if !rpc.From(ctx).Sees(string(s.Cell().Scope)) {
		return rpc.ErrNotConfirmed
	}
	return s.Store.View(ctx, read)
}

// ListPolicies implements cellwardv1.PolicyServiceServer.
func (s policyService) ListPolicies(
	ctx context.Context, req *cellwardv1.ListPoliciesRequest,
) (*cellwardv1.ListPoliciesResponse, error) {
	res := &cellwardv1.ListPoliciesResponse{}
	return res, s.viewWhole(ctx, func(tx *raftstore.Tx) (err error) {
		var all []*cellwardv1.Policy
		for _, p := range policy.All(tx) {
			all = append(all, p.Show(tx))
		}
		res.Policies, res.NextPageToken, err = rpc.PageByName(req, all, (*cellwardv1.Policy).GetName)
		return err
	})
}

// TestPolicy implements cellwardv1.PolicyServiceServer.
func (s policyService) TestPolicy(
	ctx context.Context, req *cellwardv1.TestPolicyRequest,
) (*cellwardv1.TestPolicyResponse, error) {
	res := &cellwardv1.TestPolicyResponse{}
	return res, s.viewWhole(ctx, func(tx *raftstore.Tx) error {
		offer, err := shelf.Find(tx, strings.TrimSpace(req.Tool))
		if err != nil {
			return err
		}
		arguments, err := mcp.Prepare(offer.Schema, req.Arguments)
		if err != nil {
			return rpc.Invalid("no such call is ever made, since %v", err)
		}
		call := offer.CallWith(arguments)
		call.Body, call.Asker = rpc.Name(req.Body), cmp.Or(rpc.Name(req.Asker), rpc.From(ctx).Caller())
		call.Scope, err = s.Asks.Level(tx, s.Cell().Scope, req.Scope)
		if err != nil {
			return err
		}
		v, err := policy.Weigh(tx, call)
		if err != nil {
			return err
		}
		res.Class, res.Policies = v.Class, v.Show()
		res.Words, err = s.describeVerdict(tx, offer, call, v)
		return err
	})
}

func (s policyService) describeVerdict(
	tx *raftstore.Tx, offer shelf.Offer, call policy.Call, v policy.Verdict,
) (string, error) {
	switch v.Class {
	case hold.Forbidden:
		return "It is refused: " + v.Refusal() + ".", nil
	case hold.Routine:
		return "It runs at once, with nobody's Yes.", nil
	}
	terms := offer.Terms(v)
	terms.Scope = call.Scope
	needs, err := s.Holds.WouldNeed(tx, terms, call.Asker)
	return "It holds for " + needs + ".", err
}
