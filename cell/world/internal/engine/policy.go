package engine

import (
	"slices"
	"strconv"
	"sync"

	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// policy is the state of the random policy. It is an agent and not a part of the
// world, so it spends nothing on the meter and stays out of the state hash.
type policy struct {
	mu                sync.Mutex
	streams           map[string]*pyrand.Rand // by entity
	populationVersion int                     // when living was filled
	living            map[string][]string     // sorted ids, by entity type
}

// ChooseAtRandom returns the random policy's decision for a turn. It may be
// called for several of the turns that are due at once.
func (e *Engine) ChooseAtRandom(id string, valid []string) *Decision {
	p := &e.policy
	p.mu.Lock()
	defer p.mu.Unlock()
	stream := p.streams[id]
	if stream == nil {
		stream = pyrand.New(pyrand.SeedOf(strconv.FormatInt(e.opts.Seed, 10) + ":" + id))
		if p.streams == nil {
			p.streams = map[string]*pyrand.Rand{}
		}
		p.streams[id] = stream
	}
	type candidate struct{ action, target string }
	candidates := make([]candidate, 0, 8)
	for _, name := range valid {
		a := e.t.actionsByName[name]
		if a == nil || slices.ContainsFunc(a.parameters, func(p *parameter) bool { return p.required }) {
			continue
		}
		if target, ok := p.target(e.state, stream, id, a.TargetType); ok {
			candidates = append(candidates, candidate{name, target})
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	chosen := candidates[stream.Index(len(candidates))]
	return &Decision{Action: chosen.action, Target: chosen.target}
}

// target picks one of the living others of a type, if the action needs one.
func (p *policy) target(s *state.State, stream *pyrand.Rand, self, typeName string) (id string, ok bool) {
	if typeName == "" {
		return "", true
	}
	if p.living == nil || p.populationVersion != s.PopulationVersion() {
		p.living, p.populationVersion = map[string][]string{}, s.PopulationVersion()
	}
	ids, ok := p.living[typeName]
	if !ok {
		ids = s.SortedLiving(typeName)
		p.living[typeName] = ids
	}
	others := len(ids)
	own, among := slices.BinarySearch(ids, self)
	if among {
		others--
	}
	if others == 0 {
		return "", false
	}
	i := stream.Index(others)
	if among && i >= own {
		i++
	}
	return ids[i], true
}
