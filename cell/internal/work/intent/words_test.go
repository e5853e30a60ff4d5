package intent

import (
	"fmt"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/internal/text/cadence"
)

var someKinds = []string{"improvement", "invoice", "invoice-late", "observation", "watch-red"}

func TestReadWish(t *testing.T) {
	for words, want := range map[string]string{
		"every 5 seconds, say the time":                                  "every 5 seconds|[]|say the time",
		"keep this world resilient: when a watch goes red, get it green": "|[watch-red]|get it green",
		"Whenever an\u00a0Invoice Late lands, then chase it":             "|[invoice-late]|chase it",
		"when invoices or observations land then file them":              "|[invoice observation]|file them",
		"say so each time an improvement lands.":                         "|[improvement]|say so",
		"every 5 minutes, when an observation lands, say so":             "every 5 minutes|[observation]|say so",
		"when the preobservations land, say so":                          "|[]|when the preobservations land, say so",
		"always file the invoice":                                        "|[]|always file the invoice",
	} {
		w, err := readRequest(words, "", someKinds, time.Now())
		if got := fmt.Sprintf("%s|%v|%s", w.cadence, w.interests, w.then); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", words, got, err, want)
		}
	}
}

func FuzzReadWish(f *testing.F) {
	f.Add("hourly, when a watch goes red or an invoice late lands, say so")
	f.Add("é whenever an observation\u00a0lands\xff")
	f.Fuzz(func(t *testing.T, words string) {
		w, err := readRequest(words, "", someKinds, time.Now())
		if err != nil {
			return
		}
		if w.cadence.String() == "" && w.interests == nil && w.then != words ||
			utf8.ValidString(words) && !utf8.ValidString(w.then) {
			t.Fatalf("%q gave %+v", words, w)
		}
		if slices.ContainsFunc(w.interests, func(kind string) bool { return !slices.Contains(someKinds, kind) }) {
			t.Fatalf("%q is interested in %v", words, w.interests)
		}
		stored := w.cadence.String()
		if again, err := cadence.Parse(stored); stored != "" && (err != nil || again.String() != stored) {
			t.Fatalf("%q is stored as %q, which reads as %+v, %v", words, w.cadence, again, err)
		}
	})
}

// fired returns the slots that an intention takes, and how many each skips, when it is woken at each of some times
// that it is due.
func fired(t *testing.T, words, stood string, wakes func(time.Time) []time.Time) (slots []string) {
	start, _ := time.Parse(time.RFC3339, stood)
	w, err := readRequest(words, "", nil, start)
	in := &Intention{Cadence: w.cadence.String(), StoodAt: start.UnixNano()}
	if err != nil || in.firstSlot() != nil {
		t.Fatalf("%q cannot stand: %v", words, err)
	}
	for _, now := range wakes(start) {
		if in.Slot <= now.UnixNano() {
			_, subject, err := in.take(now)
			if err != nil {
				t.Fatal(err)
			}
			slots = append(slots, fmt.Sprint(subject["slot"], "+", subject["skipped"]))
		}
	}
	return slots
}

func TestAStoredCadenceFiresOnceOnTheNightsThatTheClocksChange(t *testing.T) {
	twoDays := func(start time.Time) (wakes []time.Time) {
		for i := range time.Duration(48 * 6) {
			wakes = append(wakes, start.Add(i*10*time.Minute))
		}
		return wakes
	}
	forward := fired(t, "every day at 02:30 in America/New_York, hi", "2026-03-07T17:00:00Z", twoDays)
	back := fired(t, "every day at 01:30 in America/New_York, hi", "2026-10-31T16:00:00Z", twoDays)
	if len(forward) != 2 || forward[0][:13] != "2026-03-08T07" || forward[1] != "2026-03-09T06:30:00Z+0" {
		t.Errorf("as the clocks go forward it fires %v", forward)
	}
	if len(back) != 2 || back[0][:10] != "2026-11-01" || back[1] != "2026-11-02T06:30:00Z+0" {
		t.Errorf("as the clocks go back it fires %v", back)
	}
}

func TestEightHoursDownIsOneFiringThatSaysHowManyItSkipped(t *testing.T) {
	got := fired(t, "every 5 seconds, hi", "2026-01-01T00:00:00Z", func(start time.Time) []time.Time {
		up := start.Add(8*time.Hour + 2*time.Second)
		return []time.Time{up, up, up.Add(2 * time.Second), up.Add(4 * time.Second)}
	})
	if want := "[2026-01-01T08:00:00Z+5759 2026-01-01T08:00:05Z+0]"; fmt.Sprint(got) != want {
		t.Errorf("it fires %v, want %s", got, want)
	}
}
