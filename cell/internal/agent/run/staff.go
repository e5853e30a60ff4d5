package run

import (
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// A Role is the work of one of the staff: what its model is told, and the tools that it alone has.
type Role struct {
	Brief func(tx *raftstore.Tx, a *ask.Ask) string
	Tools map[string]RoleTool
}

// A RoleTool is a routine tool of a role. It has either a Do or a Say. A
// rpc.Refusal from either becomes the result.
type RoleTool struct {
	About string
	// Fields are its text arguments, each as "name: what it is". A "?" ends an optional name.
	Fields []string

	Do func(tx *raftstore.Tx, a *ask.Ask, cause record.Cause, args map[string]string) (result string, err error)
	// Say returns a phrase, which is filed as an ask that never governs. Its ending is the result.
	Say func(args map[string]string) (phrase string, err error)
}

func (t RoleTool) builtIn() builtIn {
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
