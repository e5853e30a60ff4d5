package level

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Census tells who and what is at the levels. Higher layers fill it in at open.
type Census struct {
	// Bodies and People return names by the scope at which they are seated.
	Bodies, People func(tx *raftstore.Tx) map[token.Scope][]string
	// Intentions counts those that stand at a level or within it.
	Intentions func(tx *raftstore.Tx, scope token.Scope) uint64
}

// A Keeper is the acts on levels, with their phrases and their doors.
type Keeper struct {
	cellwardv1.UnimplementedLevelServiceServer
	il     *hold.Interlock
	census Census

	open    *hold.Deed[Opening]
	tighten *hold.Deed[place]
	rule    *hold.Deed[Ruling]
}

type place struct {
	Scope token.Scope `json:"scope"`
}

// NewKeeper defines the acts on levels and teaches the desk their phrases.
func NewKeeper(il *hold.Interlock, census Census) *Keeper {
	k := &Keeper{il: il, census: census}
	k.open = hold.Deed[Opening]{
		Kind: "level.open",
		Weigh: func(tx *raftstore.Tx, o Opening) (hold.Terms, error) {
			l, err := o.level(tx)
			if err != nil {
				return hold.Terms{}, err
			}
			return OpeningTerms(l), nil
		},
		Impact: func(tx *raftstore.Tx, o Opening) ([]*hold.Touch, error) {
			touches := []*hold.Touch{
				{Kind: "level", Name: string(o.Scope), Words: "is new, and can never be closed"},
				{Kind: "level", Name: string(o.Scope.Parent()), Words: "gains it, and its rule applies there"},
			}
			return append(touches, k.seated(tx, func(at token.Scope) bool { return at.Contains(o.Scope) }, "will reach it")...), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, o Opening) error {
			return errors.Join(o.Open(tx, on.Cause), on.Done(tx, "Opened %s: %s.", Name(o.Scope), o.Scope))
		},
	}.In(il)

	k.tighten = hold.Deed[place]{
		Kind: "level.tighten",
		Weigh: func(tx *raftstore.Tx, p place) (hold.Terms, error) {
			l, err := Get(tx, p.Scope)
			if err == nil && l.Mode == identity.Prod {
				err = rpc.Conflict("%s is prod already", Name(p.Scope))
			}
			return TighteningTerms(p.Scope), err
		},
		Impact: func(tx *raftstore.Tx, p place) ([]*hold.Touch, error) {
			return k.within(tx, p.Scope, "will be prod"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, p place) error {
			return errors.Join(SetMode(tx, on.Cause, p.Scope, identity.Prod), on.Done(tx, "Made %s and all within it prod.", Name(p.Scope)))
		},
	}.In(il)

	k.rule = hold.Deed[Ruling]{
		Kind: "level.rule",
		Weigh: func(tx *raftstore.Tx, r Ruling) (hold.Terms, error) {
			l, err := Get(tx, r.Scope)
			if err != nil {
				return hold.Terms{}, err
			}
			return r.TermsAfter(l.Ruling()), nil
		},
		Impact: func(tx *raftstore.Tx, r Ruling) ([]*hold.Touch, error) {
			return k.within(tx, r.Scope, "comes under the rule"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, r Ruling) error {
			return errors.Join(r.Set(tx, on.Cause), on.Done(tx, "The rule of %s is set.", Name(r.Scope)))
		},
	}.In(il)

	il.Desk.Learn(k.phrases()...)
	return k
}

// within lists the levels in a scope, and who is seated on them.
func (k *Keeper) within(tx *raftstore.Tx, scope token.Scope, words string) (touches []*hold.Touch) {
	for l := range Within(tx, scope) {
		touches = append(touches, &hold.Touch{Kind: "level", Name: l.Scope, Words: words})
	}
	return append(touches, k.seated(tx, scope.Contains, "is seated there")...)
}

func (k *Keeper) seated(tx *raftstore.Tx, wanted func(token.Scope) bool, words string) (touches []*hold.Touch) {
	for kind, byScope := range map[string]map[token.Scope][]string{"body": k.census.Bodies(tx), "person": k.census.People(tx)} {
		for at, names := range byScope {
			for _, name := range names {
				if wanted(at) {
					touches = append(touches, &hold.Touch{Kind: kind, Name: name, Words: words})
				}
			}
		}
	}
	slices.SortFunc(touches, func(a, b *hold.Touch) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return touches
}

// shower returns a function that shows levels as the doors do.
func (k *Keeper) shower(tx *raftstore.Tx) func(*Level) *cellwardv1.Level {
	bodies, people := k.census.Bodies(tx), k.census.People(tx)
	return func(l *Level) *cellwardv1.Level {
		shown := &cellwardv1.Level{
			Scope: l.Scope, Mode: l.Mode, Experiment: l.Experiment, Approvers: l.Approvers, FourEyes: l.FourEyes,
			Bodies: bodies[l.Path()], People: people[l.Path()],
			Asks: ask.CountWithin(tx, l.Path()), Intentions: k.census.Intentions(tx, l.Path()),
		}
		if l.HoldFor != 0 {
			shown.HoldFor = durationpb.New(time.Duration(l.HoldFor))
		}
		return shown
	}
}
