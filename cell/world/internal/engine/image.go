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
	Playing   []string          `json:"playing,omitempty"`
	Parts     []json.RawMessage `json:"parts,omitempty"`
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
		idsOf(e.at.waiting), e.rand, e.log.Tally(), nil, idsOf(e.at.playing), nil,
	}
	for i, m := range e.modules {
		saved, err := json.Marshal(m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.t.modules[i].path, err)
		}
		img.Modules = append(img.Modules, saved)
	}
	for i, p := range e.parts {
		saved, err := json.Marshal(p)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.t.parts[i].path, err)
		}
		img.Parts = append(img.Parts, saved)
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
	if img.Playing != nil {
		e.at.playing = e.memoriesOf(img.Playing)
	}
	for id, c := range e.at.Memories {
		c.id = id
		e.state.Grow(c.size() + inboxSize(c.Inbox...) + c.Sequence.size())
	}
	for _, spent := range e.at.Rules {
		for subject := range spent {
			e.state.Grow(spentSize(subject))
		}
	}
	for i, m := range e.modules {
		if err := e.restorePart(img.Modules[i], m); err != nil {
			return nil, fmt.Errorf("%s: %w", t.modules[i].path, err)
		}
	}
	for i, p := range e.parts {
		if err := e.restorePart(img.Parts[i], p); err != nil {
			return nil, fmt.Errorf("%s: %w", t.parts[i].path, err)
		}
	}
	if err := json.Unmarshal(policy, &e.policy.streams); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	return e, e.Err()
}

func (e *Engine) restorePart(saved []byte, p Part) error {
	if p == nil {
		return nil
	}
	if err := json.Unmarshal(saved, p); err != nil {
		return err
	}
	if grown, ok := p.(Sizer); ok {
		e.state.Grow(grown.Size())
	}
	return nil
}

func (img *image) fits(t *Template) bool {
	p := &img.Progress
	for _, c := range p.Memories {
		if c == nil || c.Sequence != nil && t.actionsByName[c.Sequence.Action] == nil {
			return false
		}
	}
	return img.State != nil && img.Rand != nil && p.Memories != nil && len(img.Modules) == len(t.modules) &&
		len(img.Parts) == len(t.parts) && len(p.Triggers) == t.triggerCount && len(p.Rules) == len(t.rules) &&
		p.Phase >= 0 && p.Phase < len(t.timing.phases)
}

// Options returns the run's settings.
func (e *Engine) Options() Options { return e.opts }
