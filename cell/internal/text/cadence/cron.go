package cadence

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A cronLine is the five fields of a crontab entry, or a name such as "@daily".
type cronLine struct {
	text     string
	schedule cron.Schedule // has no zone, so it reads a time in the time's own
	anyHour  bool
}

// As in crontab(5), a line that restricts both the day of the month and the day of the week fires on either.
var cronParser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor |
	cron.DowOrDom | cron.StepWildcard | cron.DowNth | cron.DowLast | cron.DomL | cron.DomW).WithMaxSearchYears(40)

var (
	cronStart = regexp.MustCompile(
		`(?i)^\s*(cron[\s:]|(cron_)?tz=|@(hourly|daily|midnight|weekly|monthly|yearly|annually)|` +
			`[\d*][\d*/,-]*\s+[\d*][\d*/,-]*\s+[\d*?l])`)
	cronParts = regexp.MustCompile(`(?i)^(?:cron:? )?(?:(?:cron_)?tz=(\S+) )?(@\w+|(?:\S+ ){4}\S+)(?: (.+))?$`)
)

const cronShape = `a cron line has five fields (minute, hour, day of the month, month, day of the week) ` +
	`and then perhaps a zone, as in "0 9 * * 1-5 in Europe/Oslo"`

func looksLikeCron(text string) bool { return cronStart.MatchString(singleSpaced(text)) }

func singleSpaced(text string) string { return strings.Join(strings.FieldsFunc(text, isSpace), " ") }

// readCron reads a line with its zone before it, as "CRON_TZ=Europe/Oslo", or after it, as in any other cadence.
func readCron(text string) (*schedule, error) {
	text = singleSpaced(text)
	m := cronParts.FindStringSubmatch(text)
	if len(text) > maxCron || m == nil || m[1] != "" && m[3] != "" {
		return nil, fmt.Errorf("%.64q: %s", text, cronShape)
	}
	zone := reader{cursor: cursorAt(m[1]+m[3], 0)}
	if zone.kind != end && !zone.zoneClause() || zone.fault == "" && zone.kind != end {
		zone.fail(cronShape)
	}
	if zone.fault != "" {
		return nil, fmt.Errorf("%.64q: %s", text, zone.fault)
	}
	line := &cronLine{text: strings.ToUpper(m[2])}
	if strings.HasPrefix(line.text, "@") {
		line.text = strings.ToLower(line.text)
	}
	var err error
	line.schedule, err = cronParser.Parse(line.text)
	if err != nil {
		return nil, fmt.Errorf("%.64q: %w; %s", text, err, cronShape)
	}
	if line.schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("%.64q never fires: no such day comes", text)
	}
	_, hours, _ := strings.Cut(line.text, " ")
	line.anyHour = strings.HasPrefix(hours, "*") || line.text == "@hourly"
	whole := cursor{text: text, from: len(text), to: len(text), done: len(text)}
	return &schedule{reader: reader{cursor: whole, zone: zone.zone}, cron: line}, nil
}

// next returns the first slot after a time, in that time's zone. When the clocks go back, a line that names its hours
// fires only at the first showing of a repeated time.
func (l *cronLine) next(after time.Time) time.Time {
	for {
		slot := l.schedule.Next(after)
		if slot.IsZero() || l.anyHour {
			return slot
		}
		_, offset := slot.Zone()
		wall := slot.UTC().Add(time.Duration(offset) * time.Second)
		if instant(wall, slot.Location()).Equal(slot) {
			return slot
		}
		after = slot
	}
}
