// Package ledger works out payments between numeric properties, so that all of
// them are made or none is, and their sum stays what it was.
package ledger

import (
	"errors"
	"math"

	"github.com/cellward/cellward/cell/world/internal/exact"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Why payments are rejected, as events spell it.
var (
	ErrEntity       = errors.New("invalid_transfer_entity")
	ErrProperty     = errors.New("invalid_transfer_property")
	ErrValue        = errors.New("invalid_transfer_value")
	ErrSameAccount  = errors.New("same_transfer_account")
	errOddBalance   = errors.New("fractional_integer_balance")
	errNegative     = errors.New("negative_transfer_amount")
	errFraction     = errors.New("fractional_integer_transfer")
	errInsufficient = errors.New("insufficient_transfer_balance")
	errCapacity     = errors.New("transfer_capacity_exceeded")
	errPrecision    = errors.New("transfer_precision_loss")
)

// An Account is one property of one entity.
type Account struct {
	Owner    *state.Entity
	Field    string
	Old, New float64 // New is set by Balance

	property *state.Property
	delta    exact.Number
}

// A Book is some payments that have not been made. The zero Book has none.
type Book struct {
	// Undeclared lets a number be an account though its entity's type does not declare it.
	Undeclared bool

	accounts []Account
}

var anyFloat = &state.Property{Kind: state.Float, Bounds: value.Unbounded}

// Accounts returns the accounts in the order that they were opened.
func (b *Book) Accounts() []Account { return b.accounts }

// Open returns the number of an account. owner may be nil, which is an error.
func (b *Book) Open(owner *state.Entity, field string) (int, error) {
	if owner == nil || !owner.Alive() {
		return 0, ErrEntity
	}
	for i := range b.accounts {
		if a := &b.accounts[i]; a.Owner == owner && a.Field == field {
			return i, nil
		}
	}
	property := owner.Type().Properties[field]
	if property == nil && b.Undeclared {
		property = anyFloat
	}
	balance, isNumber := owner.Get(field).(float64)
	switch {
	case property == nil || !property.Numeric():
		return 0, ErrProperty
	case !isNumber:
		return 0, ErrValue
	case property.Kind == state.Int && !value.Whole(balance):
		return 0, errOddBalance
	}
	if b.accounts == nil {
		b.accounts = make([]Account, 0, 4)
	}
	b.accounts = append(b.accounts, Account{Owner: owner, Field: field, Old: balance, property: property})
	return len(b.accounts) - 1, nil
}

// Move adds a payment from one account to another.
func (b *Book) Move(from, to int, amount exact.Number) error {
	source, target := &b.accounts[from], &b.accounts[to]
	switch {
	case amount.Sign() < 0:
		return errNegative
	case !amount.Whole() && (source.property.Kind == state.Int || target.property.Kind == state.Int):
		return errFraction
	}
	source.delta = source.delta.Sub(amount)
	target.delta = target.delta.Add(amount)
	return nil
}

// Balance works out what each account comes to, which must be within its bounds.
// With no min_value, the least is 0.
func (b *Book) Balance() error {
	for i := range b.accounts {
		if err := b.accounts[i].balance(); err != nil {
			return err
		}
	}
	return nil
}

// tolerance is the share of a payment that may be lost in storing the new balance.
var tolerance = exact.Of(1e-12)

func (a *Account) balance() error {
	bounds, total := a.property.Bounds, exact.Of(a.Old).Add(a.delta)
	if math.IsInf(bounds.Min, -1) {
		bounds.Min = 0
	}
	a.New = total.Float()
	switch {
	case total.Cmp(exact.Of(bounds.Min)) < 0:
		return errInsufficient
	case value.Finite(bounds.Max) && total.Cmp(exact.Of(bounds.Max)) > 0:
		return errCapacity
	case !value.Finite(a.New):
		return ErrValue
	}
	if lost := exact.Of(a.New).Sub(total); lost.Sign() != 0 && lost.Abs().Cmp(a.delta.Abs().Mul(tolerance)) > 0 {
		return errPrecision
	}
	return nil
}
