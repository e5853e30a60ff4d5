package studio

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A withdrawal rests an agent or decommissions it.
type withdrawal struct {
	Body string `json:"body"`
	Rung string `json:"rung"`
}

func newWithdrawal(tx *raftstore.Tx, within token.Scope, name, rung string) (withdrawal, error) {
	_, err := findAgent(tx, within, name)
	return withdrawal{name, rung}, err
}

func (w withdrawal) weigh(tx *raftstore.Tx) (hold.Terms, error) {
	b := body.Find(tx, w.Body)
	if b.Rung == w.Rung || !b.IsLive() {
		return hold.Terms{}, rpc.Conflict("%s is %s already", w.Body, b.Rung)
	}
	return b.WithdrawalTerms(tx, w.Rung), nil
}

func (s *Service) withdrawDeed() *hold.Deed[withdrawal] {
	return &hold.Deed[withdrawal]{
		Kind:  "body.withdraw",
		Weigh: func(tx *raftstore.Tx, w withdrawal) (hold.Terms, error) { return w.weigh(tx) },
		Impact: func(tx *raftstore.Tx, w withdrawal) ([]*hold.Touch, error) {
			b := body.Find(tx, w.Body)
			words := fmt.Sprintf("has %s in hand%s", rpc.Count(run.InHand(tx, b.Name), "ask"), body.Reach(b.Spec()))
			return []*hold.Touch{{Kind: "body", Name: w.Body, Words: words}}, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, w withdrawal) error {
			if err := s.bodies.Withdraw(tx, on.Cause, body.Find(tx, w.Body), w.Rung); err != nil {
				return err
			}
			return on.Done(tx, "%s is %s. “restore %[1]s” seats it again.", w.Body, w.Rung)
		},
	}
}
