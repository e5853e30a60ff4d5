package play

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/did/canon"
)

const pass = "pass"

// question returns the words of a turn's ask: one JSON object, for programs and models alike.
func question(t *world.Template, turn world.Turn) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		Task string `json:"task"`
		world.Question
	}{
		"It is your turn in a simulated world. Answer with one JSON object that has action, " +
			"which is one of valid_actions or pass, and target and parameters if the action takes them. " +
			"What you say aloud goes in speech.",
		t.Question(turn),
	})
	return strings.TrimSpace(text.String()), err
}

// A choice is a decision as players write it: in a script's words, or the engine's.
type choice struct {
	Action     string         `json:"action,omitempty"`
	ActionName string         `json:"action_name,omitempty"`
	Target     string         `json:"target,omitempty"`
	TargetID   string         `json:"target_id,omitempty"`
	Parameters map[string]any `json:"parameters,omitempty"`
	Speech     string         `json:"speech,omitempty"`
}

var quoted = regexp.MustCompile("[“\"`]([^“”\"`]{1,200})[”\"`]")

// readAnswer returns the decision in a reply, which is nil for a pass. The reply may
// have a JSON object anywhere in it, of which the last counts; or be just "ACTION" or
// "ACTION TARGET", bare or in the first quotes. A mere mention of an action is no decision.
func readAnswer(reply string, valid []string) (*world.Decision, error) {
	c, found := lastChoice(reply)
	if !found {
		words := reply
		if m := quoted.FindStringSubmatch(reply); m != nil {
			words = m[1]
		}
		fields := strings.Fields(strings.Trim(ask.Tidy(words[:min(len(words), decisionBytes)]), "*'"))
		if len(fields) == 0 || len(fields) > 2 {
			return nil, errors.New("it names no action")
		}
		c = choice{Action: fields[0], Target: strings.Join(fields[1:], "")}
	}
	named := strings.TrimSpace(cmp.Or(c.Action, c.ActionName))
	i := slices.Index(valid, named)
	if i < 0 {
		i = slices.IndexFunc(valid, func(action string) bool { return rpc.Name(action) == rpc.Name(named) })
	}
	switch {
	case i < 0 && rpc.Name(named) == pass:
		return nil, nil
	case i < 0:
		return nil, fmt.Errorf("its action is not one of %s or pass", rpc.Brief(strings.Join(valid, ", "), 400))
	}
	d := &world.Decision{
		Action: valid[i], Target: cmp.Or(c.Target, c.TargetID), Parameters: c.Parameters, Speech: c.Speech,
	}
	text, err := json.Marshal(d)
	if err == nil && len(text) > decisionBytes {
		err = fmt.Errorf("it is past %d KiB", decisionBytes>>10)
	}
	if err == nil {
		_, err = canon.FromJSON([]byte("[[[[[[[[" + string(text) + "]]]]]]]]")) // as deep as it will lie in a recording
	}
	return d, err
}

// lastChoice finds the last JSON object in a text that names an action. It tries only
// so many braces, since it runs in a transaction.
func lastChoice(text string) (last choice, found bool) {
	const tries = 16
	for range tries {
		at := strings.IndexByte(text, '{')
		if at < 0 {
			break
		}
		var c choice
		decoder := json.NewDecoder(strings.NewReader(text[at:]))
		if decoder.Decode(&c) != nil {
			text = text[at+1:]
			continue
		}
		text = text[at+int(decoder.InputOffset()):]
		if c.Action != "" || c.ActionName != "" {
			last, found = c, true
		}
	}
	return last, found
}
