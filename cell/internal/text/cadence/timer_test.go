package cadence

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// checkTimer holds c to what is true of every timer that is set at now: it reads back, and has one slot, which is
// to come.
func checkTimer(t *testing.T, c Cadence, now time.Time) {
	t.Helper()
	stored := parse(t, c.String())
	slot := stored.Next(now, now)
	if !slot.After(now) || !slot.Equal(c.Next(now, now)) || !stored.Next(now, slot).IsZero() {
		t.Fatalf("%q, set at %s, fires at %s and then at %s", c, now, slot, stored.Next(now, slot))
	}
}

func TestRandomTimersFireOnceAndNeverInThePast(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	zones := strings.Fields(zoneList)
	for range 2000 {
		now := wednesday.Add(time.Duration(random.Int64N(int64(800 * day))))
		words := pick("in 1 second", "in 90 minutes", "in 3 months",
			pick("", "tomorrow", "on Sunday", "on the 31st", "on 29 February 2032", "in 2 days")+
				pick(" at 02:30", " at 11pm", " at 00:00:01")+" in "+pick(zones...))
		f, ok, err := Read(words+", say hi", now)
		if !ok || err != nil || !f.Cadence.Once() || f.Rest != "say hi" {
			t.Fatalf("%q at %s gives %+v, %v, %v", words, now, f, ok, err)
		}
		checkTimer(t, f.Cadence, now)
	}
}

func TestALengthOfTimeIsNeverCutShort(t *testing.T) {
	now := wednesday.Add(time.Millisecond)
	f, _, err := Read("in 2 seconds, say hi", now)
	if slot := f.Cadence.Next(now, now); err != nil || !slot.Equal(wednesday.Add(3*time.Second)) {
		t.Fatalf("it fires at %s, %v", slot, err)
	}
}
