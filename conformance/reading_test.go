package conformance

import (
	"slices"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/fixtures"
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
	c := layCell(t, "one", 1)
	c.knows(layCell(t, "two", 1))
	me := c.found().owner()
	for _, want := range fixture.Asks {
		got := decode[cellwardv1.ReadAskResponse](me.do("POST /v1/asks:read", fields{"text": want.Text}))
		if got.Kind != want.Kind || got.Words != want.Words || want.Target != "" && got.Target != want.Target {
			t.Errorf("%s: %q is read as %v", want.Why, want.Text, got)
		}
	}
	for _, want := range fixture.Cadences {
		// A marker has it run at once, whenever its first slot is.
		in := decode[cellwardv1.Intention](me.do("POST /v1/intentions", fields{"words": want.Text, "interests": []string{"observation"}}))
		me.do("POST /v1/markers", fields{"kind": "observation"})
		c.want(want.Text, c.nextRun(in).Text, want.Then)
		me.expect(200, `"kind":"intention"`, "POST /v1/asks:read", fields{"text": want.Text})

		first := in.DeclaredAt.AsTime().Add(time.Duration(want.Seconds) * time.Second)
		if want.Seconds == 0 {
			first = first.In(must(time.LoadLocation(want.Zone))).Truncate(time.Minute).Add(time.Minute)
			for first.Format("15:04") != want.Time || !slices.Contains(want.Days, first.Weekday()) {
				first = first.Add(time.Minute)
			}
		}
		c.want(want.Text, in.NextAt.AsTime(), first.UTC().String())
	}
}
