package studio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A placement makes a version of an agent stand at a level. A promotion, a move, a
// return and a restoring are all seatings, so all pass the same gate.
type placement struct {
	Body       string      `json:"body"`
	Version    uint32      `json:"version"`
	Scope      token.Scope `json:"scope"`
	Experiment string      `json:"experiment,omitempty"` // that judged the version, in a promotion
}

// findAgent returns a body within a level, living or not, that is not the cell's own.
func findAgent(tx *raftstore.Tx, within token.Scope, name string) (*body.Body, error) {
	switch b := body.Find(tx, name); {
	case body.IsBuiltIn(name) || strings.HasPrefix(name, manifest.ArmPrefix) && b != nil:
		return nil, rpc.Conflict("%s is the cell's own, and no agent of the Studio's", name)
	case b == nil || !within.Contains(token.Scope(b.Scope)):
		return nil, rpc.Missing("there is no seated agent named %s; say “show the seats”", rpc.Quote(name))
	default:
		return b, nil
	}
}

// newPromotion seats the candidate that waits or, if none does, moves the standing version.
// With no level given, that is where the agent stands now, or else the universe.
func (s *Service) newPromotion(tx *raftstore.Tx, within token.Scope, name string, to token.Scope) (placement, error) {
	e, b := latest(tx, name), body.Find(tx, name)
	if e != nil && within.Contains(home(tx, name)) {
		if to == "" && b.IsLive() {
			to = token.Scope(b.Scope)
		}
		switch e.Status {
		case running:
			return placement{}, e.errRunning()
		case judged:
			return placement{name, e.Candidate, cmp.Or(to, s.Cell().Scope), e.Id}, nil
		}
	}
	if _, err := findDraft(tx, within, name, 0); err == nil && !b.IsLive() {
		return placement{}, rpc.Conflict("%s has not been judged; say “put %[1]s to work” first", name)
	}
	b, err := findAgent(tx, within, name)
	switch {
	case err != nil:
		return placement{}, err
	case !b.IsActive():
		return placement{}, rpc.Conflict("%s is %s, and no candidate waits; say “restore %[1]s”", name, b.Rung)
	case to == "" || to == token.Scope(b.Scope):
		return placement{}, rpc.Conflict("version %d of %s stands at %s, and no candidate waits; put a draft to work first",
			b.Version, name, level.Name(token.Scope(b.Scope)))
	}
	return placement{Body: name, Version: b.Version, Scope: to}, nil
}

func newReturn(tx *raftstore.Tx, within token.Scope, name string, n uint32) (placement, error) {
	b, err := findAgent(tx, within, name)
	if err != nil {
		return placement{}, err
	}
	switch v := body.FindVersion(tx, name, n); {
	case v == nil:
		return placement{}, rpc.Missing("%s has no version %d; `cellward body versions %[1]s` lists them", name, n)
	case !v.Stood:
		return placement{}, rpc.Conflict("version %d of %s has never stood, and only a promotion can seat it", n, name)
	}
	return placement{Body: name, Version: n, Scope: token.Scope(b.Scope)}, nil
}

func newRestoring(tx *raftstore.Tx, within token.Scope, name string) (placement, error) {
	b, err := findAgent(tx, within, name)
	return placement{Body: name, Version: b.GetVersion(), Scope: token.Scope(b.GetScope())}, err
}

// check returns a refusal if the seating cannot be done as the cell now stands.
func (m placement) check(tx *raftstore.Tx, b *body.Body, v *body.Version, e *Experiment) error {
	switch {
	case e == nil && b.IsActive() && b.Version == m.Version && b.Scope == string(m.Scope):
		return rpc.Conflict("version %d of %s stands at %s already", m.Version, m.Body, level.Name(m.Scope))
	case e == nil:
	case e.Status != judged:
		return rpc.Conflict("the experiment on version %d of %s is %s", m.Version, m.Body, e.Status)
	case e.Standing != standing(tx, m.Body).GetN():
		return rpc.Conflict("what stands of %s has changed since version %d was judged; say “put %[1]s to work” again, "+
			"or discard the draft", m.Body, m.Version)
	}
	if err := level.CheckStanding(tx, m.Scope); err != nil {
		return err
	}
	return checkFit(tx, v.Spec())
}

func (m placement) weigh(tx *raftstore.Tx) (terms hold.Terms, err error) {
	b, v, e := body.Find(tx, m.Body), body.FindVersion(tx, m.Body, m.Version), findExperiment(tx, m.Experiment)
	if err := m.check(tx, b, v, e); err != nil {
		return terms, err
	}
	seat := body.Placement{Spec: v.Spec(), Scope: m.Scope, Prod: level.IsProd(tx, m.Scope)}
	words := fmt.Sprintf("Seat version %d of %s at %s", m.Version, m.Body, level.Name(m.Scope))
	if b.IsLive() {
		words += fmt.Sprintf(", in place of version %d, which is %s at %s",
			b.Version, b.Rung, level.Name(token.Scope(b.Scope)))
	}
	var verdicts string
	seat.FailedBy, verdicts = Verdicts(tx, seat.Spec)
	terms = seat.Terms(tx, words+body.Reach(seat.Spec)+"."+verdicts)
	terms.Binding = fmt.Sprint(b.GetRung(), " ", b.GetVersion(), " ", b.GetScope())
	return terms, nil
}

func (m placement) impact(tx *raftstore.Tx) (touches []*hold.Touch) {
	spec := body.FindVersion(tx, m.Body, m.Version).Spec()
	criticality, classification := spec.Labels()
	words := fmt.Sprintf("is %s and %s", criticality, classification)
	if was := standing(tx, m.Body); was != nil && was.N != m.Version {
		words += "; changes in " + cmp.Or(rpc.Series(manifest.Differing(was.Spec(), spec), "and"), "nothing")
	}
	touches = []*hold.Touch{
		{Kind: "body", Name: m.Body, Words: words},
		{Kind: "level", Name: string(m.Scope), Words: "can ask it, as can the levels above and within"},
	}
	for _, v := range lastJudged(tx, spec).GetVerdicts() {
		touches = append(touches, &hold.Touch{Kind: "verdict", Name: v.Reviewer, Words: v.Verdict + ": " + v.Words})
	}
	return touches
}

func (s *Service) placeDeed() *hold.Deed[placement] {
	return &hold.Deed[placement]{
		Kind:   "body.seat",
		Joins:  true,
		Weigh:  func(tx *raftstore.Tx, m placement) (hold.Terms, error) { return m.weigh(tx) },
		Impact: func(tx *raftstore.Tx, m placement) ([]*hold.Touch, error) { return m.impact(tx), nil },
		Run: func(tx *raftstore.Tx, on hold.Occasion, m placement) error {
			if err := s.bodies.Activate(tx, on.Cause, body.FindVersion(tx, m.Body, m.Version), string(m.Scope)); err != nil {
				return err
			}
			b := body.Find(tx, m.Body)
			if m.Experiment != "" {
				subject := record.Subject{"version": uint64(m.Version), "experiment": m.Experiment}
				if err := s.supersede(tx, on.Cause, m.Body, promoted); err != nil {
					return err
				}
				if err := on.Append(tx, "body.promoted", b.Ref(), subject); err != nil {
					return err
				}
			}
			return on.Done(tx, "Version %d of %s stands at %s. Ask it with “%[2]s, hello”.",
				m.Version, m.Body, level.Name(m.Scope))
		},
	}
}

// describeSeats lists the agents within a level, a line each.
func describeSeats(tx *raftstore.Tx, within token.Scope) (lines []string) {
	for b := range body.All(tx) {
		if body.IsBuiltIn(b.Name) || !within.Contains(token.Scope(b.Scope)) {
			continue
		}
		criticality, classification := b.Spec().Labels()
		labels := slices.DeleteFunc([]string{b.Rung, criticality, classification}, func(label string) bool {
			return label == "standard" || label == "internal"
		})
		lines = append(lines, fmt.Sprintf("- %s: version %d at %s, %s.",
			b.Name, b.Version, level.Name(token.Scope(b.Scope)), strings.Join(labels, ", ")))
	}
	return lines
}
