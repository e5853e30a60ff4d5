package peer

import (
	"context"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A drill is a partition on purpose. The cell makes only its cut, which ends by itself;
// its asker's command does the rest.
type drill struct {
	Name    string `json:"name"`
	Seconds uint32 `json:"seconds"`
	Asks    uint32 `json:"asks"`
}

func (d drill) length() time.Duration { return time.Duration(d.Seconds) * time.Second }

func (r *Router) drillDeed() *hold.Deed[drill] {
	return &hold.Deed[drill]{
		Kind: "peer.drill", Weigh: r.weighDrill, Run: beginDrill,
		Impact: func(tx *raftstore.Tx, d drill) ([]*hold.Touch, error) { return r.impact(tx, Given{Name: d.Name}) },
	}
}

func (r *Router) weighDrill(tx *raftstore.Tx, d drill) (hold.Terms, error) {
	p, err := r.named(tx, d.Name)
	if err != nil {
		return hold.Terms{}, err
	}
	if p.CutUntil != 0 {
		return hold.Terms{}, rpc.Conflict("the seam to cell %s is cut already; heal it first", d.Name)
	}
	words := fmt.Sprintf("Drill a partition from cell %s. Cut the seam for at most %s, in which all asks for it park. "+
		"File %s for its echo, move this cell's lead, heal the seam, and check the answers.",
		d.Name, d.length(), rpc.Count(int(d.Asks), "marked ask"))
	return hold.Terms{Class: hold.Consequential, Words: words}, nil
}

func beginDrill(tx *raftstore.Tx, on hold.Occasion, d drill) error {
	p, err := find(tx, d.Name)
	if err != nil {
		return err
	}
	subject := p.cut(tx, d.length())
	if err := on.Append(tx, "peer.cut", p.ref(), subject); err != nil {
		return err
	}
	return on.Done(tx, "The seam to cell %s is cut for at most %s.", d.Name, d.length())
}

// DrillPeer implements cellwardv1.PeerServiceServer.
func (s *service) DrillPeer(ctx context.Context, req *cellwardv1.DrillPeerRequest) (*cellwardv1.Hold, error) {
	length := defaultCut
	if req.Duration != nil {
		length = req.Duration.AsDuration()
	}
	if length < time.Second || length > longestDrill || req.Asks > drillAsks {
		return nil, rpc.Invalid("a drill's cut lasts from 1 second to %.0f minutes, and it has at most %d asks",
			longestDrill.Minutes(), drillAsks)
	}
	return s.drill.AtDoor(ctx, hold.Given(drill{req.Name, uint32(length.Seconds()), req.Asks}))
}
