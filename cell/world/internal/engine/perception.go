package engine

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Perception is what one agent knows when it decides. It is the agent's to keep:
// nothing in it changes later, unless the host reuses turns, and changing it
// changes nothing in the world.
type Perception struct {
	Self              state.Portrait `json:"self"`
	Round             int            `json:"round"`
	Phase             string         `json:"phase"`
	Location          value.Nullable `json:"location"`
	Faction           value.Nullable `json:"faction"` // its name
	ActiveWorldEvents noEvents       `json:"active_world_events"`
	VisibleEntities   []Sighting     `json:"visible_entities"`
	VisibleResources  Holdings       `json:"visible_resources"`
	VisibleRelations  []state.Edge   `json:"visible_relations"`
	WorldBrief        Brief          `json:"world_brief"`
	RecentActions     History        `json:"your_recent_actions"`
	TimeContext       TimeContext    `json:"time_context"`
	Messages          []Message      `json:"incoming_messages,omitempty"`
	DomainData        map[string]any `json:"domain_data,omitempty"`
}

// noEvents is the format's list of world events, which nothing here starts.
type noEvents = [0]struct{}

// Holdings is what an agent has, by resource.
type Holdings map[string]Holding

// MarshalJSON writes an object even if h is nil.
func (h Holdings) MarshalJSON() ([]byte, error) {
	if h == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]Holding(h))
}

// A Holding is how much of a resource the agent has.
type Holding struct {
	Own float64 `json:"own"`
}

// A Brief is what a template says of itself.
type Brief struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Rules       string `json:"rules"`
}

// A TimeContext says how far along the run is.
type TimeContext struct {
	CurrentLabel string  `json:"current_label"`
	ProgressPct  float64 `json:"progress_pct"`
}

// timeCache is the TimeContext of one moment, which all its turns share.
type timeCache struct {
	at      float64
	context TimeContext
	labels  strings.Builder
}

// label spells a round, in a block that the labels of many rounds share.
func (c *timeCache) label(round int) string {
	const longest = 32
	if room := c.labels.Cap(); room-c.labels.Len() < longest {
		c.labels.Reset()
		c.labels.Grow(min(room*2+3*longest, 1<<10))
	}
	from := c.labels.Len()
	c.labels.Write(strconv.AppendInt(append(make([]byte, 0, longest), "Round "...), int64(round), 10))
	return c.labels.String()[from:]
}

func (e *Engine) timeContext() TimeContext {
	if now := e.Time(); e.time.at != now || e.time.context.CurrentLabel == "" {
		end := float64(e.opts.MaxRounds)
		if e.t.timing.continuous {
			end = e.t.timing.maxTime
		}
		e.time.at, e.time.context = now, TimeContext{CurrentLabel: e.time.label(e.state.Round)}
		if end > 0 {
			e.time.context.ProgressPct = value.Round(now/end*100, 1)
		}
	}
	return e.time.context
}

func (e *Engine) perceive(c *Context, career *career) *Perception {
	agent, s := c.Actor, e.state
	e.meter.At = "visibility_rules"
	e.meter.Spend(limits.EventCost + 4*len(s.Schema.Resources))
	rule := e.t.roles[agent.Type().Index].sight
	p := &e.slabs.perceptions.take(1)[0]
	if e.opts.Reuse {
		*p = Perception{}
	}
	// p is zero, and what stays so is not written: each write is dear while the collector runs.
	p.Self, p.Round, p.Phase = agent.Portrait(), s.Round, e.t.timing.phases[e.at.Phase].name
	p.WorldBrief, p.TimeContext, p.RecentActions = e.t.Brief, e.timeContext(), career.Recent
	p.VisibleEntities = rule.look(s, agent, &e.slabs.sightings)
	if agent.Location() != "" {
		p.Location = p.Self.Location
	}
	if faction := s.Faction(agent); faction != "" {
		p.Faction = value.Nullable(s.Schema.Factions[faction])
	}
	if len(s.Schema.Resources) > 0 {
		p.VisibleResources = rule.holdings(s, agent)
	}
	if rule.relations {
		p.VisibleRelations = s.EdgesOf(agent.ID())
	} else {
		p.VisibleRelations = []state.Edge{}
	}
	if len(career.Inbox) > 0 && e.meter.Spend(len(career.Inbox)) {
		p.Messages = slices.Clone(career.Inbox)
	}
	e.eachModule(func(i int, m Module) {
		data := m.Perceive(c, p)
		if data == nil || !e.meter.Spend(value.Size(data)/limits.BytesPerUnit) {
			return
		}
		if p.DomainData == nil {
			p.DomainData = map[string]any{}
		}
		p.DomainData[e.t.modules[i].key] = value.CopyMap(data)
	})
	return p
}
