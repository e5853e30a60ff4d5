package cadence

import (
	_ "embed" // for zones.txt
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a node needs no zone files of its own
	"unicode"
)

// zoneList has the names in Go's copy of the IANA database, which cannot list them or match them in any case.
//
//go:embed zones.txt
var zoneList string

// zoneNames maps "europe/oslo", and "oslo", to "Europe/Oslo". Where two zones end in one city, they are the same zone.
var zoneNames = sync.OnceValue(func() map[string]string {
	areas := set("africa america asia atlantic australia europe indian pacific")
	notCities := set("north south west act nsw lhi victoria center wake easter christmas reunion midway virgin")
	names := map[string]string{}
	for _, name := range strings.Fields(zoneList) {
		lower := strings.ToLower(name)
		names[lower] = name
		area, _, _ := strings.Cut(lower, "/")
		if city := lower[strings.LastIndex(lower, "/")+1:]; areas[area] && !notCities[city] {
			names[city] = name
		}
	}
	return names
})

var loaded sync.Map // zone name to *time.Location, so that cadences share one

const nameZone = `name the zone as in "Europe/Oslo", "America/New_York" or "UTC"`

// inZone reads the zone of a cadence that has days or times. After a period, a zone is only words.
func (r *reader) inZone() bool {
	if r.zone != nil || !r.repeats && !r.plural && r.nclocks == 0 ||
		r.nclocks == 0 && r.days == 0 && r.dates == 0 && r.part == (dayPart{}) {
		return false
	}
	return r.zoneClause()
}

// zoneClause reads "in Europe/Oslo", "Oslo time" or "(UTC+2)". If it fails, the caller must put the cursor back.
func (r *reader) zoneClause() bool {
	bracket := r.take("(")
	in := r.take("in")
	if in {
		r.take("the")
	}
	if !r.utc() && !r.zonePath(in || bracket) && !r.place(in, bracket) {
		return false
	}
	_ = r.phrase("time", "zone") || r.take("time", "timezone")
	if bracket && !r.take(")") {
		r.fail("close the bracket after the zone")
	}
	return true
}

// utc reads "UTC" and "UTC+02:00".
func (r *reader) utc() bool {
	if !r.take("utc", "gmt", "z", "zulu") {
		return false
	}
	r.zone = time.UTC
	r.offset()
	return true
}

// offset reads the "+02:00" of "UTC+02:00", if it is there.
func (r *reader) offset() {
	amount := r.peek()
	if !r.is("+", "-") || amount.kind != digits || r.is("-") && !amount.glued() {
		return
	}
	r.zone = time.UTC
	sign, east := '+', 1
	if r.is("-") {
		sign, east = '-', -1
	}
	t := amount.digitalClock()
	r.cursor = amount
	if t.wrong || t.hour > 14 || t.minute > 59 {
		r.fail("that is no offset from UTC: " + nameZone)
	} else if t.hour+t.minute > 0 {
		r.zone = time.FixedZone(fmt.Sprintf("UTC%c%02d:%02d", sign, t.hour, t.minute), east*(t.hour*60+t.minute)*60)
	}
}

// zonePath reads "Europe/Oslo". A path that is no zone's is a fault if one was expected or it is written like one.
func (r *reader) zonePath(expected bool) bool {
	ahead := r.peek()
	if r.kind != letters || !ahead.is("/") || !ahead.glued() {
		return false
	}
	for ahead.glued() && (ahead.kind == letters || ahead.kind == digits || ahead.is("/", "_", "-", "+")) &&
		ahead.to-r.from <= maxWord {
		ahead.next()
	}
	path := r.text[r.from:ahead.done]
	name, ok := lookup(zoneNames(), path)
	if !ok && ahead.kind == letters { // America/New York
		name, ok = lookup(zoneNames(), path+"_"+ahead.token())
		if ok {
			ahead.next()
		}
	}
	if !ok && !expected && !r.capital() && !r.is("europe", "america", "asia", "africa", "australia", "pacific") {
		return false
	}
	r.cursor = ahead
	r.setZone(name)
	return true
}

// place reads "Oslo time", "New York time" and "(Oslo)", and faults "EST", "local time" and "in Oslo".
func (r *reader) place(in, bracket bool) bool {
	if r.in(vagueZones) {
		r.next()
		r.fail("that could be more than one zone: " + nameZone)
		return true
	}
	ahead := r.cursor
	for n := 0; n < 3 && ahead.kind == letters; n++ {
		ahead.next()
		words := r.text[r.from:ahead.done]
		timed := ahead.is("time", "timezone")
		if !timed && !in && !bracket {
			continue
		}
		name, known := lookup(zoneNames(), strings.Join(strings.FieldsFunc(words, isSpace), "_"))
		switch {
		case known && (timed || bracket):
			r.setZone(name)
		case known:
			r.fail(fmt.Sprintf(`write "in %s" if that is the zone, or move the place away from the time if it is not`, name))
		case timed && !r.in(openers) && !r.in(verbs) &&
			(r.capital() && !strings.Contains(words, " the") || r.in(vaguePlaces)):
			r.setZone("")
		default:
			continue
		}
		r.cursor = ahead
		return true
	}
	return false
}

func (c *cursor) capital() bool {
	r, _ := c.runeAt(c.from)
	return unicode.IsUpper(r)
}

func (r *reader) setZone(name string) {
	if zone, ok := loaded.Load(name); ok {
		r.zone = zone.(*time.Location)
		return
	}
	zone, err := time.LoadLocation(name)
	if name == "" || err != nil {
		r.fail("that time zone is unknown: " + nameZone)
		return
	}
	loaded.Store(name, zone)
	r.zone = zone
}
