package board

import (
	"cmp"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// onBoard makes an effect that plays on the board that its field names, and does
// nothing if there is no such board.
func onBoard(s engine.Spec, play func(*engine.Context, *board) error) engine.Effect {
	id := cmp.Or(s.Get("field").Text(""), "main")
	return func(c *engine.Context, _ engine.Target) error {
		if found := boards(c, id); len(found) > 0 {
			return play(c, found[0])
		}
		return nil
	}
}

func reset(s engine.Spec) engine.Effect {
	return onBoard(s, func(c *engine.Context, b *board) error {
		c.State.Grow(-b.Size())
		b.Marks = map[int]any{}
		c.Note(map[string]any{"board": b.id, "reset": true})
		c.Emit(event.Event{Type: "board_reset", Data: map[string]any{"board_id": b.id}, Narrative: "The board is cleared."})
		return nil
	})
}

func place(s engine.Spec) engine.Effect {
	offered := s.Get("value").Reference()
	var fixedCell expr.Expr
	if condition := s.Get("condition"); condition.IsObject() {
		fixedCell = condition.Get("value").Reference()
	}
	return onBoard(s, func(c *engine.Context, b *board) error {
		mark, _ := offered.Eval(&c.Scope) // a missing reference is no mark
		mark, err := c.State.Plain(mark)
		if err != nil {
			return err
		}
		cell := c.Params["cell"]
		if cell == nil {
			cell, _ = fixedCell.Eval(&c.Scope)
		}
		b.play(c, cell, mark)
		return nil
	})
}

func (b *board) play(c *engine.Context, asked, mark any) {
	emit := func(eventType, narrative string, data map[string]any) {
		data["board_id"] = b.id
		c.Emit(event.Event{Type: eventType, ActorID: state.ID(c.Actor), Data: data, Narrative: narrative})
	}
	row, col, fallback, ok := b.choose(c.State.Meter, asked)
	if !ok {
		emit("board_mark_placed", "The board is full.",
			map[string]any{"cell": nil, "mark": mark, "placed": false, "fallback": fallback, "reason": "board_full"})
		return
	}
	mark = b.markOf(c.Actor, mark)
	placed, narrative := b.holds(row, col), "The cell is off the board."
	if placed {
		b.Marks[row*b.cols+col], narrative = mark, "A mark is placed."
		c.State.Grow(markSize(mark))
		if found := b.completedLine(c.State.Meter); found != nil {
			emit("board_pattern_matched", "A line is complete.", map[string]any{
				"mark": found.mark, "pattern": found.pattern.name, "cells": found.cells(),
				"winner_id": value.OrNull(state.ID(c.Actor)),
			})
		}
	}
	var cell any = []any{float64(row), float64(col)}
	if b.ring {
		cell = float64(col)
	}
	c.Note(map[string]any{"board": b.id, "cell": cell, "mark": mark, "placed": placed, "fallback": fallback})
	emit("board_mark_placed", narrative, map[string]any{
		"cell": cell, "mark": mark, "placed": placed, "fallback": fallback,
	})
}

// choose returns the cell to play and, if it is not the one asked for, why.
// ok is false if another was needed and the board is full.
func (b *board) choose(m *limits.Meter, asked any) (row, col int, fallback any, ok bool) {
	row, col, ok = b.locate(asked)
	switch {
	case !ok:
		fallback = "unresolvable_cell"
	case b.holds(row, col) && b.Marks[row*b.cols+col] != nil:
		fallback = "cell_already_taken"
	default:
		return row, col, nil, true
	}
	for cell := 0; cell < b.rows*b.cols && m.Spend(1); cell++ {
		if b.Marks[cell] == nil {
			return cell / b.cols, cell % b.cols, fallback, true
		}
	}
	return 0, 0, fallback, false
}

// markOf returns the actor's auto mark, dealing one if need be, or else the
// offered mark, or else the actor's id.
func (b *board) markOf(actor *state.Entity, offered any) any {
	if actor != nil && len(b.autoMarks) > 0 {
		seat, dealt := b.Seats[actor.ID()]
		if !dealt {
			seat = len(b.Seats)
			b.Seats[actor.ID()] = seat
		}
		if mark := b.autoMarks[seat%len(b.autoMarks)]; isMark(mark) {
			return mark
		}
	}
	if isMark(offered) {
		return offered
	}
	return cmp.Or(state.ID(actor), "_unknown")
}

func (b *board) completedLine(m *limits.Meter) *line {
	if b.ring {
		return nil
	}
	return b.marked(m).find(m, b.patterns, nil)
}
