package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// standMany stands so many intentions for echo, each with words of its own.
func (c *testCell) standMany(count int, every time.Duration) []*cellwardv1.Intention {
	c.t.Helper()
	stood := make([]*cellwardv1.Intention, count)
	var calls errgroup.Group
	calls.SetLimit(32)
	for i := range stood {
		calls.Go(func() (err error) {
			words := fmt.Sprintf("echo, every %.0f seconds, tick %d", every.Seconds(), i)
			stood[i], err = c.CreateIntention(c.t.Context(), &cellwardv1.CreateIntentionRequest{Words: words})
			return err
		})
	}
	check(c.t, calls.Wait())
	return stood
}

// awaitRuns returns once an intention has filed so many runs.
func (c *testCell) awaitRuns(in *cellwardv1.Intention, runs uint64) {
	c.t.Helper()
	for in.Runs < runs {
		time.Sleep(time.Until(in.NextAt.AsTime()))
		had := in.Runs
		eventually(c.t, "the intention fires", func() bool {
			in = must(c.GetIntention(c.t.Context(), &cellwardv1.GetIntentionRequest{Id: in.Id}))
			return in.Runs > had
		})
	}
}

type firing struct {
	Slot    time.Time
	Skipped int
	Ask     string
}

// fireAcrossAFailover stands some cadences, loses the leader when half have first
// fired, and lets each fire twice. The record must then account for every slot
// once, as fired or as skipped. It returns how many were skipped, and how late
// each firing was, in order.
func (c *testCell) fireAcrossAFailover(count int, every time.Duration, killLeader func()) (skipped int, late []time.Duration) {
	t := c.t
	stood := c.standMany(count, every)
	slices.SortFunc(stood, func(a, b *cellwardv1.Intention) int { return a.DeclaredAt.AsTime().Compare(b.DeclaredAt.AsTime()) })
	t.Logf("their first slots span %v", stood[count-1].DeclaredAt.AsTime().Sub(stood[0].DeclaredAt.AsTime()))
	c.awaitRuns(stood[count/2], 1)
	killLeader()
	c.awaitRuns(stood[count-1], 2)
	for range (count + 999) / 1000 {
		wantWords(t, c.ask("echo, stop").Reply, "Rested")
	}

	fired, ended := make(map[string][]firing), make(map[string]int)
	for _, f := range c.facts("") {
		switch f.Kind {
		case "intention.fired":
			var one firing
			check(t, json.Unmarshal([]byte(f.Subject), &one))
			fired[f.Ref], late = append(fired[f.Ref], one), append(late, f.At.AsTime().Sub(one.Slot))
		case "ask.replied", "ask.cancelled":
			ended[f.Ref]++
		}
	}
	for _, in := range stood {
		slot, runs := in.DeclaredAt.AsTime(), fired["intentions/"+in.Id]
		for _, run := range runs {
			slot, skipped = slot.Add(time.Duration(1+run.Skipped)*every), skipped+run.Skipped
			if !run.Slot.Equal(slot) || ended["asks/"+run.Ask] != 1 {
				t.Fatalf("%q, declared at %v, fired %v", in.Words, in.DeclaredAt.AsTime(), runs)
			}
		}
		if slot.Before(in.DeclaredAt.AsTime().Add(2 * every)) {
			t.Fatalf("%q never reached its second slot: %v", in.Words, runs)
		}
	}
	// A node that has been down for a minute adds an objective of the kernel's.
	asked := slices.DeleteFunc(c.asks(""), func(a *cellwardv1.Ask) bool { return strings.HasPrefix(a.Text, "get watch nodes-down green") })
	if asks, want := len(asked), count+len(late)+(count+999)/1000; asks != want {
		t.Fatalf("there are %d asks, and the record accounts for %d", asks, want)
	}
	slices.Sort(late)
	return skipped, late
}

func TestCadencesFireOnceASlotAcrossAFailover(t *testing.T) {
	t.Parallel()
	c := newCell(t, 3)
	leader, _ := c.roles()
	c.fireAcrossAFailover(200, 2*time.Second, leader.close)
}
