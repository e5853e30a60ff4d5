package llm

import (
	"slices"
	"strings"
)

const trimmedMark = "\n[cut to fit the model's context]"

// trim returns a shorter conversation, or false if nothing more can go. It
// never drops the last user turn, nor parts a call from its result. The rounds
// after that turn go last, since a model that forgets a call may make it again.
func trim(messages []Message) ([]Message, bool) {
	users := starts(messages, "user", 0)
	ask := 0
	if len(users) > 0 {
		ask = users[len(users)-1]
	}
	if ask > 0 {
		return messages[users[len(users)/2]:], true
	}
	if shorter, ok := withoutImages(messages); ok {
		return shorter, true
	}
	if shorter, ok := shortenResults(messages); ok {
		return shorter, true
	}
	if rounds := starts(messages, "assistant", ask); len(rounds) > 1 {
		return slices.Concat(messages[:rounds[0]], messages[rounds[len(rounds)/2]:]), true
	}
	return nil, false
}

// withoutImages reports whether there were any to leave out.
func withoutImages(messages []Message) ([]Message, bool) {
	plain, changed := slices.Clone(messages), false
	for i, m := range plain {
		if len(m.Images) > 0 {
			plain[i].Images, plain[i].Text = nil, m.Text+"\n[you cannot be shown the images]"
			changed = true
		}
	}
	return plain, changed
}

func starts(messages []Message, role string, from int) []int {
	var at []int
	for i := from; i < len(messages); i++ {
		if messages[i].Role == role && !messages[i].Repair {
			at = append(at, i)
		}
	}
	return at
}

// shortenResults cuts every tool result to a third of the longest.
func shortenResults(messages []Message) ([]Message, bool) {
	results, keep := starts(messages, "tool", 0), minResult
	for _, i := range results {
		keep = max(keep, len(messages[i].Text)/3)
	}
	shorter, changed := slices.Clone(messages), false
	for _, i := range results {
		if text := messages[i].Text; len(text) > keep+len(trimmedMark) {
			shorter[i].Text, changed = strings.ToValidUTF8(text[:keep], "")+trimmedMark, true
		}
	}
	return shorter, changed
}

func size(messages []Message) (bytes int) {
	for _, m := range messages {
		bytes += len(m.Text)
		for _, c := range m.Calls {
			bytes += len(c.Arguments)
		}
	}
	return bytes
}
