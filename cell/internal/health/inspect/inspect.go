// Package inspect is the work of the kernel's intentions that answer no watch:
// Security, Cost, Business and Compliance. Each says what it finds in an
// observation beneath its own marker, which wakes whatever is interested.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/health/nodestat"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

var said = raftstore.NewTable("said", func(s *Said) raftstore.Key { return raftstore.Text(s.Matter) })

// An inspector is the leader's loops for those intentions.
type inspector struct {
	*kernel.Env
	stats *nodestat.Collector
}

// Module returns what the inspections add to a cell.
func Module(env *kernel.Env, stats *nodestat.Collector) kernel.Module {
	i := &inspector{Env: env, stats: stats}
	return kernel.Module{
		Name:        "inspect",
		Needs:       []string{"intent", "nodestat"},
		Phrases:     []ask.Phrase{i.auditPhrase()},
		Listeners:   []ask.Listener{noteFailure},
		LeaderLoops: kernel.Loops{"findings": i.loopLook, "failures": i.loopFailures, "audits": i.loopAudit},
	}
}

// A finding is something for one of the kernel's intentions to say.
type finding struct {
	by    string
	scope string // by default, the universe
	words string
	// initiators are the people whose work it tells of.
	initiators []string

	matter, gist string // as in a Said
}

// observe sets a finding's observation, unless its intention rests.
func (i *inspector) observe(tx *raftstore.Tx, f finding) error {
	in := intent.Own(tx, f.by)
	if in == nil {
		return nil
	}
	if f.matter != "" {
		said.Put(tx, &Said{Matter: f.matter, Gist: f.gist, At: tx.Now().UnixNano()})
	}
	in.Woke(tx, "")
	cause := in.Cause(i.Cell())
	cause.Scope = cmp.Or(f.scope, cause.Scope)
	cause.Initiators = f.initiators
	_, err := intent.Mark(tx, cause, in.Marker, record.Observation, f.words)
	return err
}

func last(tx *raftstore.Tx, matter string) *Said {
	s, _ := said.Get(tx, raftstore.Text(matter)) // any fault but a missing row is kept by the transaction
	return s
}

// loopLook has Security and Cost say what is news. It writes only if something is. It runs on the leader.
func (i *inspector) loopLook(ctx context.Context) error {
	for ticks := time.Tick(lookEvery); ; {
		var news bool
		err := i.Store.Peek(func(tx *raftstore.Tx) error { news = len(i.news(tx)) > 0; return nil })
		if err == nil && news {
			err = i.Store.Update(ctx, func(tx *raftstore.Tx) error {
				for _, f := range i.news(tx) {
					if err := i.observe(tx, f); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (i *inspector) news(tx *raftstore.Tx) (news []finding) {
	for _, f := range append(append(refusedRequests(tx, i.stats.Last()), keys(tx)...), budgets(tx)...) {
		if intent.Own(tx, f.by) != nil && last(tx, f.matter).GetGist() != f.gist {
			news = append(news, f)
		}
	}
	return news
}

// refusedRequests speaks seldom, so that a stranger at the door cannot fill the record.
func refusedRequests(tx *raftstore.Tx, p *nodestat.Reading) []finding {
	const matter = "knocks"
	if p == nil || p.Refused < manyKnocks || last(tx, matter).GetAt() > tx.Now().Add(-knocksRest).UnixNano() {
		return nil
	}
	host, refused := p.Loudest()
	return []finding{{
		by: intent.Security, matter: matter, gist: tx.Now().String(),
		words: fmt.Sprintf("%d knocks were refused in %d minutes, %d of them from %s",
			p.Refused, nodestat.Minutes, refused, host),
	}}
}

// keys speaks once for each pin, however many other keys are offered in its place.
func keys(tx *raftstore.Tx) (found []finding) {
	for _, p := range peer.List(tx) {
		if p.OfferedDid != "" {
			found = append(found, finding{
				by: intent.Security, matter: "key " + p.Name, gist: p.Did,
				words: fmt.Sprintf("the address of peer %s answers with another key, and is refused; "+
					"ask its operator before you accept that. It offers %s, and is pinned to %s",
					p.Name, p.OfferedDid, p.Did),
			})
		}
	}
	return found
}

func budgets(tx *raftstore.Tx) (found []finding) {
	for b := range body.Living(tx) {
		report := func(matter, gist, words string) {
			found = append(found, finding{
				by: intent.Cost, scope: b.Scope, matter: matter + " " + b.Name, gist: gist, words: words,
			})
		}
		if why, unbound := rpc.Refusal(body.CheckBudget(tx, b.Spec())); unbound {
			report("unbound budget", why, why)
		}
		for _, gauge := range b.Budget().Gauges(tx) {
			how := standing(gauge.Spent, gauge.Limit)
			if gauge.Spent == 0 || how == "" {
				continue
			}
			matter := "budget"
			if gauge.InTokens {
				matter = "token budget"
			}
			words := fmt.Sprintf("%s has %s its budget for today, %s; “refill %[1]s” adds to it", b.Name, how, gauge)
			report(matter, fmt.Sprint(mind.Today(tx, b.Name).Day, gauge.Limit, how), words)
		}
	}
	return found
}

func standing(spent, budget uint64) string {
	switch {
	case spent >= budget:
		return "spent"
	case 100*spent >= nearPercent*budget:
		return "nearly spent"
	}
	return ""
}
