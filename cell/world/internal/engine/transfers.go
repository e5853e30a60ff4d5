package engine

import (
	"maps"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/ledger"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// A transfer moves an amount of a numeric property from one entity to another.
type transfer struct {
	source, target func(*Context) *state.Entity
	field          string
	amount         expr.Exact
}

func readTransfers(list Spec) (transfers []transfer) {
	for s := range list.Items() {
		s.Only("source", "target", "field", "amount")
		field, amount := s.Get("field").Name(), s.Get("amount")
		t := transfer{
			source: party(s.Get("source"), "actor", field), target: party(s.Get("target"), "target", field),
			field: field, amount: expr.ExactValue(amount.Node),
		}
		if v, isLiteral := t.amount.Literal(); isLiteral {
			if x, ok := v.(float64); !ok || x < 0 {
				amount.Fail(`Write a number, a $ reference or {"expr": "..."}.`, "the amount must be a number, 0 or above")
			}
		}
		transfers = append(transfers, t)
	}
	if len(transfers) > limits.Transfers {
		list.Fail("Split the action.", "an action cannot have more than %d transfers", limits.Transfers)
	}
	return transfers
}

// party reads one end of a transfer. If its type is known, that must declare the field.
func party(s Spec, fallback, field string) func(*Context) *state.Entity {
	name := s.Text(fallback)
	if strings.HasPrefix(name, "$") {
		who := s.Formula()
		return func(c *Context) *state.Entity {
			v, _ := who.Eval(&c.Scope) // what is missing names nobody
			return c.Resolve(v)
		}
	}
	check := func(kind *state.Type) {
		if kind != nil && field != "" && (kind.Properties[field] == nil || !kind.Properties[field].Numeric()) {
			s.Fail("Declare it as a float or an int.", "%s has no numeric property %s", doc.Quote(kind.Name), doc.Quote(field))
		}
	}
	switch name {
	case "actor":
		check(s.actor)
	case "target":
		check(s.target)
	default:
		s.c.atEnd = append(s.c.atEnd, func() {
			kind, known := s.c.entities[name]
			if !known {
				s.Unknown("entity", name, someKeys(s.c, "entity", s.c.entities))
			}
			check(kind)
		})
	}
	return subject(name)
}

// draft works out an action's transfers from the state as it is, and changes nothing.
func (c *Context) draft(a *action, book *ledger.Book) error {
	for _, t := range a.transfers {
		if !c.State.Meter.Spend(2 * limits.EffectCost) {
			return c.State.Meter.Err()
		}
		from, err := book.Open(t.source(c), t.field)
		if err != nil {
			return err
		}
		to, err := book.Open(t.target(c), t.field)
		if err != nil {
			return err
		}
		if from == to {
			return ledger.ErrSameAccount
		}
		amount, err := t.amount.Eval(&c.Scope)
		if err != nil {
			return ledger.ErrValue
		}
		if err := book.Move(from, to, amount); err != nil {
			return err
		}
	}
	return book.Balance()
}

// Commit writes the balances of a book that has been balanced, and records the changes.
func (c *Context) Commit(book *ledger.Book) {
	for _, a := range book.Accounts() {
		c.State.SetNumber(a.Owner, a.Field, a.New)
		RecordNumber(c, a.Owner, event.Name{Text: a.Field}, a.Old, a.New, a.Owner.Type().Hides(a.Field))
	}
}

// succeed settles all of an action's transfers and runs its success effects. If any
// transfer is rejected it does none of that, and turns c.Result into a failure.
func (c *Context) succeed(a *action) {
	if len(a.transfers) > 0 {
		var book ledger.Book
		if err := c.draft(a, &book); err != nil {
			*c.Result = Rejected(*c.Result, err)
			return
		}
		c.Commit(&book)
	}
	c.Run(a.onSuccess)
}

// Rejected returns the failure that a result becomes when its transfers are rejected.
func Rejected(r expr.Result, why error) expr.Result {
	details := map[string]any{"reason": "transfer_rejected", "transfer_error": why.Error()}
	if !r.Secret {
		maps.Copy(details, r.Details)
	}
	return expr.Result{Details: details}
}

// Invocation reads the name of an action, and returns a function that has c.Actor
// succeed at it with no checks and no roll. It is nil if there is no such action.
func (s Spec) Invocation() func(*Context) {
	a := s.knownAction(s.Name())
	if a == nil {
		return nil
	}
	return func(c *Context) {
		if c.Edition() == FirstEdition {
			c.Run(a.onSuccess)
			return
		}
		result := expr.Result{Magnitude: 1, Degree: 1}
		if c.Result != nil {
			result = *c.Result
		}
		result.Success = true
		c.Result = &result
		c.succeed(a)

		ev := event.Event{
			Type: "action_invoked", ActorID: state.ID(c.Actor), Action: a.Name,
			Data: map[string]any{}, Narrative: "The action " + a.Name + " is invoked.",
		}
		if !result.Success {
			ev.Type, ev.Data, ev.Narrative = "action_failed", result.Details, "The action "+a.Name+" cannot be paid for."
		}
		ev.Restrict(event.ActorAlone)
		c.Emit(ev)
	}
}
