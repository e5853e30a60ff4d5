package level

import (
	"cmp"
	"slices"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// An Opening is a floor or a room to be opened.
type Opening struct {
	Scope      token.Scope `json:"scope"`
	Mode       string      `json:"mode,omitempty"` // by default, that of the level above
	Experiment bool        `json:"experiment,omitempty"`
}

// Under returns the level that would be opened beneath another, or why it cannot be.
func (o Opening) Under(above *Level) (*Level, error) {
	l := &Level{Scope: string(o.Scope), Mode: cmp.Or(o.Mode, above.Mode), Experiment: o.Experiment}
	switch {
	case l.Mode != identity.Dev && l.Mode != identity.Prod:
		return nil, rpc.OneOf("mode", l.Mode, identity.Dev, identity.Prod)
	case l.Experiment && above.Path().Parent() == "":
		return nil, rpc.Invalid("only a room can be for experiments, and %s is a floor", o.Scope)
	case l.Mode == identity.Dev && above.Mode == identity.Prod:
		return nil, rpc.Conflict("%s cannot be dev, since %s is prod: governance only tightens down the path; "+
			"open it as prod", Name(o.Scope), Name(above.Path()))
	}
	return l, nil
}

func (o Opening) level(tx *raftstore.Tx) (*Level, error) {
	if Exists(tx, o.Scope) {
		return nil, rpc.Conflict("%s is open already, and a level stands for ever", Name(o.Scope))
	}
	if err := CheckSpace(tx, 1); err != nil {
		return nil, err
	}
	above, err := Get(tx, o.Scope.Parent())
	if err != nil {
		return nil, err
	}
	return o.Under(above)
}

// CheckSpace returns a 409 unless so many more levels can be opened.
func CheckSpace(tx *raftstore.Tx, n int) error {
	if opened.Get(tx, "")+uint64(n) > maxLevels {
		return rpc.Conflict("a cell has at most %d floors and rooms, and this one is full", maxLevels)
	}
	return nil
}

// Open opens the level.
func (o Opening) Open(tx *raftstore.Tx, cause record.Cause) error {
	l, err := o.level(tx)
	if err != nil {
		return err
	}
	levels.Put(tx, l)
	opened.Add(tx, "", 1)
	cause.Scope = l.Scope
	return cause.Append(tx, "level.opened", l.ref(), record.Subject{"mode": l.Mode, "experiment": l.Experiment})
}

// ErrLoosening is the refusal to make a prod level dev.
func ErrLoosening(scope token.Scope) error {
	return rpc.Conflict("%s is prod, and cannot be made dev: governance only tightens", Name(scope))
}

// SetMode gives a level a mode. Prod goes down to all within it; dev does not.
func SetMode(tx *raftstore.Tx, cause record.Cause, scope token.Scope, mode string) error {
	for l := range Within(tx, scope) {
		if l.Mode != mode && (mode == identity.Prod || l.Path() == scope) {
			l.Mode, cause.Scope = mode, l.Scope
			levels.Put(tx, l)
			if err := cause.Append(tx, "level.mode-set", l.ref(), record.Subject{"mode": mode}); err != nil {
				return err
			}
		}
	}
	return nil
}

// A Ruling is a level's own rule on who says Yes, and how soon.
type Ruling struct {
	Scope     token.Scope `json:"scope"`
	Approvers []string    `json:"approvers,omitempty"`
	Quorum    int         `json:"quorum,omitempty"`
	FourEyes  bool        `json:"four_eyes,omitempty"`
	HoldFor   int64       `json:"hold_for_seconds,omitempty"`
}

// NewRuling checks a rule as someone gave it.
func NewRuling(tx *raftstore.Tx, scope token.Scope, who *hold.Approvers, holdFor time.Duration) (r Ruling, err error) {
	if holdFor != 0 && (holdFor < shortestHold || holdFor > longestHold || holdFor%time.Second != 0) {
		return r, rpc.Invalid("hold_for takes whole seconds, from 1 second to 30 days")
	}
	if len(who.Names) > maxApprovers {
		return r, rpc.Invalid("a level names at most %d approvers", maxApprovers)
	}
	r = Ruling{Scope: scope, Quorum: int(who.Quorum), FourEyes: who.FourEyes, HoldFor: int64(holdFor / time.Second)}
	for _, typed := range who.Names {
		r.Approvers = append(r.Approvers, rpc.Name(typed))
		if principal.CheckApprover(rpc.Name(typed)) != nil {
			return r, rpc.Invalid("approvers: %v", principal.CheckApprover(typed))
		}
	}
	slices.Sort(r.Approvers)
	r.Approvers = slices.Compact(r.Approvers)
	return r, r.who().CheckQuorum(tx)
}

func (r Ruling) who() *hold.Approvers { return hold.NewApprovers(r.Approvers, r.Quorum, r.FourEyes) }

// Ruling returns the level's present rule.
func (l *Level) Ruling() Ruling {
	return Ruling{l.Path(), l.Approvers, int(l.Quorum), l.FourEyes, l.HoldFor / int64(time.Second)}
}

// Equal reports whether two rules are the same.
func (r Ruling) Equal(other Ruling) bool {
	return r.who().Equal(other.who()) && r.HoldFor == other.HoldFor
}

// Set makes this its level's rule.
func (r Ruling) Set(tx *raftstore.Tx, cause record.Cause) error {
	l, err := Get(tx, r.Scope)
	if err != nil {
		return err
	}
	l.Approvers, l.FourEyes, l.HoldFor = r.Approvers, r.FourEyes, r.HoldFor*int64(time.Second)
	l.Quorum = uint32(r.Quorum)
	levels.Put(tx, l)
	cause.Scope = l.Scope
	return cause.Append(tx, "level.ruled", l.ref(), record.Subject{
		"approvers": append([]string{}, r.Approvers...), "four_eyes": r.FourEyes, "hold_for_seconds": r.HoldFor,
		"quorum": uint64(max(r.Quorum, 1)),
	})
}
