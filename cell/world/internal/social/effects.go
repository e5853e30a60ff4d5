package social

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

const idPrefix = "content_"

func idOf(post int) string { return idPrefix + strconv.Itoa(post+1) }

// find returns the place of the post with an id, or -1.
func (n *network) find(id string) int {
	i, err := strconv.Atoi(strings.TrimPrefix(id, idPrefix))
	if err != nil || i < 1 || i > len(n.Posts) {
		return -1
	}
	return i - 1
}

func (n *network) publish(s *state.State, author *state.Entity, text string, shared bool) string {
	n.Posts = append(n.Posts, post{Author: author.ID(), Text: text, Shared: shared, Reach: []string{author.ID()}})
	s.Grow(postSize + len(text))
	n.member(s, author.ID()).deliver(len(n.Posts) - 1)
	return idOf(len(n.Posts) - 1)
}

// onNetwork makes an effect whose value is a text or the id of a post.
func onNetwork(s engine.Spec, work func(c *engine.Context, n *network, e *state.Entity, text string)) engine.Effect {
	part, argument := engine.Section[*network](s, "social_config"), s.Argument()
	if !s.Root().Get("social_config").Get("enabled").Bool(false) {
		s.Warn(`Add "social_config": {"enabled": true}.`, "the social network is not enabled, so the effect does nothing")
	}
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		if text := value.Text(argument(c)); part(c).enabled {
			work(c, part(c), e, text)
		}
		return nil
	})
}

func postContent(s engine.Spec) engine.Effect {
	return onNetwork(s, func(c *engine.Context, n *network, e *state.Entity, text string) {
		id := n.publish(c.State, e, text, false)
		c.Note(map[string]any{"entity": e.ID(), "posted_content": id})
	})
}

func shareContent(s engine.Spec) engine.Effect {
	return onNetwork(s, func(c *engine.Context, n *network, e *state.Entity, original string) {
		i := n.find(original)
		if i < 0 {
			return
		}
		n.Posts[i].Engagement++
		id := n.publish(c.State, e, n.Posts[i].Text, true)
		c.Note(map[string]any{"entity": e.ID(), "shared_content": id, "original": original})
	})
}

func reactContent(s engine.Spec) engine.Effect {
	reaction := cmp.Or(s.Get("field").Text(""), "like")
	return onNetwork(s, func(c *engine.Context, n *network, e *state.Entity, id string) {
		if id == "" {
			return
		}
		c.Note(map[string]any{"entity": e.ID(), "reacted_to": id, "reaction": reaction})
		i := n.find(id)
		if i >= 0 {
			n.Posts[i].Engagement++
		}
		if i >= n.Spread {
			n.Posts[i].Reach = include(n.Posts[i].Reach, e.ID(), true)
		}
	})
}

// follow makes the actor follow the action's target, or stop.
func follow(follows bool) func(engine.Spec) engine.Effect {
	who, whom := "follower", "followed"
	if !follows {
		who, whom = "unfollower", "unfollowed"
	}
	return func(s engine.Spec) engine.Effect {
		return onNetwork(s, func(c *engine.Context, n *network, _ *state.Entity, _ string) {
			if c.Actor != nil && c.Target != nil {
				n.link(c.State, c.Actor.ID(), c.Target.ID(), follows)
				c.Note(map[string]any{who: c.Actor.ID(), whom: c.Target.ID()})
			}
		})
	}
}
