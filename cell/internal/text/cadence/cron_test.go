package cadence

import (
	"strings"
	"testing"
)

func TestCronLines(t *testing.T) {
	// Each row is the line's one spelling, then a start and the slots that follow it.
	for text, row := range map[string][2]string{
		"0 9 * * 1-5":      {"cron 0 9 * * 1-5 UTC", "2026-03-06T08:00:00Z 2026-03-06T09:00:00Z 2026-03-09T09:00:00Z"},
		" */15\t* *  * * ": {"cron */15 * * * * UTC", "2026-03-06T08:01:00Z 2026-03-06T08:15:00Z 2026-03-06T08:30:00Z"},
		"0 9 * * fri#l":    {"cron 0 9 * * FRI#L UTC", "2026-03-01T00:00:00Z 2026-03-27T09:00:00Z 2026-04-24T09:00:00Z"},
		"0 0 29 2 *":       {"cron 0 0 29 2 * UTC", "2026-03-01T00:00:00Z 2028-02-29T00:00:00Z 2032-02-29T00:00:00Z"},
		"@Daily":           {"cron @daily UTC", "2026-03-06T08:00:00Z 2026-03-07T00:00:00Z"},
		"@every 5m":        {"every 5 minutes", "2026-03-06T08:01:00Z 2026-03-06T08:06:00Z"},
		// crontab(5): with both days restricted, either will do.
		"30 4 1,15 * 5": {"cron 30 4 1,15 * 5 UTC", "2026-03-12T00:00:00Z 2026-03-13T04:30:00Z 2026-03-15T04:30:00Z"},
		// The clocks go forward, and then back.
		"CRON_TZ=america/new_york 30 2 * * *": {
			"cron 30 2 * * * in America/New_York", "2026-03-07T12:00:00Z 2026-03-08T03:30:00-04:00 2026-03-09T02:30:00-04:00",
		},
		"30 2 * * * Oslo time": {
			"cron 30 2 * * * in Europe/Oslo", "2026-10-24T12:00:00Z 2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00",
		},
		"30 * * * * in Europe/Oslo": {
			"cron 30 * * * * in Europe/Oslo", "2026-10-25T02:00:00+02:00 2026-10-25T02:30:00+02:00 2026-10-25T02:30:00+01:00",
		},
	} {
		c, times := parse(t, text), strings.Fields(row[1])
		if c.String() != row[0] {
			t.Errorf("%q is spelt %q, want %q", text, c, row[0])
		}
		for i, want := range times[1:] {
			if got := c.Next(utcTime(times[0]), utcTime(times[i])); !got.Equal(utcTime(want)) {
				t.Errorf("%s: after %s comes %s, want %s", text, times[i], got, want)
			}
		}
		checkLaws(t, c, utcTime(times[0]))
	}
	for text, want := range map[string]string{
		"0 9 * *": "five fields", "0 0 9 * * *": "five fields", "61 9 * * *": "61", "0 9 30 2 *": "never fires",
		"0 9 * * * in Mars/Olympus": "unknown", "TZ=EST 0 9 * * *": "more than one zone", "@reboot": "not a cadence",
	} {
		if c, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %q, %v; want an error with %q", text, c, err, want)
		}
	}
}

func TestAScheduleGivenApartFromItsWords(t *testing.T) {
	for _, row := range []struct{ given, words, forIntention, forDuty string }{
		{"0 9 20 * *", "pay the rent", "cron 0 9 20 * * UTC", "cron 0 9 20 * * UTC"},
		{"0 9 * * *", "send it, Berlin time", "stands apart", "stands apart"},
		{"monthly", "pay the rent on the 20th", "stands apart", "stands apart"},
		{"hourly", "read the mail until it is empty", "cannot narrow", "every hour"},
		{"5 minutes", "look", "not a cadence", "every 5 minutes"},
		{"Monday at 9", "look", "once on 2026-03-09 at 09:00 UTC", "every Monday at 09:00 UTC"},
		{"in 20 minutes", "look", "once on 2026-03-04 at 10:20 UTC", "not a cadence"},
	} {
		outcome := func(c Cadence, err error) string {
			if err != nil {
				return err.Error()
			}
			return c.String()
		}
		if got := outcome(For(row.given, row.words, wednesday)); !strings.Contains(got, row.forIntention) {
			t.Errorf("For(%q, %q) = %s, want %s", row.given, row.words, got, row.forIntention)
		}
		if got := outcome(ForDuty(row.given, row.words)); !strings.Contains(got, row.forDuty) {
			t.Errorf("ForDuty(%q, %q) = %s, want %s", row.given, row.words, got, row.forDuty)
		}
	}
}
