package intent

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/cadence"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Service is the ask.Target of intentions, the acts on them, and their doors.
type Service struct {
	cellwardv1.UnimplementedIntentionServiceServer
	*kernel.Env

	rest, restart *hold.Deed[selection]
	gate          *hold.Deed[gated]
}

// A selection is some intentions, all within a level.
type selection struct {
	Scope token.Scope `json:"scope"`
	IDs   []string    `json:"intentions"`
	// Also is what else the words that picked them have done, for the reply.
	Also string `json:"also,omitempty"`
}

// New returns the intentions of a cell. The acts on them hold only for another's; one's own are routine.
func New(env *kernel.Env) *Service {
	s := &Service{Env: env}
	s.rest = s.deed("intention.rest", "Rest", "Rested", Standing, s.restOne)
	s.restart = s.deed("intention.restart", "Restart", "Restarted", Rested,
		func(tx *raftstore.Tx, cause record.Cause, in *Intention) error {
			return in.stand(tx, cause)
		})
	s.gate = s.gateDeed()
	return s
}

// Module returns what intentions add to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:    "intent",
		Needs:   []string{"marker"},
		Deeds:   []hold.Definition{s.rest, s.restart, s.gate},
		Phrases: s.phrases(),
		Places:  []erase.Place{erase.In(intentions, s.look)},
		Waiters: map[string]ask.Waiter{waiter: s.runEnded},
		Parts:   kernel.Parts{Targets: ask.Targets{Intentions: s}},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterIntentionServiceServer(r, s)
		},
		LeaderLoops: kernel.Loops{"clock": s.loopClock, "wakes": s.loopWakes},
	}
}

// deed defines an act on the selected intentions that have a status.
func (s *Service) deed(
	kind, do, done, status string, change func(*raftstore.Tx, record.Cause, *Intention) error,
) *hold.Deed[selection] {
	chosen := func(tx *raftstore.Tx, picks selection) (all []*Intention, err error) {
		for _, id := range picks.IDs {
			in, err := find(tx, picks.Scope, id)
			if err == nil && in.Status == Rested && status == Rested {
				err = s.checkRestart(tx, in)
			}
			if err != nil {
				return nil, err
			} else if in.Status == status {
				all = append(all, in)
			}
		}
		if len(all) == 0 {
			return nil, rpc.Conflict("that intention is not %s", status)
		}
		return all, nil
	}
	return &hold.Deed[selection]{
		Kind: kind,
		Weigh: func(tx *raftstore.Tx, picks selection) (hold.Terms, error) {
			all, err := chosen(tx, picks)
			words := do + " " + name(all) + "."
			var parts []hold.Terms // each answers to the rule of its own level
			for _, in := range all {
				grave := in.Kind == Kernel && status == Standing
				if grave {
					words += " " + own(in.Id).without
				}
				alone := do + " " + name([]*Intention{in}) + "."
				parts = append(parts, hold.Terms{Class: hold.GraveIf(grave), Scope: token.Scope(in.Scope), Words: alone})
			}
			terms := hold.Together(parts...)
			terms.Scope, terms.Words = picks.Scope, words
			return terms, err
		},
		Impact: func(tx *raftstore.Tx, picks selection) (touches []*hold.Touch, err error) {
			all, err := chosen(tx, picks)
			for _, in := range all {
				words := fmt.Sprintf("of %s, for %s, after %s: “%s”",
					in.DeclaredBy, in.Planner, rpc.Count(in.Runs, "run"), rpc.Brief(in.Words, 200))
				touches = append(touches, &hold.Touch{Kind: "intention", Name: in.Id, Words: words})
			}
			return touches, err
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, picks selection) error {
			all, err := chosen(tx, picks)
			if err != nil {
				return err
			}
			changeOne := func(in *Intention) error {
				// An ask that has ended meanwhile may have been this intention's own run.
				in, err := intentions.Get(tx, in.key())
				if err != nil || in.Status != status {
					return err
				}
				return change(tx, on.Cause, in)
			}
			batch, err := fitting(tx, all, changeOne)
			if err != nil {
				return err
			}
			more := len(batch) < len(all) || len(batch) == restBatch
			if err := on.Done(tx, "%s %s%s", done, outcomeOf(batch, more, tx.Now()), picks.Also); err != nil {
				return err
			}
			for _, in := range batch {
				if err := changeOne(in); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

var errRehearsed = errors.New("the change was only rehearsed")

// fitting returns those that the transaction has room to change, and at least the first. It finds
// out by a rehearsal, since the reply that counts them must be written before they are changed.
func fitting(tx *raftstore.Tx, all []*Intention, change func(*Intention) error) ([]*Intention, error) {
	fit := 1
	err := tx.Savepoint(func() error {
		for ; fit < len(all); fit++ {
			if err := change(all[fit-1]); err != nil {
				return err
			}
			if tx.NearLimit() {
				break
			}
		}
		return errRehearsed
	})
	if !errors.Is(err, errRehearsed) {
		return nil, err
	}
	return all[:fit], nil
}

// checkOwner returns a 409 if an intention is that of a person who has gone.
func (s *Service) checkOwner(tx *raftstore.Tx, in *Intention) error {
	if in.Kind == Human && !s.Holds.People.IsMember(tx, in.DeclaredBy) {
		return rpc.Conflict("intention %s was %s's, who is no longer of the cell; say its words yourself",
			in.Id, in.DeclaredBy)
	}
	return nil
}

// outcomeOf names the intentions that are about to be rested or restarted, and says when one that restarts will fire.
func outcomeOf(all []*Intention, more bool, now time.Time) string {
	switch {
	case more:
		return name(all) + ", which is the most at one time; say it again for any others."
	case len(all) > 1:
		return name(all) + "."
	}
	words := name(all) + ": “" + rpc.Brief(all[0].Words, 200) + "”"
	if every, err := cadence.Parse(all[0].Cadence); err == nil && all[0].Status == Rested {
		words += "\nIt next fires on " + every.Spell(every.Next(now, now)) + "."
	}
	return words
}

func name(all []*Intention) string {
	if len(all) == 1 {
		return "intention " + all[0].Id + " of " + all[0].DeclaredBy
	}
	return rpc.Count(len(all), "intention")
}

func (s *Service) restOne(tx *raftstore.Tx, cause record.Cause, in *Intention) error {
	if err := in.rest(tx, cause); err != nil || in.Running == 0 {
		return err
	}
	run, err := ask.Get(tx, in.Running)
	if err != nil {
		return err
	}
	return s.Asks.Stop(tx, run, cause.Chain)
}

// Owned lists the standing intentions of a person.
func (*Service) Owned(tx *raftstore.Tx, person string) (touches []*hold.Touch) {
	for in := range owned(tx, person, Standing) {
		touches = append(touches, &hold.Touch{
			Kind: "intention", Name: in.Id, Words: "rests: “" + rpc.Brief(in.Words, 200) + "”",
		})
		if len(touches) == restBatch {
			break
		}
	}
	return touches
}

// Orphan rests the intentions of a person who has gone. Any past the first batch
// rest when they next wake.
func (s *Service) Orphan(tx *raftstore.Tx, cause record.Cause, person string) error {
	for in := range owned(tx, person, Standing) {
		if tx.Full() {
			break
		}
		if err := s.restOne(tx, cause, in); err != nil {
			return err
		}
	}
	return nil
}

// checkRestart says why a rested intention cannot stand again, if it cannot.
func (s *Service) checkRestart(tx *raftstore.Tx, in *Intention) error {
	if in.Text == ask.Forgotten {
		return rpc.Conflict("the words of intention %s have been erased; declare another", in.Id)
	}
	if err := s.checkOwner(tx, in); err != nil {
		return err
	}
	if err := in.checkToCome(tx.Now()); err != nil {
		return err
	}
	return in.checkFree(tx)
}
