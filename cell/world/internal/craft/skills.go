package craft

import (
	"maps"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type skill struct {
	Level float64 `json:"level"`
	XP    float64 `json:"xp"`
}

// A definition is the level at which a skill starts, and the highest.
type definition struct{ start, highest float64 }

var undefined = definition{0, 100}

// skills is the skill_definitions section in one run.
type skills struct {
	defined map[string]definition

	// Learnt is by entity and then by name. An entity's map is replaced whole, so that a
	// perception can hold it.
	Learnt map[string]map[string]skill `json:"learnt"`
}

func skillsOf(s engine.Spec) func(*engine.Context) *skills {
	return engine.Section[*skills](s, "skill_definitions")
}

func compileSkills(list engine.Spec) func() engine.Part {
	defined := map[string]definition{}
	for s := range list.Items() {
		defined[s.Get("name").Name()] = definition{
			s.Get("default_level").Number(undefined.start), s.Get("max_level").Number(undefined.highest),
		}
	}
	return func() engine.Part { return &skills{defined, map[string]map[string]skill{}} }
}

// A schooling is the initial_skills section. It never changes, so runs share it.
type schooling struct {
	skills  func(*engine.Context) *skills
	lessons []lesson
}

type lesson struct {
	id, name string
	skill
}

func initialSkills(list engine.Spec) func() engine.Part {
	all := &schooling{skills: skillsOf(list)}
	for s := range list.Items() {
		all.lessons = append(all.lessons, lesson{
			s.Get("entity_id").EntityID(), s.Get("skill").Name(), skill{s.Get("level").Number(0), s.Get("xp").Number(0)},
		})
	}
	return func() engine.Part { return all }
}

func (s *schooling) Start(c *engine.Context) {
	k := s.skills(c)
	for _, l := range s.lessons {
		k.put(c.State, l.id, l.name, skill{min(l.Level, k.definition(l.name).highest), k.Learnt[l.id][l.name].XP})
		if l.XP > 0 {
			k.award(c.State, l.id, l.name, l.XP)
		}
	}
}

const skillSize = 64

func (k *skills) Size() (size int) {
	for _, own := range k.Learnt {
		size += skillSize * len(own)
	}
	return size
}

func (k *skills) definition(name string) definition {
	if d, ok := k.defined[name]; ok {
		return d
	}
	return undefined
}

func (k *skills) level(id, name string) float64 { return k.Learnt[id][name].Level }

func (k *skills) put(s *state.State, id, name string, now skill) {
	was := k.Learnt[id]
	if !s.Meter.Spend(limits.EffectCost + 2*len(was)) {
		return
	}
	own := map[string]skill{}
	maps.Copy(own, was)
	own[name] = now
	k.Learnt[id] = own
	s.Grow(skillSize * (len(own) - len(was)))
}

// award adds experience. If the level rises, it returns the data of skill_level_up.
// Each level costs ten times the one before it, and at least 10.
func (k *skills) award(s *state.State, id, name string, xp float64) map[string]any {
	d := k.definition(name)
	now, known := k.Learnt[id][name]
	if !known {
		now.Level = d.start
	}
	from := now.Level
	if from < d.highest && value.Finite(now.XP+xp) {
		now.XP += xp
	}
	for now.Level < d.highest && now.XP >= max(now.Level*10, 10) && s.Meter.Spend(2) {
		now.XP -= max(now.Level*10, 10)
		now.Level = min(now.Level+1, d.highest)
	}
	k.put(s, id, name, now)
	if now.Level == from {
		return nil
	}
	return map[string]any{"leveled_up": true, "new_level": now.Level, "skill": name, "entity_id": id}
}

func (k *skills) Forget(c *engine.Context, e *state.Entity) {
	c.State.Grow(-skillSize * len(k.Learnt[e.ID()]))
	delete(k.Learnt, e.ID())
}

func (k *skills) Inform(c *engine.Context, p *engine.Perception) {
	own := k.Learnt[c.Actor.ID()]
	if len(own) == 0 || !c.State.Meter.Spend(len(own)) {
		return
	}
	p.Show("skills", func() any {
		shown := make(map[string]any, len(own))
		for name, s := range own {
			shown[name] = map[string]any{"level": s.Level, "xp": s.XP}
		}
		return shown
	})
}

func tellOfLevel(c *engine.Context, e *state.Entity, data map[string]any) {
	c.Tell("skill_level_up", e, e.Name()+" gains a level.", data)
}

func awardXP(s engine.Spec) engine.Effect {
	skills, name, argument := skillsOf(s), s.Get("field").Name(), s.Argument()
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		xp, isNumber := value.Numeric(argument(c))
		if !isNumber {
			xp = 1
		}
		risen := skills(c).award(c.State, e.ID(), name, xp)
		c.Note(map[string]any{"entity": e.ID(), "skill_xp": name, "amount": xp})
		if risen != nil {
			tellOfLevel(c, e, risen)
		}
		return nil
	})
}
