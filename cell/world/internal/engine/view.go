package engine

import (
	"encoding/json"
	"slices"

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

	// These are plain values, as encoding/json decodes them, and nil in worlds that have none.
	CurrentSequence  any `json:"current_sequence,omitempty"`
	LocationInfo     any `json:"location_info,omitempty"`
	Inventory        any `json:"inventory,omitempty"`
	GroundItems      any `json:"ground_items,omitempty"`
	Goals            any `json:"goals,omitempty"`
	Skills           any `json:"skills,omitempty"`
	AvailableRecipes any `json:"available_recipes,omitempty"`
	SocialData       any `json:"social_data,omitempty"`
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
		TimeContext:      p.phase.calendar.timeContext(p.round, p.now, p.end),
	}
	if x := p.extras; x != nil {
		v.Faction, v.VisibleResources, v.VisibleRelations = value.Nullable(x.faction),
			x.holdings, append(v.VisibleRelations, x.relations...)
		v.Messages = x.messages
		for _, s := range x.shown {
			v.put(s.key, s.build())
		}
	}
	return v
}

func (v *View) put(key string, data any) {
	switch key {
	case "current_sequence":
		v.CurrentSequence = data
	case "location_info":
		v.LocationInfo = data
	case "inventory":
		v.Inventory = data
	case "ground_items":
		v.GroundItems = data
	case "goals":
		v.Goals = data
	case "skills":
		v.Skills = data
	case "available_recipes":
		v.AvailableRecipes = data
	case "social_data":
		v.SocialData = data
	default:
		if v.DomainData == nil {
			v.DomainData = map[string]any{}
		}
		v.DomainData[key] = data
	}
}

// MarshalJSON writes the perception's View.
func (p *Perception) MarshalJSON() ([]byte, error) { return json.Marshal(p.View()) }
