package world

import "github.com/cellward/cellward/cell/world/internal/board"

// Boards returns the rows of each grid of up to so many cells. A cell has its mark, or nil. Nothing hidden shows.
func (w *World) Boards(mostCells int) [][][]any { return board.Public(w.engine, mostCells) }
