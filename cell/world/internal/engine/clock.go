package engine

import (
	"container/heap"
	"math"

	"github.com/cellward/cellward/cell/world/internal/limits"
)

// clock is the state of a continuous run.
type clock struct {
	Now      float64 `json:"now"`
	LastTick float64 `json:"last_tick"`
	Queue    queue   `json:"queue,omitempty"`
}

// A queuedTurn is an agent's turn or, with no entity, a tick of the environment.
type queuedTurn struct {
	Time   float64 `json:"time"`
	Entity string  `json:"entity"`
}

// queue is a heap ordered by time, then turns before ticks, then entity id.
type queue []queuedTurn

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(queuedTurn)) }

func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	if a.Time != b.Time {
		return a.Time < b.Time
	}
	return a.Entity != "" && (b.Entity == "" || a.Entity < b.Entity)
}

func (q *queue) Pop() any {
	next := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return next
}

const (
	startStagger     = 0.1 // between the first turns of successive agents
	shortestDuration = 1e-9
	latestRound      = 1 << 53
)

// duration returns how long an action takes, unless it says so itself.
func (t *timing) duration(action string) float64 {
	if d, ok := t.durations[action]; ok {
		return d
	}
	return 1
}

// schedule queues a turn or a tick, unless it falls after the end of the run.
func (e *Engine) schedule(at float64, entity string) {
	if at <= e.t.timing.maxTime {
		heap.Push(&e.at.Clock.Queue, queuedTurn{at, entity})
	}
}

func (e *Engine) startClock() {
	for i, agent := range e.state.Agents() {
		e.schedule(float64(i)*startStagger, agent.ID())
	}
	if interval := e.t.timing.tickInterval; interval > 0 {
		e.schedule(interval, "")
	}
}

func (e *Engine) clockRunOut() bool {
	return len(e.at.Clock.Queue) == 0 || e.at.Steps >= limits.QueueEvents
}

// runQueued moves the clock to the next turn or tick and starts on it.
func (e *Engine) runQueued() {
	c := &e.at.Clock
	next := heap.Pop(&c.Queue).(queuedTurn)
	c.Now = next.Time
	e.state.Round = int(math.Min(c.Now, latestRound))
	if next.Entity != "" {
		e.at.order, e.at.Stage = []*agentMemory{e.memoryOf(next.Entity)}, takingTurns
		return
	}
	notify(e, e.hooks.phaseClosers, nil, PhaseCloser.ClosePhase)
	notify(e, e.hooks.roundClosers, nil, RoundCloser.CloseRound)
	e.tickEnvironment(c.Now - c.LastTick)
	c.LastTick = c.Now
	e.schedule(c.Now+e.t.timing.tickInterval, "")
	e.at.Stage = closingStep
}

// scheduleNextTurn follows a turn on the continuous clock. took is the action
// that resolved, or nil.
func (e *Engine) scheduleNextTurn(id string, took *action) {
	if !e.t.timing.continuous {
		return
	}
	d := e.t.timing.duration("default")
	if took != nil {
		d = took.duration
	}
	e.schedule(e.at.Clock.Now+max(d, shortestDuration), id)
}
