package level

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Census tells who and what is at the levels.
type Census struct {
	// Bodies and People return names by the scope at which they are.
	Bodies, People func(tx *raftstore.Tx) map[token.Scope][]string
	// Groups lists the approvers that stand for a group.
	Groups func(tx *raftstore.Tx) []string
	// Intentions counts those that stand at a level or within it.
	Intentions func(tx *raftstore.Tx, scope token.Scope) uint64
}

// A Service is the acts on levels, with their phrases and their doors.
type Service struct {
	cellwardv1.UnimplementedLevelServiceServer
	*kernel.Env
	census Census

	open    *hold.Deed[Opening]
	tighten *hold.Deed[place]
	rule    *hold.Deed[Ruling]
	retain  *hold.Deed[Retention]
}

type place struct {
	Scope token.Scope `json:"scope"`
}

// New returns the levels of a cell.
func New(env *kernel.Env, census Census) *Service {
	s := &Service{Env: env, census: census}
	s.retain = s.retainDeed()
	s.open = &hold.Deed[Opening]{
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
			return append(touches, s.placedAt(tx, func(at token.Scope) bool {
				return at.Contains(o.Scope)
			}, "will reach it")...), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, o Opening) error {
			if err := o.Open(tx, on.Cause); err != nil {
				return err
			}
			return on.Done(tx, "Opened %s: %s.", Name(o.Scope), o.Scope)
		},
	}

	s.tighten = &hold.Deed[place]{
		Kind: "level.tighten",
		Weigh: func(tx *raftstore.Tx, p place) (hold.Terms, error) {
			l, err := Get(tx, p.Scope)
			if err == nil && l.Mode == identity.Prod {
				err = rpc.Conflict("%s is prod already", Name(p.Scope))
			}
			return TighteningTerms(p.Scope), err
		},
		Impact: func(tx *raftstore.Tx, p place) ([]*hold.Touch, error) {
			return s.within(tx, p.Scope, "will be prod"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, p place) error {
			if err := SetMode(tx, on.Cause, p.Scope, identity.Prod); err != nil {
				return err
			}
			return on.Done(tx, "Made %s and all within it prod.", Name(p.Scope))
		},
	}

	s.rule = &hold.Deed[Ruling]{
		Kind: "level.rule",
		Weigh: func(tx *raftstore.Tx, r Ruling) (hold.Terms, error) {
			l, err := Get(tx, r.Scope)
			if err != nil {
				return hold.Terms{}, err
			}
			return r.TermsAfter(l.Ruling()), nil
		},
		Impact: func(tx *raftstore.Tx, r Ruling) ([]*hold.Touch, error) {
			return s.within(tx, r.Scope, "comes under the rule"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, r Ruling) error {
			if err := r.Set(tx, on.Cause); err != nil {
				return err
			}
			return on.Done(tx, "The rule of %s is set.", Name(r.Scope))
		},
	}

	return s
}

// Module returns what levels add to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:    "level",
		Deeds:   []hold.Definition{s.open, s.tighten, s.rule, s.retain},
		Phrases: s.phrases(),
		Parts:   kernel.Parts{Levels: s},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterLevelServiceServer(r, s)
		},
	}
}

// Exists implements kernel.Levels.
func (*Service) Exists(tx *raftstore.Tx, scope token.Scope) bool { return Exists(tx, scope) }

// RuleAt implements kernel.Levels.
func (*Service) RuleAt(tx *raftstore.Tx, scope token.Scope) (hold.Rule, error) {
	return RuleAt(tx, scope)
}

// within lists the levels in a scope, and who is seated on them.
func (s *Service) within(tx *raftstore.Tx, scope token.Scope, words string) (touches []*hold.Touch) {
	for l := range Within(tx, scope) {
		touches = append(touches, &hold.Touch{Kind: "level", Name: l.Scope, Words: words})
	}
	return append(touches, s.placedAt(tx, scope.Contains, "is seated there")...)
}

func (s *Service) placedAt(tx *raftstore.Tx, wanted func(token.Scope) bool, words string) (touches []*hold.Touch) {
	for kind, byScope := range map[string]map[token.Scope][]string{
		"body": s.census.Bodies(tx), "person": s.census.People(tx),
	} {
		for at, names := range byScope {
			for _, name := range names {
				if wanted(at) {
					touches = append(touches, &hold.Touch{Kind: kind, Name: name, Words: words})
				}
			}
		}
	}
	slices.SortFunc(touches, func(a, b *hold.Touch) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return touches
}

// presenter returns a function that shows levels as the doors do.
func (s *Service) presenter(tx *raftstore.Tx) func(*Level) *cellwardv1.Level {
	bodies, people := s.census.Bodies(tx), s.census.People(tx)
	return func(l *Level) *cellwardv1.Level {
		shown := &cellwardv1.Level{
			Scope: l.Scope, Mode: l.Mode, Experiment: l.Experiment, Approvers: l.Approvers, FourEyes: l.FourEyes,
			Quorum: l.Quorum, KeepWords: showSeconds(l.KeepWords), KeepFacts: showSeconds(l.KeepFacts),
			Bodies: bodies[l.Path()], People: people[l.Path()],
			Asks: ask.CountWithin(tx, l.Path()), Intentions: s.census.Intentions(tx, l.Path()),
		}
		if l.HoldFor != 0 {
			shown.HoldFor = durationpb.New(time.Duration(l.HoldFor))
		}
		return shown
	}
}
