package calls

import (
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// This file is how calls lose their words, and are pruned.

// place erases a call's arguments or its result, whichever has the words.
var place = erase.Beside(calls, func(tx *raftstore.Tx, c *Call, w sought.Words) *erase.Found {
	has := func(commitment string) bool {
		text, _ := record.AttachedText(tx, commitment) // any fault is kept by the transaction
		return commitment != "" && w.In(text)
	}
	inArguments, inResult := has(c.Arguments), has(c.Result)
	if !inArguments && !inResult {
		return nil
	}
	a, _ := ask.Find(tx, c.AskId) // it may have been pruned
	found := &erase.Found{Kind: "call", Name: c.Id, For: a.GetForPeer(), Evidence: true}
	found.Erase = func(tx *raftstore.Tx, _ record.Cause) error {
		if inResult {
			record.Detach(tx, c.Result)
		}
		if inArguments {
			c.forgetArguments(tx)
		}
		return nil
	}
	return found
})

// forgetArguments leaves to a hold, which shares them, those of a call that was held.
func (c *Call) forgetArguments(tx *raftstore.Tx) {
	if c.HoldId == "" {
		record.Detach(tx, c.Arguments)
	}
	for _, hash := range c.Mentions {
		mentions.Delete(tx, raftstore.Num(uint64(hash))+c.key())
	}
	if c.Mentions != nil {
		c.Mentions = nil
		calls.Put(tx, c)
	}
}

func series(env *kernel.Env) prune.Series {
	return prune.Of("calls", calls, func(tx *raftstore.Tx) func(*Call) prune.Row {
		return func(c *Call) prune.Row {
			forget := func() {
				record.Detach(tx, c.Result)
				c.forgetArguments(tx)
			}
			return prune.Row{
				Key: c.key(), Scope: c.Scope, Began: c.At, EraseWords: forget,
				Settled: func() int64 {
					if policy.Charged(tx, c.Id) {
						return 0
					}
					return env.Asks.SettledWith(tx, c.AskId, c.At)
				},
				Delete: func() {
					forget()
					for _, person := range c.people() {
						parts.Delete(tx, raftstore.Text(person)+c.key())
					}
					calls.Delete(tx, c.key())
				},
			}
		}
	})
}
