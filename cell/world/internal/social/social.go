// Package social is the social_config section: posts, which spread to followers.
package social

import (
	"cmp"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the section and its effects to a registry.
func Register(r *engine.Registry) error {
	if err := r.Sections.Register("social_config", compile); err != nil {
		return err
	}
	return r.Effects.RegisterAll(map[string]func(engine.Spec) engine.Effect{
		"post_content": postContent, "share_content": shareContent, "react_content": reactContent,
		"follow_entity": follow(true), "unfollow_entity": follow(false),
	})
}

type settings struct {
	enabled, reputations bool
	byThreshold          bool
	probability          float64
}

type network struct {
	*settings `json:"-"`

	Posts    []post             `json:"posts"`  // the id of the nth is content_n
	Spread   int                `json:"spread"` // how many of them have had their chance to spread
	Accounts map[string]*member `json:"accounts"`
}

type post struct {
	Author     string   `json:"author"`
	Text       string   `json:"text"`
	Shared     bool     `json:"shared"` // it repeats another
	Engagement int      `json:"engagement"`
	Reach      []string `json:"reach"` // sorted; kept only until it spreads
}

type member struct {
	Followers []string `json:"followers"` // sorted, as is Following
	Following []string `json:"following"`
	Feed      []int    `json:"feed"` // posts, oldest first
	Standing  float64  `json:"standing"`
}

const (
	feedLength    = 5
	firstStanding = 0.5

	postSize, memberSize, followSize = 128, 192, 64
)

func compile(s engine.Spec) func() engine.Part {
	all := &settings{
		enabled: s.Get("enabled").Bool(false), reputations: s.Get("reputation_enabled").Bool(true),
		byThreshold: s.Get("viral_model").Choice("viral model", "simple_cascade", "threshold_model") != "simple_cascade",
		probability: s.Get("spread_probability").Number(0.3),
	}
	return func() engine.Part { return &network{settings: all, Accounts: map[string]*member{}} }
}

func (n *network) Size() (size int) {
	for _, p := range n.Posts {
		size += postSize + len(p.Text)
	}
	for _, m := range n.Accounts {
		size += memberSize + followSize*len(m.Following)
	}
	return size
}

func (n *network) member(s *state.State, id string) *member {
	if n.Accounts[id] == nil {
		n.Accounts[id] = &member{Standing: firstStanding}
		s.Grow(memberSize)
	}
	return n.Accounts[id]
}

func (m *member) deliver(post int) { m.Feed = append(m.Feed[max(0, len(m.Feed)-feedLength+1):], post) }

// include puts an id in a sorted list, or takes it out.
func include(ids []string, id string, in bool) []string {
	switch i, found := slices.BinarySearch(ids, id); {
	case in && !found:
		return slices.Insert(ids, i, id)
	case !in && found:
		return slices.Delete(ids, i, i+1)
	}
	return ids
}

func (n *network) link(s *state.State, follower, followed string, follows bool) {
	from, to := n.member(s, follower), n.member(s, followed)
	s.Meter.Spend(limits.EffectCost + (len(from.Following)+len(to.Followers))/limits.BytesPerUnit)
	before := len(from.Following)
	from.Following, to.Followers = include(from.Following, followed, follows), include(to.Followers, follower, follows)
	s.Grow(followSize * (len(from.Following) - before))
}

// OpenRound gives each new post its one chance to spread.
func (n *network) OpenRound(c *engine.Context) {
	const perEngagement, mostGain = 0.005, 0.05
	for ; n.Spread < len(n.Posts) && c.State.Meter.Spend(limits.EffectCost); n.Spread++ {
		p := &n.Posts[n.Spread]
		for _, id := range n.reached(c, p.Reach) {
			n.member(c.State, id).deliver(n.Spread)
		}
		p.Reach = nil
		author := n.member(c.State, p.Author)
		author.Standing = min(1, author.Standing+min(mostGain, float64(p.Engagement)*perEngagement))
	}
}

// ClosePhase stands in for OpenRound on the continuous clock.
func (n *network) ClosePhase(c *engine.Context) {
	if c.Continuous() {
		n.OpenRound(c)
	}
}

// reached returns the followers that a post spreads to from those who have seen it.
func (n *network) reached(c *engine.Context, seen []string) (found []string) {
	has := map[string]bool{}
	for _, id := range seen {
		for _, follower := range n.member(c.State, id).Followers {
			_, knows := slices.BinarySearch(seen, follower)
			if !c.State.Meter.Spend(4) || knows || has[follower] {
				continue
			}
			if n.persuaded(c, follower, seen) {
				has[follower], found = true, append(found, follower)
			}
		}
	}
	return found
}

func (n *network) persuaded(c *engine.Context, id string, seen []string) bool {
	const threshold = 0.3
	if !n.byThreshold {
		return c.Rand.Float() < n.probability
	}
	following, among := n.member(c.State, id).Following, 0.0
	c.State.Meter.Spend(len(following))
	for _, other := range following {
		if _, ok := slices.BinarySearch(seen, other); ok {
			among++
		}
	}
	return among/float64(len(following)) >= threshold
}

func (n *network) Forget(c *engine.Context, e *state.Entity) {
	m := n.Accounts[e.ID()]
	if m == nil {
		return
	}
	for _, other := range slices.Clone(m.Following) {
		n.link(c.State, e.ID(), other, false)
	}
	for _, other := range slices.Clone(m.Followers) {
		n.link(c.State, other, e.ID(), false)
	}
	*m = member{Standing: firstStanding}
}

func (n *network) Inform(c *engine.Context, p *engine.Perception) {
	if !n.enabled {
		return
	}
	m, feed := cmp.Or(n.Accounts[c.Actor.ID()], &member{Standing: firstStanding}), []any{}
	for _, i := range slices.Backward(m.Feed) {
		one, kind := n.Posts[i], "post"
		if one.Shared {
			kind = "share"
		}
		feed = append(feed, map[string]any{
			"id": idOf(i), "author": one.Author, "text": one.Text, "type": kind, "engagement": one.Engagement,
		})
	}
	data := map[string]any{
		"social_feed": feed, "follower_count": len(m.Followers), "following_count": len(m.Following),
		"influence_score": len(m.Followers),
	}
	if n.reputations {
		data["reputation"] = value.Round(m.Standing, 2)
	}
	p.Show("social_data", func() any { return value.Copy(data) })
}
