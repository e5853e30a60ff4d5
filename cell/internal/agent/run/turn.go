package run

import (
	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// A turn is one ask and its body, within one transaction.
type turn struct {
	runner *Runner
	body   *body.Body
	ask    *ask.Ask
	words  string
}

func (c *Runner) turn(tx *raftstore.Tx, a *ask.Ask) (turn, error) {
	b, err := body.Of(tx, a)
	if err != nil {
		return turn{}, err
	}
	text, err := a.Text(tx)
	if err != nil {
		return turn{}, err
	}
	return turn{c, b, a, text.Words()}, nil
}

// cause returns the cause of what the body does in this turn.
func (t turn) cause() record.Cause { return t.body.Cause(t.runner.Cell(), t.ask) }

// reply ends the ask with its body's signed reply.
func (t turn) reply(tx *raftstore.Tx, text string) error {
	return t.runner.Bodies.Reply(tx, t.body, t.ask, text)
}
