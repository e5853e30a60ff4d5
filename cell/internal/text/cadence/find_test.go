package cadence

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for want, texts := range map[string][]string{
		"every second":            {"each second", "every 1s", "once a second", "60 times a minute"},
		"every 5 seconds":         {"Every five seconds.", "every\u00a0５\u202fsecs", "every 5s", " EVERY 5 S "},
		"every 1500 milliseconds": {"every 1.5 seconds", "every 1,5 s"},
		"every 1000 seconds":      {"every 1,000 seconds", "every thousand seconds"},
		"every 10 minutes":        {"every 10 min", "once every ten minutes", "every 10th minute"},
		"every 15 minutes":        {"every quarter hour", "every quarter of an hour", "4 times an hour"},
		"every 25 minutes":        {"every twenty-five minutes", "every twenty five mins"},
		"every 30 minutes": {"every half hour", "every half an hour",
			"every half-hour", "twice an hour", "half-hourly"},
		"every 90 minutes": {"every 1h30m", "every 1h30", "every 1 hour and 30 minutes",
			"every hour and a half", "every one and a half hours"},
		"every hour":      {"hourly", "every 60 minutes", "once per hour"},
		"every 12 hours":  {"twice daily", "twice a day"},
		"every day":       {"daily", "once a day", "every single day", "everyday"},
		"every 2 days":    {"every other day", "every second day", "every 2nd day"},
		"every 2 weeks":   {"fortnightly", "every fortnight"},
		"every month":     {"monthly", "once a month"},
		"every 12 months": {"every year", "annually"},

		"every day at 09:00 UTC": {"every morning", "daily at 9", "every day, at 9 a.m.",
			"9am every day", "every day at nine o’clock", "every day at ０９：００ utc", "every day 09:00"},
		"every day at 21:30 UTC": {"every day at 9.30 pm", "every evening at 9:30",
			"every day at half past nine in the evening", "nightly at 21h30"},
		"every day at 00:00 UTC": {"every midnight", "every night at 12", "every day at 12am"},
		"every day at 12:00 UTC": {"every day at noon",
			"every day at 12 pm", "every day at 12 noon"},
		"every day at 09:00 and 17:00 UTC": {"twice a day at 9 and 5pm", "every day at 17:00 and at 9"},
		"every day at 09:00 UTC+05:30":     {"every day at 9 GMT+5:30", "every day at 9 (utc+0530)"},
		"every weekday at 09:00 UTC": {"at 9 every weekday", "on weekdays at 9", "weekdays at 9",
			"every Mon-Fri at 9", "every working day", "every day at 9 on weekdays"},
		"every Saturday and Sunday at 10:00 UTC": {"every weekend at 10", "at 10 on weekends"},
		"every Monday and Thursday at 09:00 UTC": {"every monday and thursday at 9am",
			"on Mondays & Thursdays at 9", "twice a week on Mon and Thu", "every Monday and every Thursday"},
		"every Friday at 18:00 UTC": {"every Friday evening", "weekly on Friday at 6pm"},
		"every month on the 1st at 09:00 UTC": {"every month on the 1st at 9",
			"on the first of every month", "every 1st of the month at 9"},
		"every month on the 15th and last day at 09:00 UTC": {"monthly on the 15th and the 31st"},
		"every weekday at 09:00 in Europe/Oslo": {"every weekday at 9 europe/oslo",
			"every weekday at 9, Oslo time", "at 9 (Oslo) every weekday", "every weekday in EUROPE/OSLO at 9."},
		"every day at 09:00 in America/New_York": {"every day at 9 (America/New_York)",
			"every day at 9 new york time", "every day at 9 in America/New York"},
	} {
		for _, text := range append(texts, want) {
			if c, err := Parse(text); err != nil || c.String() != want {
				t.Errorf("Parse(%q) = %q, %v; want %q", text, c, err, want)
			}
			f, ok, err := Find(text+", say hi", wednesday)
			if !strings.HasSuffix(text, ".") && (!ok || err != nil || f.Cadence.String() != want || f.Rest != "say hi") {
				t.Errorf("Find(%q) = %q, %v, %v; want %q", text, f, ok, err, want)
			}
		}
	}
	for _, text := range []string{"", "soon", "every 5 seconds, say hi", "at 9", "every hour in Europe/Oslo"} {
		if c, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %q", text, c)
		}
	}
}

func TestFindLeavesTheRest(t *testing.T) {
	for words, want := range map[string]string{
		"every 5 seconds, say the time, please":       "say the time, please",
		"say the time, please, every five seconds.":   "say the time, please",
		"say the time every 5 seconds, please":        "say the time, please",
		"say the time, every 5 seconds, please":       "say the time, please",
		"remind me every day at 9 to  stretch":        "remind me to  stretch",
		"every second say the time":                   "say the time",
		"every minute check the queue":                "check the queue",
		"Hourly: read the daily news":                 "read the daily news",
		"read the news (hourly) and file it":          "read the news and file it",
		"what happens every 5 seconds?":               "what happens?",
		"don't say ‘every day’, it's dull, hourly":    "don't say ‘every day’, it's dull",
		"every hour, say the time in Europe/Oslo":     "say the time in Europe/Oslo",
		"every day at 9, 3 things to do":              "3 things to do",
		"every day at 9 tell the time":                "tell the time",
		"every day, walk for 10 minutes":              "walk for 10 minutes",
		"look at 3 servers every day":                 "look at 3 servers",
		"check every hour for new mail":               "check for new mail",
		"Do this every day.\n1. wake\n2. work":        "Do this.\n1. wake\n2. work",
		"every 5 seconds":                             "",
		"every hour, list what is due at 9am, please": "list what is due at 9am, please",
	} {
		if f, ok, err := Find(words, wednesday); !ok || err != nil || f.Rest != want {
			t.Errorf("Find(%q) = %q, %v, %v; want %q", words, f.Rest, ok, err, want)
		}
	}
}

func TestWordsWithoutACadence(t *testing.T) {
	for _, words := range []string{
		"", "the daily news", "daily news, please", "compare daily, weekly and monthly sales", "pay every second invoice",
		"Check Every 5 invoices", "give every minute detail", "sum up each day of the trip", "read every day's log",
		`restart intention "every 5 seconds"`, "restart intention ‘every 5 seconds’", "say “hourly”", "run `x every 5s`",
		"```\nx `y` every 5s\n```", "forevery 5 seconds", "open reports/daily", "open daily.txt", "it is bi-weekly",
		"we close on weekends", "a summary of each day", "meet on Monday at 9",
		"once a second opinion arrives", "3 times 4", "the rate is hourly",
	} {
		if f, ok, err := Find(words, wednesday); ok || err != nil {
			t.Errorf("Find(%q) = %q, %v, %v", words, f, ok, err)
		}
		if n := testing.AllocsPerRun(1, func() { _, _, _ = Find(words, wednesday) }); n > 0 {
			t.Errorf("Find(%q) allocates %v times", words, n)
		}
	}
}

func TestWordsThatCannotBeACadence(t *testing.T) {
	for want, texts := range map[string][]string{
		"shortest": {"every 500ms", "every 0 seconds", "every zero minutes",
			"every half second", "0 times a day", "100 times a second"},
		"longest": {"every " + strings.Repeat("9", 400) + " days", "every 11 years"},
		"no time of day": {"every day at 25:00", "every day at 9:60", "every day at 13 am",
			"every morning at 9pm", "every day at 9:00:30"},
		"unknown": {"every day at 9 in Mars/Olympus", "every day at 9 Europe/Olso",
			"every day at 9 local time", "every day at 9 Narnia time"},
		"more than one":  {"every day at 9 EST", "every day at 9am (ist)", "every day at 9 Pacific time"},
		"in Europe/Oslo": {"the weather every day at 9 in Oslo"},
		"two cadences":   {"every hour, and every 5 seconds", "say hi daily and weekly", "hourly, say hi every Monday"},
		"no start, end": {"every hour until 5", "every day except Sunday", "every minute for 10 minutes",
			"every hour between 9 and 5", "every hour on the hour", "every 5s, 3 times", "every day at dawn",
			"every hour at :15", "every month on the first Monday"},
		"a period alone": {"every other day at 9", "every hour on weekdays", "every week at 9",
			"every month at 9", "every 2 weeks on Monday"},
		"exactly":         {"every few minutes", "every 5-10 minutes", "every -5 seconds"},
		"month's weeks":   {"every other Monday", "every last Friday"},
		"month's days":    {"every month on the 32nd"},
		"stands apart":    {"every weekday, send it at 5pm", "at 9, say hi every day"},
		"the day and the": {"on the last Friday of every month", "at the end of each day"},
		"narrow": {"every hour, say hi until Friday", "for 2 minutes, say hi every 5s",
			"every hour, read mail on weekdays", "between 9 and 5, ping hourly"},
		"differ in":       {"twice a month"},
		"name each":       {"twice a day at 9"},
		"times and no ra": {"every day at 9am-5pm"},
	} {
		for _, words := range texts {
			if f, ok, err := Find(words, wednesday); !ok || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Find(%.60q) = %q, %v, %v; want an error with %q", words, f, ok, err, want)
			}
		}
	}
}

func TestEveryKeywordPassesTheSieve(t *testing.T) {
	for word := range keywords {
		if !mayHoldCadence("a " + strings.ToUpper(word) + " an hour") {
			t.Errorf("%q does not", word)
		}
	}
	for word := range adverbs {
		if !keywords[word] {
			t.Errorf("%q is no keyword", word)
		}
	}
}

func TestEveryZoneReadsBack(t *testing.T) {
	for _, name := range strings.Fields(zoneList) {
		want := "every day at 09:00 in " + name
		if c, err := Parse(strings.ToLower(want)); err != nil || c.String() != want {
			t.Errorf("%s: %q, %v", name, c, err)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"every 1h30m, say 'hi'", "at 9.30 pm (Oslo) on Mondays and Fri",
		"twice a month on the 1st and last day utc-3", "daily, weekly",
		"tomorrow at 9am in Europe/Oslo, pay it on the 20th", "on Fri, March 20th, 2026 at 2pm, go",
		"at 2026-07-01T09:00:00.5+02:00, go", "TZ=UTC */5 1-3 L * MON#2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, words string) {
		found, ok, err := Find(words, wednesday)
		if !ok && err != nil {
			t.Fatalf("an error without a cadence: %v", err)
		}
		if c, err := Parse(words); err == nil && !c.Once() {
			checkLaws(t, c, utcTime("2026-03-28T12:00:00Z"))
		}
		if ok && err == nil && found.Cadence.Once() {
			checkTimer(t, found.Cadence, wednesday)
		} else if ok && err == nil {
			checkLaws(t, found.Cadence, utcTime("2026-10-24T12:00:00Z"))
		}
	})
}

func BenchmarkFind(b *testing.B) {
	prose := strings.Repeat("Please tell me what the price of very good tea was in the last few days, "+
		"and why it ends so high. ", 5)
	texts := map[string]string{
		"none": prose, "keyword": prose + "each cup", "near miss": prose + "the daily news",
		"cadence": prose + "every weekday at 9",
	}
	for _, piece := range []string{"at 9 and ", "on mondays and ", "« ", "the daily, ", "`", "9", "at 9 in a/"} {
		texts["256KiB of "+piece] = "the daily news " + strings.Repeat(piece, 256<<10/len(piece))
	}
	for _, piece := range []string{"pay it to Dana ", "on ", "« ", "the daily, ", "that 1st ", "A ", "please "} {
		texts["16KiB after a cadence of "+piece] = "every hour, say " + strings.Repeat(piece, 16<<10/len(piece))
		texts["256KiB, from the first word, of "+piece] = strings.Repeat(piece, 256<<10/len(piece))
	}
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _, _ = Find(text, wednesday)
			}
		})
	}
}
