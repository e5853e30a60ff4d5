package body

import (
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

func isStaff(name string) bool {
	return name == Workshop || name == Critic || name == Grader || name == Identity || name == Security
}

// A Post is the work of one of the staff: what its model is told, and the tools that it alone has.
type Post struct {
	Brief func(tx *raftstore.Tx, a *ask.Ask) string
	Tools map[string]PostTool
}

// A PostTool is a routine tool of a post. It has either a Do or a Say. A
// door.Refusal from either becomes the result.
type PostTool struct {
	About string
	// Fields are its text arguments, each as "name: what it is". A "?" ends an optional name.
	Fields []string

	Do func(tx *raftstore.Tx, a *ask.Ask, cause record.Cause, args map[string]string) (result string, err error)
	// Say returns a phrase, which is filed as an ask that never governs. Its ending is the result.
	Say func(args map[string]string) (phrase string, err error)
}

func (t PostTool) builtIn() builtIn {
	return builtIn{t.About, object(t.Fields...), func(tx *raftstore.Tx, r *run, args map[string]string) (effect, error) {
		if t.Do != nil {
			result, err := t.Do(tx, r.ask, r.cause(), args)
			if err != nil {
				return nil, err
			}
			return nil, r.result(tx, result, false)
		}
		phrase, err := t.Say(args)
		if err != nil {
			return nil, err
		}
		req := r.child(phrase)
		req.ForBody = false
		req.From = req.From.As(principal.Body)
		r.ask.Tell(tx.Now(), r.body.Name+" said “"+phrase+"”")
		return nil, r.await(tx, req)
	}}
}

// Attest ends an ask to one of the staff, which has not been delivered, with a
// reply that a rule gave. The body signs it as it does any other.
func (c *Crew) Attest(tx *raftstore.Tx, a *ask.Ask, reply string) error {
	if err := ensure(tx, c.Desk.Self.Cell(), a.Body); err != nil {
		return err
	}
	t, err := c.turn(tx, a)
	if err != nil {
		return err
	}
	return t.reply(tx, reply)
}
