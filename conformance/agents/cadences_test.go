package agents

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// standMany stands so many intentions for echo, each with words of its own.
func standMany(c *harness.Cell, count int, every time.Duration) []*cellwardv1.Intention {
	c.T.Helper()
	stood := make([]*cellwardv1.Intention, count)
	var calls errgroup.Group
	calls.SetLimit(32)
	for i := range stood {
		calls.Go(func() (err error) {
			words := fmt.Sprintf("echo, every %.0f seconds, tick %d", every.Seconds(), i)
			stood[i], err = c.CreateIntention(c.T.Context(), &cellwardv1.CreateIntentionRequest{Words: words})
			return err
		})
	}
	harness.Check(c.T, calls.Wait())
	return stood
}

// awaitRuns returns once an intention has filed so many runs.
func awaitRuns(c *harness.Cell, in *cellwardv1.Intention, runs uint64) {
	c.T.Helper()
	for in.Runs < runs {
		time.Sleep(time.Until(in.NextAt.AsTime()))
		had := in.Runs
		harness.Eventually(c.T, "the intention fires", func() bool {
			in = harness.Must(c.GetIntention(c.T.Context(), &cellwardv1.GetIntentionRequest{Id: in.Id}))
			return in.Runs > had
		})
	}
}

// fireAcrossAFailover stands some cadences, loses the leader when half have first
// fired, and lets each fire twice. The record must then account for every slot
// once, as fired or as skipped. It returns how many were skipped, and how late
// each firing was, in order.
func fireAcrossAFailover(
	c *harness.Cell, count int, every time.Duration, killLeader func(),
) (skipped int, late []time.Duration) {
	t := c.T
	stood := standMany(c, count, every)
	slices.SortFunc(stood, func(a, b *cellwardv1.Intention) int {
		return a.DeclaredAt.AsTime().Compare(b.DeclaredAt.AsTime())
	})
	t.Logf("their first slots span %v", stood[count-1].DeclaredAt.AsTime().Sub(stood[0].DeclaredAt.AsTime()))
	awaitRuns(c, stood[count/2], 1)
	killLeader()
	awaitRuns(c, stood[count-1], 2)
	for range (count + 999) / 1000 {
		harness.WantWords(t, c.AskAndWait("echo, stop").Reply, "Rested")
	}

	fired, ended := make(map[string][]harness.Firing), make(map[string]int)
	for _, f := range c.Facts("") {
		switch f.Kind {
		case "intention.fired":
			var one harness.Firing
			harness.Check(t, json.Unmarshal([]byte(f.Subject), &one))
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
	asked := slices.DeleteFunc(c.Asks(""), func(a *cellwardv1.Ask) bool {
		return strings.HasPrefix(a.Text, "get watch nodes-down green")
	})
	if asks, want := len(asked), count+len(late)+(count+999)/1000; asks != want {
		t.Fatalf("there are %d asks, and the record accounts for %d", asks, want)
	}
	slices.Sort(late)
	return skipped, late
}

func TestCadencesFireOnceASlotAcrossAFailover(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	leader, _ := c.Roles()
	fireAcrossAFailover(c, 200, 2*time.Second, leader.Close)
}
