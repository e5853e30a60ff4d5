package cli

import (
	"testing"
	"time"
)

func TestMomentsAsPeopleGiveThem(t *testing.T) {
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"2030-01-02T03:04:05Z": "01-02 03:04:05", "2030-01-02 03:04:05-02:00": "01-02 05:04:05",
		"2030-01-02t03:04z":  "01-02 03:04:00",
		" 2030-01-02 03:04 ": "01-02 02:04:00", "2030-01-02": "01-01 23:00:00",
		"90m": "01-31 09:30:00", "7d": "01-24 11:00:00",
	} {
		if got, err := parseMoment("--since", text, now); err != nil || got.AsTime().Format(time.DateTime) != "2030-"+want {
			t.Errorf("%q gave %v, %v; want %s", text, got.AsTime(), err, want)
		}
	}
	for _, text := range []string{"2030-02-30", "-1h", "d", "2030", "soon"} {
		if got, err := parseMoment("--since", text, now); err == nil {
			t.Errorf("%q gave %v", text, got.AsTime())
		}
	}
}
