package studio

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/text/spell"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A cut is a draft that is put to work. It carries the whole template, so the Yes
// is to these words whatever is put on the bench meanwhile.
type cut struct {
	Revision uint32          `json:"revision"`
	By       string          `json:"by"`
	Template manifest.Member `json:"template"`
}

func newCut(tx *raftstore.Tx, within token.Scope, name string, revision uint32) (c cut, err error) {
	d, err := findDraft(tx, within, name, revision)
	if err != nil {
		return c, err
	}
	c = cut{Revision: d.Revision, By: d.By}
	return c, json.Unmarshal(d.Template, &c.Template)
}

// A layout is all that a cut would make, as the cell now stands.
type layout struct {
	home, room          token.Scope
	openings            []level.Opening
	candidate, standing *body.Version
}

func (c cut) lay(tx *raftstore.Tx, universe token.Scope) (l layout, err error) {
	spec := c.Template
	l = layout{home: home(tx, spec.Name), candidate: body.NextVersion(tx, spec), standing: standing(tx, spec.Name)}
	switch e := latest(tx, spec.Name); {
	case !benches.Has(tx, raftstore.Text(spec.Name)):
		return l, rpc.Conflict("the draft of %s has been discarded", spec.Name)
	case e.GetStatus() == running:
		return l, e.errRunning()
	case l.standing != nil && l.standing.Spec().Outside:
		return l, rpc.Conflict("a process brings %s now, so a draft cannot replace it", spec.Name)
	case l.standing != nil && string(l.standing.Template) == string(l.candidate.Template):
		return l, rpc.Conflict("the draft of %s is the same as version %d, which stands; change it, "+
			"or say “run the harness for %[1]s”", spec.Name, l.standing.N)
	}
	for _, w := range spec.Worlds {
		if !files.Has(tx, fileKey(spec.Name, w.SHA256)) {
			return l, rpc.Conflict("the bench no longer has the world %s; put the draft there again", rpc.Quote(w.File))
		}
	}
	if err := checkRoom(tx); err != nil {
		return l, err
	}
	if err := checkFit(tx, spec); err != nil {
		return l, err
	}

	onFloor := l.home
	if onFloor == universe {
		onFloor += "/f:" + floor
	} else if onFloor.Parent() != universe {
		onFloor = onFloor.Parent()
	}
	if !level.Exists(tx, onFloor) {
		l.openings = append(l.openings, level.Opening{Scope: onFloor})
	}
	l.room = token.Scope(fmt.Sprintf("%s/r:%s%s-%d", onFloor, manifest.ArmPrefix, spec.Name, l.candidate.N))
	if room, err := level.Get(tx, l.room); err != nil {
		l.openings = append(l.openings, level.Opening{Scope: l.room, Experiment: true})
	} else if !room.Experiment {
		return l, rpc.Conflict("%s is open, and is no experiment room; change the draft, "+
			"which gives its room another number", level.Name(l.room))
	}
	return l, level.CheckSpace(tx, len(l.openings))
}

// openingTerms weighs the levels that a cut opens, each of which lies within the one before.
func (l layout) openingTerms(tx *raftstore.Tx) (all []hold.Terms, err error) {
	if len(l.openings) == 0 {
		return nil, nil
	}
	at, err := level.Get(tx, l.openings[0].Scope.Parent())
	if err != nil {
		return nil, err
	}
	for _, o := range l.openings {
		if at, err = o.Under(at); err != nil {
			return nil, err
		}
		all = append(all, level.OpeningTerms(at))
	}
	return all, nil
}

// checkFit returns a refusal unless the cell has all that a template names.
func checkFit(tx *raftstore.Tx, spec manifest.Member) error {
	if _, err := mind.Find(tx, spec.Mind); err != nil && !spec.Outside {
		why, _ := rpc.Refusal(err)
		return rpc.Conflict("%s needs a model, and %s", spec.Name, why)
	}
	if why := spell.FirstSure(shelf.NewCatalogue(tx).Missing(spec.Name+" names the tool", spec.Tools)); why != "" {
		return rpc.Conflict("%s", why)
	}
	for _, kind := range spec.Interests {
		if err := record.CheckMarkable(tx, kind); err != nil {
			return err
		}
	}
	return body.CheckBudget(tx, spec)
}

// cuts names each thing that is made, for the person whose Yes it takes.
func (c cut) cuts(l layout) (all []*hold.Touch) {
	spec := c.Template
	add := func(kind, name, format string, args ...any) {
		all = append(all, &hold.Touch{Kind: kind, Name: name, Words: fmt.Sprintf(format, args...)})
	}
	parts := []string{"its template", "its prompt"}
	if len(spec.Graph) > 0 {
		parts = append(parts, "a graph of "+rpc.Count(len(spec.Graph), "node"))
	}
	parts = append(parts, rpc.Count(len(spec.Cases), "golden case"))
	for _, w := range spec.Worlds {
		parts = append(parts, fmt.Sprintf("the world %s with %s", rpc.Quote(w.File), rpc.Count(len(w.Seeds), "seed")))
	}
	add("version", spec.Name, "cut version %d of %s from revision %d by %s: %s%s",
		l.candidate.N, spec.Name, c.Revision, c.By, rpc.Series(parts, "and"), body.Reach(spec))
	for _, o := range l.openings {
		add("level", string(o.Scope), "open %s", level.Name(o.Scope))
	}
	add("body", armName(spec.Name, candidateArm), "seat the candidate in %s", level.Name(l.room))
	if l.standing != nil {
		differs := manifest.Differing(l.standing.Spec(), spec)
		add("body", armName(spec.Name, standingArm), "seat a copy of version %d beside it, which differs in %s",
			l.standing.N, rpc.Series(differs, "and"))
	}
	add("experiment", spec.Name, "run %s, in which no consequential call reaches a tool",
		rpc.Count(len(planTrials(spec, l.standing != nil)), "trial"))
	return all
}

func (s *Service) cutDeed() *hold.Deed[cut] {
	lay := func(tx *raftstore.Tx, c cut) (layout, error) { return c.lay(tx, s.Cell().Scope) }
	return &hold.Deed[cut]{
		Kind: "draft.put-to-work", Joins: true,
		Weigh: func(tx *raftstore.Tx, c cut) (hold.Terms, error) {
			l, err := lay(tx, c)
			if err != nil {
				return hold.Terms{}, err
			}
			words := []string{"Put " + c.Template.Name + " to work."}
			for i, touch := range c.cuts(l) {
				words = append(words, fmt.Sprintf("(%d) %s%s.", i+1, strings.ToUpper(touch.Words[:1]), touch.Words[1:]))
			}
			parts, err := l.openingTerms(tx)
			if err != nil {
				return hold.Terms{}, err
			}
			parts = slices.Insert(parts, 0, hold.Terms{
				Class: hold.Consequential, Scope: l.home, Approvers: s.Holds.People.Masters(tx),
			})
			terms := hold.Together(parts...)
			terms.Scope = l.home
			terms.Words = strings.Join(words, " ") + " Nothing is promoted."
			terms.Binding = fmt.Sprint(l.room, " ", l.standing.GetN())
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, c cut) ([]*hold.Touch, error) {
			l, err := lay(tx, c)
			if err != nil {
				return nil, err
			}
			return c.cuts(l), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, c cut) error {
			l, err := lay(tx, c)
			if err != nil {
				return err
			}
			return s.putToWork(tx, on, c.Template, l)
		},
	}
}

func (s *Service) putToWork(tx *raftstore.Tx, on hold.Occasion, spec manifest.Member, l layout) error {
	if err := s.supersede(tx, on.Cause, spec.Name, superseded); err != nil {
		return err
	}
	for _, o := range l.openings {
		if err := o.Open(tx, on.Cause); err != nil {
			return err
		}
	}
	e := &Experiment{
		Body: spec.Name, Scope: string(l.home), Room: string(l.room), Candidate: l.candidate.N, Standing: l.standing.GetN(),
	}
	if err := s.bodies.PlaceArm(tx, on.Cause, e.player(candidateArm), body.Cut(tx, on.Cause, spec), e.Room); err != nil {
		return err
	}
	if l.standing != nil {
		if err := s.bodies.PlaceArm(tx, on.Cause, e.player(standingArm), l.standing, e.Room); err != nil {
			return err
		}
	}
	return s.begin(tx, on.Cause, on.Ask, e, planTrials(spec, l.standing != nil))
}
