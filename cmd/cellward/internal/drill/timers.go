package drill

import (
	"context"
	"math/rand/v2"
	"strconv"

	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// setAnyTimer sets a timer between any two cells, which may be the same.
func (s *setup) setAnyTimer(ctx context.Context, n int, rng *rand.Rand) {
	s.setTimer(ctx, n, pick(rng, s.cells), pick(rng, s.cells))
}

// setTimer has one cell ask the echo of another in a few seconds.
func (s *setup) setTimer(ctx context.Context, n int, from, to *cell) {
	t := Timer{Words: "timer " + strconv.Itoa(n), From: from.Name, To: to.Name}
	a, err := retry(client.WithKey(ctx, t.Words), from, func(ctx context.Context, door *node) (*pb.Ask, error) {
		return door.CreateAsk(ctx, &pb.CreateAskRequest{Text: t.setting().text()})
	})
	if err != nil {
		t.Error = err.Error()
	}
	t.AskID, t.Reply = a.GetId(), a.GetReply()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timers = append(s.timers, t)
}

// awaitTimers gives the timers that still stand the time to fire. One that does not is the checker's to report.
func (s *setup) awaitTimers(ctx context.Context) {
	for _, c := range s.cells {
		_ = s.await(ctx, "the timers to fire", func() bool {
			attempt, cancel := context.WithTimeout(ctx, s.stepTimeout)
			defer cancel()
			page, err := retry(attempt, c, func(ctx context.Context, door *node) (*pb.ListIntentionsResponse, error) {
				return door.ListIntentions(ctx, &pb.ListIntentionsRequest{Kind: "human", Status: "standing"})
			})
			return err != nil || len(page.Intentions) == 0 && page.NextPageToken == ""
		})
	}
}

// checkTimer wants a timer to have been set once and to have fired once. It takes both asks out of the indexes.
func (v *Verdict) checkTimer(t Timer, origin, home *index) {
	var fs findings
	set := origin.take(t.setting().text(), &Ask{ID: t.AskID, Words: t.Reply}, &fs)
	firing := t.firing()
	fired := origin.take(firing.text(), firing, &fs)
	served := fired
	if home != origin {
		served = home.take(firing.text(), firing, &fs)
	}
	switch {
	case t.AskID == "":
		fs.add(stuck, "cell %s never acknowledged it: %s", t.From, t.Error)
	case set == nil || set.ID != t.AskID:
		fs.add(lost, "cell %s acknowledged it as %s and does not have it", t.From, t.AskID)
	case fired == nil:
		fs.add(lost, "it never fired")
	case served == nil:
		fs.add(lost, "it fired, and cell %s does not have its ask", t.To)
	}
	v.report(t.Words, fs)
}
