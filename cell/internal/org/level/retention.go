package level

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// retentions counts the changes to any level's retention.
var retentions = raftstore.NewCounter("level.retention#")

// RetentionChanges is the topic of every level's retention.
var RetentionChanges = retentions.All()

// RetentionEdition returns a number that rises with each change to a level's retention.
func RetentionEdition(tx *raftstore.Tx) uint64 { return retentions.Get(tx, "") }

// A Retention is how long a level keeps what has ended, in seconds. What it leaves at 0 is as
// the level above has it, and at the universe for ever.
type Retention struct {
	Scope token.Scope `json:"scope"`
	Words int64       `json:"words_seconds,omitempty"`
	Facts int64       `json:"facts_seconds,omitempty"`
}

// NewRetention checks a retention as someone gave it.
func NewRetention(scope token.Scope, words, facts time.Duration) (Retention, error) {
	if words < 0 || facts < 0 || words%time.Second != 0 || facts%time.Second != 0 {
		return Retention{}, rpc.Invalid("a retention takes whole seconds, such as 90d or 7y")
	}
	if facts != 0 && words > facts {
		return Retention{}, rpc.Invalid("words go with their facts, so they cannot be kept for longer")
	}
	return Retention{scope, int64(words / time.Second), int64(facts / time.Second)}, nil
}

// Retention returns the level's own.
func (l *Level) Retention() Retention { return Retention{l.Path(), l.KeepWords, l.KeepFacts} }

// InForce returns r with what it takes from the levels above. Words are then never kept for longer than facts.
func (r Retention) InForce(tx *raftstore.Tx) Retention {
	for above := r.Scope.Parent(); above != ""; above = above.Parent() {
		l, _ := levels.Get(tx, pathKey(above)) // any fault but a missing row is kept by the transaction
		r.Words, r.Facts = cmp.Or(r.Words, l.GetKeepWords()), cmp.Or(r.Facts, l.GetKeepFacts())
	}
	if shorter(r.Facts, r.Words) {
		r.Words = r.Facts
	}
	return r
}

func shorter(a, b int64) bool { return a != 0 && (b == 0 || a < b) }

// TermsAfter weighs replacing one retention with r. Whatever loses anything sooner is grave.
func (r Retention) TermsAfter(tx *raftstore.Tx, was Retention) (hold.Terms, error) {
	if tx.Format() < record.ApartFormat {
		return hold.Terms{}, rpc.Conflict("a node of this cell runs an older release; upgrade every node first")
	}
	// A manifest may change the levels above too, so one that this level sets or gives up is weighed by itself.
	sooner := func(now, before int64) bool {
		return shorter(now, before) || now == 0 && before != 0 && r.Scope.Parent() != ""
	}
	loses := sooner(r.Words, was.Words) || sooner(r.Facts, was.Facts)
	words := fmt.Sprintf("At %s and within it, keep words %s, and facts %s.",
		Name(r.Scope), r.describe(r.Words), r.describe(r.Facts))
	if loses {
		words += " What is older is deleted, and cannot be brought back."
	}
	return hold.Terms{Class: hold.GraveIf(loses), Scope: r.Scope, Words: words}, nil
}

func (r Retention) describe(seconds int64) string {
	switch {
	case seconds != 0:
		return "for " + manifest.Duration(time.Duration(seconds)*time.Second).InDays()
	case r.Scope.Parent() == "":
		return "with no limit"
	}
	return "as the level above does"
}

// Set makes this its level's retention.
func (r Retention) Set(tx *raftstore.Tx, cause record.Cause) error {
	l, err := Get(tx, r.Scope)
	if err != nil {
		return err
	}
	l.KeepWords, l.KeepFacts = r.Words, r.Facts
	levels.Put(tx, l)
	retentions.Add(tx, "", 1)
	cause.Scope = l.Scope
	return cause.Append(tx, "level.retention-set", l.ref(),
		record.Subject{"words_seconds": r.Words, "facts_seconds": r.Facts})
}

func (s *Service) retainDeed() *hold.Deed[Retention] {
	return &hold.Deed[Retention]{
		Kind: "level.retain",
		Weigh: func(tx *raftstore.Tx, r Retention) (hold.Terms, error) {
			l, err := Get(tx, r.Scope)
			if err != nil {
				return hold.Terms{}, err
			}
			return r.TermsAfter(tx, l.Retention())
		},
		Impact: func(tx *raftstore.Tx, r Retention) ([]*hold.Touch, error) {
			return s.within(tx, r.Scope, "comes under it, but for what it sets itself"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, r Retention) error {
			if err := r.Set(tx, on.Cause); err != nil {
				return err
			}
			return on.Done(tx, "The retention of %s is set.", Name(r.Scope))
		},
	}
}

// RetainLevel implements cellwardv1.LevelServiceServer.
func (s *Service) RetainLevel(ctx context.Context, req *cellwardv1.RetainLevelRequest) (*cellwardv1.Hold, error) {
	return s.retain.AtDoor(ctx, func(tx *raftstore.Tx) (Retention, error) {
		scope, err := s.named(ctx, tx, req.Scope)
		if err != nil {
			return Retention{}, err
		}
		return NewRetention(scope, req.Words.AsDuration(), req.Facts.AsDuration())
	})
}

func showSeconds(seconds int64) *durationpb.Duration {
	if seconds == 0 {
		return nil
	}
	return &durationpb.Duration{Seconds: seconds}
}
