package engine

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A View is a Perception spelled out, field for field as its JSON is.
type View struct {
	Self              state.EntityView `json:"self"`
	Round             int              `json:"round"`
	Phase             string           `json:"phase"`
	Location          value.Nullable   `json:"location"`
	Faction           value.Nullable   `json:"faction"` // its name
	ActiveWorldEvents noEvents         `json:"active_world_events"`
	VisibleEntities   []Sighting       `json:"visible_entities"`
	VisibleResources  Holdings         `json:"visible_resources"`
	VisibleRelations  []state.Edge     `json:"visible_relations"`
	WorldBrief        Brief            `json:"world_brief"`
	RecentActions     []Outcome        `json:"your_recent_actions"`
	TimeContext       TimeContext      `json:"time_context"`
	Messages          []Message        `json:"incoming_messages,omitempty"`
	DomainData        map[string]any   `json:"domain_data,omitempty"`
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

// A Sighting is another entity as an agent sees it.
type Sighting struct {
	ID         string           `json:"id"`
	Name       string           `json:"name"`
	Type       string           `json:"type"`
	Properties state.Properties `json:"properties"`
	Location   value.Nullable   `json:"location"`
	IsAlly     bool             `json:"is_ally"`
	Confidence string           `json:"confidence"` // certain, observed or rumored
}

// View returns all of the perception.
func (p *Perception) View() View {
	self := p.Self()
	v := View{
		Self: self, Round: p.round, Phase: p.phase.name.Text, Location: self.Location,
		VisibleEntities:  slices.AppendSeq(make([]Sighting, 0, len(p.others)), p.Others()),
		VisibleRelations: []state.Edge{},
		WorldBrief:       *p.phase.brief,
		RecentActions:    p.past.outcomes(),
		TimeContext:      TimeContext{"Round " + strconv.Itoa(p.round), value.Round(p.progress*100, 1)},
	}
	if x := p.extras; x != nil {
		v.Faction, v.VisibleResources, v.VisibleRelations = value.Nullable(x.faction),
			x.holdings, append(v.VisibleRelations, x.relations...)
		v.Messages, v.DomainData = x.messages, x.domainData
	}
	return v
}

// MarshalJSON writes the perception's View.
func (p *Perception) MarshalJSON() ([]byte, error) { return json.Marshal(p.View()) }
