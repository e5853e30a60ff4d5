package engine

import (
	"github.com/cellward/cellward/cell/world/internal/state"
)

// A career is what the engine remembers of one agent.
type career struct {
	id     string
	entity *state.Entity // the last found with that id, which spares looking it up

	Standing map[string]standing `json:"standing,omitempty"` // by action
	Recent   history             `json:"recent,omitzero"`
	Inbox    []Message           `json:"inbox,omitempty"`
}

type standing struct {
	Done      bool `json:"done,omitempty"`
	Succeeded bool `json:"succeeded,omitempty"`
	Unlocked  bool `json:"unlocked,omitempty"`
	Locked    bool `json:"locked,omitempty"`
	ReadyIn   int  `json:"ready_in,omitempty"` // the first round after its cooldown
}

// allows reports whether an agent's past lets it take an action in a round.
func (c *career) allows(a *action, round int) bool {
	if c.Standing == nil {
		return a.requires == ""
	}
	own, needed := c.Standing[a.Name], c.Standing[a.requires]
	qualified := a.requires == "" || own.Unlocked || needed.Succeeded || needed.Done && !a.requiresSuccess
	return qualified && !own.Locked && round >= own.ReadyIn
}

func (c *career) update(action string, change func(*standing)) {
	if c.Standing == nil {
		c.Standing = map[string]standing{}
	}
	s := c.Standing[action]
	change(&s)
	c.Standing[action] = s
}

// remember notes that an action resolved, with its locks and its cooldown.
func (c *career) remember(a *action, round int, success bool) {
	if success {
		c.Recent.add(round, &a.succeeded)
	} else {
		c.Recent.add(round, &a.failed)
	}
	if a.required {
		c.update(a.Name, func(s *standing) { s.Done, s.Succeeded = true, s.Succeeded || success })
	}
	if a.cooldown > 0 {
		c.update(a.Name, func(s *standing) { s.ReadyIn = round + a.cooldown + 1 })
	}
	if !success {
		return
	}
	for _, name := range a.unlocks {
		c.update(name, func(s *standing) { s.Unlocked = true })
	}
	for _, name := range a.locks {
		c.update(name, func(s *standing) { s.Locked = true })
	}
}

// size estimates the bytes of a career, apart from its inbox.
func (c *career) size() int { return 128 * len(c.Standing) }

// agent returns the living agent whose career it is, or nil.
func (c *career) agent(s *state.State) *state.Entity {
	if c.entity == nil || c.entity.Gone() {
		c.entity = s.Entity(c.id)
	}
	if e := c.entity; e != nil && e.Alive() && e.Type().Agent {
		return e
	}
	return nil
}

func (e *Engine) careerOf(id string) *career {
	c := e.at.Careers[id]
	if c == nil {
		c = &career{id: id}
		e.at.Careers[id] = c
	}
	return c
}

func (e *Engine) careersOf(ids []string) []*career {
	careers := make([]*career, len(ids))
	for i, id := range ids {
		careers[i] = e.careerOf(id)
	}
	return careers
}

func idsOf(careers []*career) []string {
	ids := make([]string, len(careers))
	for i, c := range careers {
		ids[i] = c.id
	}
	return ids
}
