package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Message is something that another agent said.
type Message struct {
	Sender   string `json:"sender"` // its name
	SenderID string `json:"sender_id"`
	Content  string `json:"content"`
	Type     string `json:"type"` // broadcast, direct or faction
}

func inboxSize(inbox ...Message) int {
	total := 0
	for _, m := range inbox {
		total += 64 + len(m.Sender) + len(m.SenderID) + len(m.Content)
	}
	return total
}

// post delivers what was said in a message action.
func (e *Engine) post(t *attempt) {
	content := cmp.Or(strings.TrimSpace(t.Speech), strings.TrimSpace(t.Reasoning))
	if content == "" {
		return
	}
	m := Message{t.actor.Name(), t.actor.ID(), content, cmp.Or(value.Text(t.Parameters["message_type"]), "broadcast")}
	audience := []any{m.SenderID}
	for _, to := range e.addressees(t, m.Type) {
		if to.ID() == m.SenderID || !e.meter.Spend(limits.EffectCost) {
			continue
		}
		inbox := &e.memoryOf(to.ID()).Inbox
		*inbox = append(*inbox, m)
		e.state.Grow(inboxSize(m))
		audience = append(audience, to.ID())
	}
	ev := t.event("agent_message", t.action.Name, m.Sender+" speaks.",
		map[string]any{"sender_name": m.Sender, "content": content, "message_type": m.Type})
	if e.opts.Edition > FirstEdition {
		ev.Data["recipient_name"] = nil
		if target := e.state.Entity(t.Target.Text); target != nil {
			ev.Data["recipient_name"] = target.Name()
		}
	}
	if m.Type != "broadcast" {
		ev.Data["visible_to"] = audience
	}
	e.emit(ev)
}

func (e *Engine) addressees(t *attempt, messageType string) []*state.Entity {
	switch messageType {
	case "broadcast":
		return e.state.Agents()
	case "direct":
		to := e.state.Entity(cmp.Or(value.Text(t.Parameters["recipient_id"]), t.Target.Text))
		if to != nil && to.Alive() && to.Type().Agent {
			return []*state.Entity{to}
		}
	case "faction":
		if faction := cmp.Or(value.Text(t.Parameters["recipient_faction"]), e.state.Faction(t.actor)); faction != "" {
			return slices.DeleteFunc(e.state.Agents(), func(a *state.Entity) bool { return e.state.Faction(a) != faction })
		}
	}
	return nil
}

// emptyInbox forgets the messages that an agent was shown with its turn.
func (e *Engine) emptyInbox(c *agentMemory) {
	if c.Inbox != nil {
		e.state.Grow(-inboxSize(c.Inbox...))
		c.Inbox = nil
	}
}
