package llm

import (
	"encoding/json"
	"slices"
	"strings"
)

// A state is what a provider wants back with a turn of its own, beside the text and the calls: reasoning,
// signatures, and their order. Only this package reads it.
type state struct {
	// Provider is who can read it. Another is sent the turn without it.
	Provider string `json:"provider"`
	// Parts are Anthropic's blocks, the items of a response, or the further fields of a chat message.
	Parts []fields `json:"parts,omitempty"`
	// Calls has the further content of each call of a chat message.
	Calls []json.RawMessage `json:"calls,omitempty"`
}

// fields is a JSON object whose values stay as they came.
type fields map[string]json.RawMessage

func (f fields) text(name string) (text string) {
	_ = json.Unmarshal(f[name], &text) // What is not a string is no text.
	return text
}

func (f fields) object() object {
	o := make(object, len(f))
	for name, value := range f {
		o[name] = value
	}
	return o
}

// A part is one of a state's, while it arrives.
type part struct {
	index   int
	fields  fields
	growing map[string]*strings.Builder // the strings that come in pieces
}

func (d *draft) startPart(index int, f fields) *part {
	p := &part{index: index, fields: fields{}, growing: make(map[string]*strings.Builder)}
	for name, value := range f {
		p.fields[name] = value
		d.kept += len(value)
	}
	d.parts = append(d.parts, p)
	return p
}

// lastPart returns the newest part if it has an index, or nil.
func (d *draft) lastPart(index int) *part {
	if last := len(d.parts) - 1; last >= 0 && d.parts[last].index == index {
		return d.parts[last]
	}
	return nil
}

// grow adds a piece to a string of a part, which may be nil.
func (d *draft) grow(p *part, name, piece string) {
	d.kept += len(piece)
	if p == nil || d.kept > maxState {
		return
	}
	if p.growing[name] == nil {
		p.growing[name] = new(strings.Builder)
		p.growing[name].WriteString(p.fields.text(name))
	}
	p.growing[name].WriteString(piece)
}

// state returns nil if the turn can be rebuilt from its text and its calls, or if its state is too large to keep.
func (d *draft) state(provider string) []byte {
	s, needed := state{Provider: provider}, false
	for _, p := range d.parts {
		for name, text := range p.growing {
			p.fields[name], _ = marshal(text.String()) // A string always marshals.
		}
		s.Parts = append(s.Parts, p.fields)
		needed = needed || !slices.Contains([]string{"text", "tool_use", "function_call"}, p.fields.text("type"))
	}
	for _, c := range d.calls {
		s.Calls = append(s.Calls, c.extra)
		needed = needed || c.extra != nil
	}
	text, err := marshal(s)
	if err != nil || !needed || d.kept > maxState || len(text) > maxState {
		return nil
	}
	return text
}

func stateOf(m Message) (s state) {
	_ = json.Unmarshal(m.State, &s) // A turn may have none.
	return s
}

func (s *server) provider() string { return s.model + " at " + s.base.Hostname() + s.path() }

// ownStates returns a conversation with only those states that a provider made.
func ownStates(messages []Message, provider string) []Message {
	own := slices.Clone(messages)
	for i, m := range own {
		if m.State != nil && stateOf(m).Provider != provider {
			own[i].State = nil
		}
	}
	return own
}

func hasState(m Message) bool { return m.State != nil }

// replay returns a turn's parts in their order. Each of the kind that stands for a call is filled in by the next of
// the turn's calls, and is left out if the caller dropped that.
func replay(m Message, callKind string, fill func(Call) object) (parts []object) {
	calls := m.Calls
	for _, p := range stateOf(m).Parts {
		switch {
		case p.text("type") != callKind:
			parts = append(parts, p.object())
		case len(calls) > 0:
			parts = append(parts, merge(p.object(), fill(calls[0])))
			calls = calls[1:]
		}
	}
	return parts
}
