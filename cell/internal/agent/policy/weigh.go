package policy

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Call is one that is to be weighed.
type Call struct {
	Tool      string
	Arguments []byte
	// Class is the tool's own. ChangedAt is when its definition or its server last became another.
	Class     string
	ChangedAt int64

	Body, Asker string
	Scope       token.Scope
	// ID, if given, is that of a call which counts once however often it is tried.
	ID string
}

// A Verdict is what the policies make of a call.
type Verdict struct {
	Class    string
	findings []finding // of each policy for its tool and level
}

type finding struct {
	*rule
	applies bool
	err     error // why it could not be evaluated

	// What the call adds to a limit, if it is known to, and what that has already.
	charges      bool
	group        string
	amount, used decimal.Decimal
}

// totals are those of limits, as the store has them or as a replay would.
type totals interface {
	used(counter, group string) decimal.Decimal
	has(call, counter string) bool
}

// Weigh is the one function that says what a call needs, whoever makes it.
func Weigh(tx *raftstore.Tx, call Call) (Verdict, error) {
	set, err := Current(tx)
	return set.weigh(call, tx.Now(), storedTotals{tx}), err
}

func (s Set) weigh(call Call, now time.Time, totals totals) Verdict {
	var v Verdict
	var about *celexpr.Call
	for i, r := range s {
		if !manifest.Matches(r.Tools, call.Tool) || !token.Scope(r.Scope).Contains(call.Scope) {
			continue
		}
		if about == nil {
			about = &celexpr.Call{
				Args: celexpr.ReadArgs(call.Arguments), Now: now,
				Tool: call.Tool, Body: call.Body, Asker: call.Asker, Scope: string(call.Scope),
			}
			v.findings = make([]finding, 0, len(s)-i)
		}
		f := r.weigh(call, about, totals)
		if f.applies && hold.Rank(r.Class) > hold.Rank(v.Class) {
			v.Class = r.Class
		}
		v.findings = append(v.findings, f)
	}
	if v.Class == "" || call.Class == hold.Grave && v.Class != hold.Forbidden {
		v.Class = call.Class
	}
	return v
}

var errToolChanged = errors.New("the tool has changed since the policy was set; apply the policy again")

// weigh never lets what cannot be evaluated help the call.
func (r *rule) weigh(call Call, about *celexpr.Call, totals totals) finding {
	f, matches := finding{rule: r}, true
	if r.when != nil {
		matches, f.err = r.when.Holds(about)
	}
	if r.Class == hold.Routine && r.setAt < call.ChangedAt {
		f.err = errToolChanged
	}
	if r.Limit != nil && (matches || f.err != nil) {
		matches = f.passesLimit(call, about, totals)
	}
	f.applies = matches
	if f.err != nil {
		f.applies = r.Class != hold.Routine
	}
	return f
}

var one = decimal.NewFromInt(1)

func (f *finding) passesLimit(call Call, about *celexpr.Call, totals totals) bool {
	var err error
	f.amount = one
	if f.sum != nil {
		f.amount, err = f.sum.Amount(about)
	}
	if f.by != nil && err == nil {
		f.group, err = f.by.Key(about)
	}
	if err != nil {
		f.err = err
		return false
	}
	f.group = groupOf(f.group)
	f.charges, f.used = true, totals.used(f.counter, f.group)
	if call.ID != "" && totals.has(call.ID, f.counter) {
		f.used = f.used.Sub(f.amount)
	}
	return f.used.Add(f.amount).GreaterThan(f.atMost)
}

// Policies names those that apply with a class.
func (v Verdict) Policies(classes ...string) (names []string) {
	for _, f := range v.findings {
		for _, class := range classes {
			if f.applies && f.Class == class {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// AddTo returns the terms of a call that holds, with all that its policies need.
func (v Verdict) AddTo(terms hold.Terms) hold.Terms {
	for _, f := range v.findings {
		if f.applies && len(f.Approvers) > 0 {
			terms.Lists = append(terms.Lists, f.approvers)
		} else if f.applies {
			terms.FourEyes = terms.FourEyes || f.FourEyes
		}
	}
	terms.Policies = v.Policies(hold.Consequential, hold.Grave)
	return terms
}

// Describe says in a few words what the call needs, leaving out its levels' and its server's approvers.
func (v Verdict) Describe() string {
	terms := v.AddTo(hold.Terms{})
	if v.Class == hold.Forbidden || len(terms.Lists) == 0 {
		return v.Class
	}
	var lists []string
	for _, list := range terms.Lists {
		lists = append(lists, list.Describe())
	}
	return v.Class + " (" + strings.Join(lists, "; ") + ")"
}

// Refusal says why a call is forbidden. It has no total, which is not for every asker to know.
func (v Verdict) Refusal() string {
	var reasons []string
	for _, f := range v.findings {
		if f.applies && f.Class == hold.Forbidden {
			reasons = append(reasons, "policy "+f.Name+" forbids it, since "+f.why())
		}
	}
	return rpc.Brief(strings.Join(reasons, "; "), 1000)
}

func (f finding) why() string {
	switch {
	case errors.Is(f.err, errToolChanged):
		return f.err.Error()
	case f.err != nil:
		return "it cannot be evaluated: " + f.err.Error()
	case f.charges && f.applies:
		return "it would take " + describeLimit(f.Limit)
	case f.charges:
		return "it would not take " + describeLimit(f.Limit)
	case f.When == "":
		return "it is for every call of this tool"
	}
	return fmt.Sprintf("`%s` is %t", f.When, f.applies)
}

// Show returns what each policy for the call made of it.
func (v Verdict) Show() (shown []*cellwardv1.PolicyFinding) {
	for _, f := range v.findings {
		why := f.why()
		if f.charges {
			why += fmt.Sprintf(": it is %s, and %s is used", f.amount, f.used)
		}
		shown = append(shown, &cellwardv1.PolicyFinding{Name: f.Name, Class: f.Class, Applies: f.applies, Why: why})
	}
	return shown
}

// Limits returns how the call stands against each limit that it would count towards.
func (v Verdict) Limits() (uses []*cellwardv1.LimitUse) {
	for _, f := range v.findings {
		if f.charges {
			uses = append(uses, &cellwardv1.LimitUse{
				Policy: f.Name, Class: f.Class, Words: fmt.Sprintf("%s in %s", describeTotal(f.Limit), f.Limit.Per),
				AtMost: f.atMost.String(), Used: f.used.String(), Left: f.atMost.Sub(f.used).Sub(f.amount).String(),
			})
		}
	}
	return uses
}
