package cadence

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func utcTime(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

func parse(t *testing.T, text string) Cadence {
	t.Helper()
	c, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSlots(t *testing.T) {
	// Each row is the start, then the slots that follow it.
	for text, row := range map[string]string{
		"every 90 minutes": "2026-01-01T00:00:07Z 2026-01-01T01:30:07Z 2026-01-01T03:00:07Z",
		"monthly":          "2028-01-31T10:00:00Z 2028-02-29T10:00:00Z 2028-03-31T10:00:00Z",
		"every month on the 30th and 31st at 9": "2026-01-30T09:00:00Z 2026-01-31T09:00:00Z 2026-02-28T09:00:00Z " +
			"2026-03-30T09:00:00Z",
		"every weekday at 9 in Asia/Tokyo":       "2026-01-01T12:00:00Z 2026-01-02T09:00:00+09:00 2026-01-05T09:00:00+09:00",
		"every day at 02:30 in America/New_York": "2026-03-07T12:00:00Z 2026-03-08T03:30:00-04:00 2026-03-09T02:30:00-04:00",
		"every day at 01:30 in America/New_York": "2026-10-31T12:00:00Z 2026-11-01T01:30:00-04:00 2026-11-02T01:30:00-05:00",
		"every day at 02:30 in Europe/Oslo":      "2026-10-24T12:00:00Z 2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00",
		"every day at 02:30 and 03:15, Oslo time": "2026-03-28T12:00:00Z 2026-03-29T03:15:00+02:00 " +
			"2026-03-29T03:30:00+02:00 2026-03-30T02:30:00+02:00",
	} {
		c, times := parse(t, text), strings.Fields(row)
		for i, want := range times[1:] {
			if got := c.Next(utcTime(times[0]), utcTime(times[i])); !got.Equal(utcTime(want)) {
				t.Errorf("%s: after %s comes %s, want %s", text, times[i], got, want)
			}
		}
	}
}

func TestEightHoursDownIsOneCatchUp(t *testing.T) {
	start := utcTime("2026-01-01T00:00:00Z")
	slot, skipped := parse(t, "every 5s").Catch(start, start.Add(5*time.Second), start.Add(8*time.Hour+time.Second))
	if !slot.Equal(start.Add(8*time.Hour)) || skipped != 5759 {
		t.Fatalf("caught %s, skipping %d", slot, skipped)
	}
}

// checkLaws holds c to what is true of every cadence: it reads back, its slots ascend, and Catch agrees with Next.
func checkLaws(t *testing.T, c Cadence, start time.Time) {
	t.Helper()
	stored := parse(t, c.String())
	if stored.String() != c.String() {
		t.Fatalf("%q reads back as %q", c, stored)
	}
	first, last := c.Next(start, start.Add(-day)), start
	for n := range int64(8) {
		slot := c.Next(start, last)
		if !slot.After(last) || !stored.Next(start, slot.Add(-1)).Equal(slot) {
			t.Fatalf("%q: after %s comes %s", c, last, slot)
		}
		if got, skipped := c.Catch(start, first, c.Next(start, slot).Add(-1)); !got.Equal(slot) || skipped != n {
			t.Fatalf("%q: caught %s, skipping %d; want %s and %d", c, got, skipped, slot, n)
		}
		last = slot
	}
}

func TestLawsHoldForRandomCadences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	zones := strings.Fields(zoneList)
	for range 1000 {
		text := pick(
			fmt.Sprintf("every %d %s", 1+random.IntN(100), pick("s", "min", "hours", "days", "weeks", "months")),
			fmt.Sprintf("every %s at %d:%02d and %d:30 in %s", pick("day", "weekday", "Sunday", "Fri-Mon", "month on the 29th"),
				random.IntN(24), random.IntN(60), random.IntN(4), pick(zones...)))
		start := utcTime("2026-01-01T00:00:00Z").Add(time.Duration(random.Int64N(int64(800 * day))))
		checkLaws(t, parse(t, text), start)
	}
}

// wednesday is when the words of these tests are said.
var wednesday = utcTime("2026-03-04T10:00:00Z")
