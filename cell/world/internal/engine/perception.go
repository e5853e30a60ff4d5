package engine

import (
	"slices"
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Perception is what one agent knows when it decides. It is the agent's to keep:
// nothing in it changes later, and changing it changes nothing.
type Perception struct {
	Self              state.Portrait     `json:"self"`
	Round             int                `json:"round"`
	Phase             string             `json:"phase"`
	Location          value.Nullable     `json:"location"`
	Faction           value.Nullable     `json:"faction"` // its name
	ActiveWorldEvents []any              `json:"active_world_events"`
	VisibleEntities   []Sighting         `json:"visible_entities"`
	VisibleResources  map[string]Holding `json:"visible_resources"`
	VisibleRelations  []state.Edge       `json:"visible_relations"`
	WorldBrief        Brief              `json:"world_brief"`
	RecentActions     []Outcome          `json:"your_recent_actions"`
	TimeContext       TimeContext        `json:"time_context"`
	Messages          []Message          `json:"incoming_messages,omitempty"`
	DomainData        map[string]any     `json:"domain_data,omitempty"`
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
}

func (e *Engine) timeContext() TimeContext {
	if now := e.Time(); e.time.at != now || e.time.context.CurrentLabel == "" {
		end := float64(e.opts.MaxRounds)
		if e.t.timing.continuous {
			end = e.t.timing.maxTime
		}
		e.time = timeCache{now, TimeContext{CurrentLabel: "Round " + strconv.Itoa(e.state.Round)}}
		if end > 0 {
			e.time.context.ProgressPct = value.Round(now/end*100, 1)
		}
	}
	return e.time.context
}

func (e *Engine) perceive(c *Context) *Perception {
	agent, s := c.Actor, e.state
	e.meter.At = "visibility_rules"
	e.meter.Spend(limits.EventCost + 4*len(s.Schema.Resources))
	rule := e.t.sightOf(agent.Type().Name)
	p := &Perception{
		Self: agent.Portrait(), Round: s.Round, Phase: e.t.timing.phases[e.at.Phase].name,
		Location: value.Nullable(agent.Location()), Faction: value.Nullable(s.Schema.Factions[s.Faction(agent)]),
		ActiveWorldEvents: []any{}, VisibleEntities: rule.look(s, agent),
		VisibleResources: make(map[string]Holding, len(s.Schema.Resources)), VisibleRelations: []state.Edge{},
		WorldBrief: e.t.Brief, RecentActions: []Outcome{}, TimeContext: e.timeContext(),
	}
	for name := range s.Schema.Resources {
		if own := s.Pool(name).Holdings[agent.ID()]; own > 0 || rule.resources == nil || rule.resources[name] {
			p.VisibleResources[name] = Holding{own}
		}
	}
	if rule.relations {
		p.VisibleRelations = s.EdgesOf(agent.ID())
	}
	if career := e.at.Careers[agent.ID()]; career != nil && e.meter.Spend(len(career.Inbox)) {
		p.RecentActions = append(p.RecentActions, career.Recent...)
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
