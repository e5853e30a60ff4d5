package play

import (
	"context"
	"sync"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/world"
)

// ModelAgent returns an agent that plays one run by asking a model, with no cell. The model gets
// the words that a body would, in a conversation for each entity. An answer that is
// no decision passes the turn, and passed is told why.
func ModelAgent(with manifest.Mind, t *world.Template, passed func(entity string, why error)) world.Agent {
	var mu sync.Mutex
	conversations := map[string][]llm.Message{}
	return func(ctx context.Context, entity string, p *world.Perception, valid []string) (*world.Decision, error) {
		words, err := question(t, world.Turn{Entity: entity, Perception: p, Valid: valid})
		if err != nil {
			return nil, err
		}
		mu.Lock()
		messages := append(conversations[entity], llm.Message{Role: "user", Text: words}) //nolint:gocritic // stored below
		mu.Unlock()

		answer, err := mind.Complete(ctx, with, llm.Request{Messages: messages})
		if err != nil {
			return nil, err
		}

		mu.Lock()
		defer mu.Unlock()
		if answer.Text != "" { // some servers refuse a conversation with an empty turn
			messages = append(messages, llm.Message{Role: "assistant", Text: answer.Text})
			conversations[entity] = messages[max(0, len(messages)-2*turnsRecalled):]
		}
		decision, invalid := readAnswer(answer.Text, valid)
		if invalid == nil {
			return decision, nil
		}
		passed(entity, invalid)
		return nil, nil
	}
}
