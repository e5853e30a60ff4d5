package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	mostParked = 100_000
	drainLook  = 50 * time.Millisecond
	stalled    = time.Minute
)

// backlog parks asks behind a cut seam, heals it, and times them until the last is answered.
func (s *setup) backlog(ctx context.Context) error {
	rates, err := s.compare(ctx, slices.Max(s.Clients), s.crossEcho())
	if err != nil {
		return err
	}
	door, parked := s.one.doors[0], cmp.Or(s.Asks, mostParked)
	if _, err := door.CutPeer(ctx, &cellwardv1.CutPeerRequest{
		Name: s.two.Name, Duration: durationpb.New(24 * time.Hour),
	}); err != nil {
		return fmt.Errorf("cut the seam: %w", err)
	}
	err = s.repeat(ctx, parked, func(ctx context.Context, client int, words string) error {
		a, err := s.one.doors[client%s.Nodes].CreateAsk(ctx, &cellwardv1.CreateAskRequest{Text: "echo@two, " + words})
		if err == nil && a.Status != "parked" {
			err = fmt.Errorf("ask %s is %s", a.Id, a.Status)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("park %d asks: %w", parked, err)
	}

	s.say("Healing the seam.")
	began := time.Now()
	if _, err := door.HealPeer(ctx, &cellwardv1.HealPeerRequest{Name: s.two.Name}); err != nil {
		return fmt.Errorf("heal the seam: %w", err)
	}
	for left, moved := int32(parked), began; left > 0; time.Sleep(drainLook) {
		status, err := door.GetCell(ctx, &cellwardv1.GetCellRequest{})
		switch {
		case err != nil:
			return err
		case status.Peers[0].Unanswered < left:
			left, moved = status.Peers[0].Unanswered, time.Now()
		case time.Since(moved) > stalled:
			return fmt.Errorf("%d asks are stuck", left)
		}
	}
	s.Figures = []Figure{{fmt.Sprint("drain of ", parked, " parked asks"), "a second",
		float64(parked) / time.Since(began).Seconds(), crossLoad, rates[0].PerSecond}}
	return s.one.checkAllReplied(ctx)
}

// checkAllReplied fails if any ask has another status.
func (c *cell) checkAllReplied(ctx context.Context) error {
	for _, status := range []string{"waiting", "working", "held", "routed", "parked", "refused", "cancelled", "failed"} {
		page, err := c.doors[0].ListAsks(ctx, &cellwardv1.ListAsksRequest{Status: status, PageSize: 1})
		if err != nil {
			return err
		}
		if len(page.Asks) > 0 {
			return fmt.Errorf("ask %s is %s", page.Asks[0].Id, status)
		}
	}
	return nil
}
