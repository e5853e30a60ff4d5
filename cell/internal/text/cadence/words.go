package cadence

import (
	"strings"
	"time"
)

// A span is a length of time, or of the calendar.
type span struct {
	length time.Duration
	months int
}

// A dayPart gives a time to a cadence that names none, and settles whether a bare hour is before noon.
type dayPart struct{ from, usual, to int } // hours; to may pass midnight

var (
	units = spread(map[string]span{
		"nanosecond nanoseconds ns":   {length: time.Nanosecond},
		"microsecond microseconds µs": {length: time.Microsecond},
		"millisecond milliseconds ms": {length: time.Millisecond},
		"second seconds sec secs s":   {length: time.Second},
		"minute minutes min mins m":   {length: time.Minute},
		"hour hours hr hrs h":         {length: time.Hour},
		"day days d":                  {length: day},
		"week weeks wk wks w":         {length: week},
		"fortnight fortnights":        {length: 2 * week},
		"month months mo":             {months: 1},
		"quarter quarters":            {months: 3},
		"year years yr yrs y":         {months: 12},
	})
	adverbs = map[string]span{
		"hourly": {length: time.Hour}, "daily": {length: day}, "nightly": {length: day}, "weekly": {length: week},
		"fortnightly": {length: 2 * week}, "monthly": {months: 1}, "quarterly": {months: 3}, "yearly": {months: 12},
		"annually": {months: 12}, "everyday": {length: day},
	}
	dayNames = spread(map[string]uint8{
		"sunday sundays sun":                1 << time.Sunday,
		"monday mondays mon":                1 << time.Monday,
		"tuesday tuesdays tue tues":         1 << time.Tuesday,
		"wednesday wednesdays wed":          1 << time.Wednesday,
		"thursday thursdays thu thur thurs": 1 << time.Thursday,
		"friday fridays fri":                1 << time.Friday,
		"saturday saturdays sat":            1 << time.Saturday,
		"weekday weekdays workday workdays": weekdays,
		"weekend weekends":                  weekend,
	})
	dayParts = spread(map[string]dayPart{
		"morning mornings":     {0, 9, 12},
		"afternoon afternoons": {12, 15, 19},
		"evening evenings":     {16, 18, 24},
		"night nights":         {18, 22, 30},
	})
	namedHours = map[string]int{"noon": 12, "midday": 12, "midnight": 0}
	monthNames = func() map[string]time.Month {
		table := map[string]time.Month{"sept": time.September}
		for month := time.January; month <= time.December; month++ {
			name := strings.ToLower(month.String())
			table[name] = month
			table[name[:3]] = month
		}
		return table
	}()
	ordinals = func() map[string]int {
		table := map[string]int{"thirtieth": 30, "last": lastDate}
		for i, word := range strings.Fields(`first second third fourth fifth sixth seventh eighth ninth tenth eleventh
			twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth`) {
			table[word] = i + 1
		}
		return table
	}()
	numbers = func() map[string]int {
		table := map[string]int{}
		for i, word := range strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve thirteen
			fourteen fifteen sixteen seventeen eighteen nineteen`) {
			table[word] = i
		}
		for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
			table[word] = 20 + 10*i
		}
		return table
	}()

	// openers may follow a cadence, and are never the noun in "the daily news" or "every second invoice".
	openers = set(`and then please to at on in for from until till except unless starting between during so if when with
		thanks i you we show run pay ping ` + plainVerbs)
	// verbs are nouns too, so they open a clause only before an object: "daily check the logs", but "daily check failed".
	verbs   = set(nounVerbs)
	objects = set("the a an my our your all me us it them that this these those whether if what how on for up every each")
	// determiners make an adjective of the word that follows.
	determiners = set("the a an my our your his their its is are was were be of word called named")

	// narrowers go on to say more of a schedule than a Cadence can hold, when a word of time comes next.
	narrowers = set(`until till til except excluding but unless starting beginning ending from between during for after
		before through only on at around by and or in this next`)
	fillers   = set("the a an not on at in for from next this of about")
	timeWords = set(`today tomorrow tonight dawn dusk sunrise sunset lunch lunchtime breakfast dinner bedtime holidays
		business working office half past january february march april june july august september october november december`)

	// vagueZones each stand for several zones, or for one half of a zone's year.
	vagueZones = set(`est edt cst cdt mst mdt pst pdt et pt ct cet cest eet eest bst ist jst kst aest aedt acst awst nzst
		nzdt msk hst akst sgt hkt sast brt eastern pacific`)
	vaguePlaces = set("local my our your their server central mountain standard uk us")
)

func spread[T any](groups map[string]T) map[string]T {
	table := map[string]T{}
	for words, value := range groups {
		for _, word := range strings.Fields(words) {
			table[word] = value
		}
	}
	return table
}

func set(words string) map[string]bool { return spread(map[string]bool{words: true}) }

// phrases splits a list at its commas, and each item into its tokens.
func phrases(list string) (all [][]string) {
	for item := range strings.SplitSeq(list, ",") {
		all = append(all, strings.Fields(item))
	}
	return all
}
