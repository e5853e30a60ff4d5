// Package limits holds every bound on a template and its run, and the meter
// that enforces the bound on work. Limits count work and bytes, never time, so
// a run stops at the same place on every machine.
package limits

import (
	"context"
	"fmt"
)

// Bounds on what is read.
const (
	TemplateBytes   = 16 << 20 // a template, before and after its $lookup values are filled in
	ExpressionBytes = 64 << 10 // one expression
	NameBytes       = 1 << 10  // an id, a name or a location
	Nesting         = 64       // JSON, expressions, and effects that run effects
	Issues          = 1000     // faults reported for one template
	BoardCells      = 1 << 20
	Cards           = 1 << 16  // in one deck
	Transfers       = 100      // of one action
	ExactBits       = 8192     // of an amount that is being worked out exactly
	PackBytes       = 64 << 20 // all the files of a pack, unpacked
	PackFiles       = 10_000
)

// Bounds on a run.
const (
	Work          = 20_000_000 // default units of work between two returns to the caller
	Uninterrupted = 250_000    // units that a call does before it heeds its context
	LogBytes      = 512 << 20  // default size of the events that a world keeps
	StateBytes    = 256 << 20  // estimated size of entities, edges and unread messages
	ValueBytes    = 1 << 20    // one property, or one decision
	OfferBytes    = 16 << 10   // the terms of a trade
	ValueNesting  = 32         // leaves room for a snapshot around the value
	TriggerDepth  = 4
	QueueEvents   = 1_000_000 // turns and ticks of a continuous run
	Substeps      = 4096
	Deciders      = 64 // agents asked at once in a simultaneous phase
)

// Prices, in units of work. A unit is about one operator or one entity visited.
const (
	EffectCost   = 10
	EventCost    = 20
	BytesPerUnit = 16
)

// Error reports that a run passed a limit, and where in the template.
type Error struct {
	Path  string // the JSON path of the rule that was running
	Cause string
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Cause
	}
	return e.Path + ": " + e.Cause
}

// A Meter counts work. Once it has stopped it stays stopped, and every loop
// that spends on it unwinds.
type Meter struct {
	// At is the JSON path of the rule that is running.
	At string

	budget  int
	left    int // until the caller is next looked at
	reserve int // the rest of the budget
	caller  context.Context
	err     error
}

// NewMeter returns a meter that allows budget units between refills.
func NewMeter(budget int) *Meter { return &Meter{budget: budget, left: budget} }

// Refill restores the whole budget, unless the meter has stopped. If the work
// that follows is long, and caller ends meanwhile, the meter stops.
func (m *Meter) Refill(caller context.Context) {
	if m.err == nil {
		m.caller, m.left = caller, min(m.budget, Uninterrupted)
		m.reserve = m.budget - m.left
	}
}

// Spend pays for n units and reports whether the work may go on.
func (m *Meter) Spend(n int) bool {
	if n <= m.left {
		m.left -= n
		return true
	}
	return m.drawOnReserve(n)
}

func (m *Meter) drawOnReserve(n int) bool {
	const betweenLooks = 1 << 14
	switch remaining := m.left + m.reserve - n; {
	case m.err != nil:
	case remaining < 0:
		m.Exceed("more than %d units of work without a decision or the end of a step", m.budget)
	case m.caller.Err() != nil:
		m.Stop(fmt.Errorf("%s: interrupted: %w", m.At, m.caller.Err()))
	default:
		m.left = min(remaining, betweenLooks)
		m.reserve = remaining - m.left
	}
	return m.err == nil
}

// Exceed stops the meter, naming the limit that was passed.
func (m *Meter) Exceed(format string, args ...any) {
	if m.err == nil {
		m.Stop(&Error{Path: m.At, Cause: fmt.Sprintf(format, args...)})
	}
}

// Stop stops the meter with err, unless it has stopped already.
func (m *Meter) Stop(err error) {
	if m.err == nil {
		m.err, m.left = err, -1
	}
}

// Err returns why the meter stopped, or nil.
func (m *Meter) Err() error { return m.err }
