package play

import "time"

// A template is anyone's, so all that it can cost a cell is bounded here.
const (
	// A frame has so many boards, of so many cells.
	frameBoards = 2
	boardCells  = 400
	markRunes   = 8

	// The start of a world tells of so many.
	mostWarnings = 20
	mostNumbers  = 200

	maxRunning = 32
	maxSeats   = 256
	maxSteps   = 10_000

	workUnits  = 2_000_000 // for one call of the engine: about 0.2 s at worst
	stateBytes = 1 << 20
	// movesBytes keeps a recording within one answer of a door.
	movesBytes     = 4 << 20
	questionsBytes = 4 << 20 // of the asks that are filed at one time
	decisionBytes  = 4 << 10

	// The engine works for one world at a time, and for this long before another has its turn.
	slice = 20 * time.Millisecond

	snapshotEvery = 64  // moves and steps together
	commitEvery   = 256 // the same, where no body or person is waited for

	maxVariables     = 32
	defaultVariables = 8
	frameEvents      = 8
	eventRunes       = 200

	turnsRecalled = 6 // by a model that plays with no cell

	bodyTimeout   = time.Minute
	personTimeout = time.Hour
	shortestTurn  = time.Second
	longestTurn   = 24 * time.Hour
	slowestPace   = time.Minute
)
