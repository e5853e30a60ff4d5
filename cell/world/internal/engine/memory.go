package engine

import (
	"github.com/cellward/cellward/cell/world/internal/state"
)

// An agentMemory is what the engine remembers of one agent.
type agentMemory struct {
	id     string
	entity *state.Entity // the last found with that id, which spares looking it up

	Actions map[string]actionState `json:"standing,omitempty"` // by action
	Recent  history                `json:"recent,omitzero"`
	Inbox   []Message              `json:"inbox,omitempty"`

	Sequence *sequence `json:"sequence,omitempty"`
}

type actionState struct {
	Done      bool `json:"done,omitempty"`
	Succeeded bool `json:"succeeded,omitempty"`
	Unlocked  bool `json:"unlocked,omitempty"`
	Locked    bool `json:"locked,omitempty"`
	ReadyIn   int  `json:"ready_in,omitempty"` // the first round after its cooldown
}

// allows reports whether an agent's past lets it take an action in a round.
func (c *agentMemory) allows(a *action, round int) bool {
	if c.Actions == nil {
		return a.requires == ""
	}
	own, needed := c.Actions[a.Name], c.Actions[a.requires]
	qualified := a.requires == "" || own.Unlocked || needed.Succeeded || needed.Done && !a.requiresSuccess
	return qualified && !own.Locked && round >= own.ReadyIn
}

func (c *agentMemory) update(action string, change func(*actionState)) {
	if c.Actions == nil {
		c.Actions = map[string]actionState{}
	}
	s := c.Actions[action]
	change(&s)
	c.Actions[action] = s
}

// remember notes that an action resolved, with its locks and its cooldown.
func (c *agentMemory) remember(a *action, round int, success bool) {
	if success {
		c.Recent.add(round, &a.succeeded)
	} else {
		c.Recent.add(round, &a.failed)
	}
	if a.required {
		c.update(a.Name, func(s *actionState) { s.Done, s.Succeeded = true, s.Succeeded || success })
	}
	if a.cooldown > 0 {
		c.update(a.Name, func(s *actionState) { s.ReadyIn = round + a.cooldown + 1 })
	}
	if !success {
		return
	}
	for _, name := range a.unlocks {
		c.update(name, func(s *actionState) { s.Unlocked = true })
	}
	for _, name := range a.locks {
		c.update(name, func(s *actionState) { s.Locked = true })
	}
}

// size estimates the bytes of a memory, apart from its inbox.
func (c *agentMemory) size() int { return 128 * len(c.Actions) }

// agent returns the living agent whose memory it is, or nil.
func (c *agentMemory) agent(s *state.State) *state.Entity {
	if c.entity == nil || c.entity.Gone() {
		c.entity = s.Entity(c.id)
	}
	if e := c.entity; e != nil && e.Alive() && e.Type().Agent {
		return e
	}
	return nil
}

func (e *Engine) memoryOf(id string) *agentMemory {
	c := e.at.Memories[id]
	if c == nil {
		c = &agentMemory{id: id}
		e.at.Memories[id] = c
	}
	return c
}

func (e *Engine) memoriesOf(ids []string) []*agentMemory {
	memories := make([]*agentMemory, len(ids))
	for i, id := range ids {
		memories[i] = e.memoryOf(id)
	}
	return memories
}

func idsOf(memories []*agentMemory) []string {
	ids := make([]string, len(memories))
	for i, c := range memories {
		ids[i] = c.id
	}
	return ids
}
