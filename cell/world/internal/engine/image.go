package engine

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// image is everything that the rest of a run depends on, apart from its template
// and its decisions.
type image struct {
	Seed      int64             `json:"seed"`
	MaxRounds int               `json:"max_rounds"`
	State     *state.Image      `json:"state"`
	Progress  progress          `json:"progress"`
	Order     []string          `json:"order"`
	Waiting   []string          `json:"waiting"`
	Rand      *pyrand.Rand      `json:"generator"`
	Log       event.Tally       `json:"log"`
	Modules   []json.RawMessage `json:"modules"`
}

// Save returns the run as JSON. Two runs that have had the same decisions give
// the same bytes.
func (e *Engine) Save() ([]byte, error) {
	if e.busy {
		return nil, errBusy
	}
	if err := e.Err(); err != nil {
		return nil, fmt.Errorf("the run was stopped short: %w", err)
	}
	img := image{
		e.opts.Seed, e.opts.MaxRounds, e.state.Image(), e.at, idsOf(e.at.order),
		idsOf(e.at.waiting), e.rand, e.log.Tally(), nil,
	}
	for i, m := range e.modules {
		saved, err := json.Marshal(m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.t.modules[i].path, err)
		}
		img.Modules = append(img.Modules, saved)
	}
	return json.Marshal(img)
}

// SavePolicy returns the random policy's generators as JSON.
func (e *Engine) SavePolicy() ([]byte, error) {
	e.policy.mu.Lock()
	defer e.policy.mu.Unlock()
	return json.Marshal(e.policy.streams)
}

// Restore continues a run from what Save and SavePolicy returned. The seed and
// the limit on rounds are the saved ones, whatever opts says.
func Restore(t *Template, opts Options, run, policy []byte) (*Engine, error) {
	var img image
	if err := json.Unmarshal(run, &img); err != nil {
		return nil, err
	}
	if !img.fits(t) {
		return nil, errors.New("the run does not fit the template")
	}
	opts.Seed, opts.MaxRounds = img.Seed, img.MaxRounds
	e, err := assemble(t, opts, img.State, img.Log)
	if err != nil {
		return nil, err
	}
	e.rand, e.at = img.Rand, img.Progress
	e.at.order, e.at.waiting = e.memoriesOf(img.Order), e.memoriesOf(img.Waiting)
	for id, c := range e.at.Memories {
		c.id = id
		e.state.Grow(c.size() + inboxSize(c.Inbox...))
	}
	for _, spent := range e.at.Rules {
		for subject := range spent {
			e.state.Grow(spentSize(subject))
		}
	}
	for i, m := range e.modules {
		if err := json.Unmarshal(img.Modules[i], m); err != nil {
			return nil, fmt.Errorf("%s: %w", t.modules[i].path, err)
		}
		if grown, ok := m.(interface{ Size() int }); ok { // it has counted that much with State.Grow
			e.state.Grow(grown.Size())
		}
	}
	if err := json.Unmarshal(policy, &e.policy.streams); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	return e, e.Err()
}

func (img *image) fits(t *Template) bool {
	p := &img.Progress
	for _, c := range p.Memories {
		if c == nil {
			return false
		}
	}
	return img.State != nil && img.Rand != nil && p.Memories != nil && len(img.Modules) == len(t.modules) &&
		len(p.Triggers) == t.triggerCount && len(p.Rules) == len(t.rules) &&
		p.Phase >= 0 && p.Phase < len(t.timing.phases)
}

// Options returns the run's settings.
func (e *Engine) Options() Options { return e.opts }
