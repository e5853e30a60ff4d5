package law

import (
	"slices"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/fixtures"
	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestAsksAreReadAsTheFixtureSays(t *testing.T) {
	t.Parallel()
	var fixture struct {
		Asks     []struct{ Why, Text, Kind, Target, Words string }
		Cadences []struct {
			Text, Then, Time, Zone string
			Seconds                int
			Days                   []time.Weekday
		}
	}
	fixtures.Load(t, "reading.json", &fixture)
	c := harness.PlanCell(t, "one", 1)
	c.Knows(harness.PlanCell(t, "two", 1))
	me := c.Found().Owner()
	for _, want := range fixture.Asks {
		got := harness.Decode[cellwardv1.ReadAskResponse](me.Do("POST /v1/asks:read", harness.Fields{"text": want.Text}))
		if got.Kind != want.Kind || got.Words != want.Words || want.Target != "" && got.Target != want.Target {
			t.Errorf("%s: %q is read as %v", want.Why, want.Text, got)
		}
	}
	for _, want := range fixture.Cadences {
		// A marker has it run at once, whenever its first slot is.
		in := harness.Decode[cellwardv1.Intention](me.Do("POST /v1/intentions",
			harness.Fields{"words": want.Text, "interests": []string{"observation"}}))
		me.Do("POST /v1/markers", harness.Fields{"kind": "observation"})
		c.Want(want.Text, c.NextRun(in).Text, want.Then)
		me.Expect(200, `"kind":"intention"`, "POST /v1/asks:read", harness.Fields{"text": want.Text})

		first := in.DeclaredAt.AsTime().Add(time.Duration(want.Seconds) * time.Second)
		if want.Seconds == 0 {
			first = first.In(harness.Must(time.LoadLocation(want.Zone))).Truncate(time.Minute).Add(time.Minute)
			for first.Format("15:04") != want.Time || !slices.Contains(want.Days, first.Weekday()) {
				first = first.Add(time.Minute)
			}
		}
		c.Want(want.Text, in.NextAt.AsTime(), first.UTC().String())
	}
}
