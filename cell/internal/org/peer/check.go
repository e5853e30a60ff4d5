package peer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// CheckPeer implements cellwardv1.PeerServiceServer.
func (s *service) CheckPeer(
	ctx context.Context, req *cellwardv1.CheckPeerRequest,
) (*cellwardv1.CheckPeerResponse, error) {
	r := s.Router
	err := r.Store.View(ctx, func(tx *raftstore.Tx) error {
		_, err := r.named(tx, req.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	paths, err := r.Host.Check(ctx, req.Name)
	if err != nil {
		return nil, rpc.Conflict("%v", err)
	}
	checked := &cellwardv1.CheckPeerResponse{Advice: advise(req.Name, paths, r.Advertised(r.Store))}
	for _, p := range paths {
		shown := &cellwardv1.PeerPath{
			Address: p.Address, Transport: p.Transport, Joined: p.Joined, Works: p.Fault == "", Why: p.Fault,
		}
		if p.Answered {
			shown.RoundTrip = durationpb.New(p.RoundTrip)
			shown.ClockSkew = durationpb.New(p.Skew)
		}
		checked.Paths = append(checked.Paths, shown)
	}
	return checked, nil
}

// advise says what to do if no path to a peer works. own are our nodes' seam addresses.
func advise(name string, paths []seam.Path, own []string) string {
	var silent, told []string
	for _, p := range paths {
		switch {
		case p.Fault == "":
			return ""
		case !p.Silent:
			told = append(told, p.Fault+".")
		case !p.Joined:
			silent = append(silent, strings.TrimPrefix(p.Address, seam.RelayScheme))
		}
	}
	if told != nil {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(told))), "\n")
	}
	ways := "Check that " + name + " is running. Then any one of these will do:\n"
	if silent != nil {
		ways += fmt.Sprintf("- Open UDP or TCP from each of our nodes to %s.\n", strings.Join(slices.Compact(silent), ", "))
	}
	return ways + fmt.Sprintf("- Open UDP or TCP from each of its nodes to %s, and have it add our `peer invite`.\n"+
		"- Run `cellward relay` where both cells can reach it, and have each add the other's `peer invite --relay`.",
		strings.Join(own, ", "))
}
