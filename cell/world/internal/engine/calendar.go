package engine

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// A calendar says how much time a round stands for. It changes only what agents are told.
type calendar struct {
	seconds float64
	unit    string
}

// A TimeContext says how far along the run is. Only a world with a calendar has
// more than the first two fields.
type TimeContext struct {
	CurrentLabel string  `json:"current_label"`
	ProgressPct  float64 `json:"progress_pct"`

	ElapsedSeconds       float64 `json:"elapsed_seconds,omitempty"`
	TotalSeconds         float64 `json:"total_seconds,omitempty"`
	RoundDurationSeconds float64 `json:"round_duration_seconds,omitempty"`
	Unit                 string  `json:"unit,omitempty"`
	HumanSummary         string  `json:"human_summary,omitempty"`
}

// readCalendar returns nil if the template gives a round no length.
func readCalendar(temporal Spec) *calendar {
	temporal.Get("sim_start_iso").Text("") // for whoever reads the template
	length, label := temporal.Get("round_duration_seconds"), temporal.Get("time_unit_label").Text("")
	if !length.Present() {
		return nil
	}
	const longest = 1e15
	seconds := length.Number(1)
	if seconds < 0 || seconds > longest {
		length.Fail("Give the seconds that one round stands for.", "a round cannot last %v seconds", seconds)
	}
	return &calendar{seconds, cmp.Or(label, unitOf(seconds))}
}

func unitOf(seconds float64) string {
	const minute, hour, day, week = 60, 60 * 60, 24 * 60 * 60, 7 * 24 * 60 * 60
	switch {
	case seconds >= week:
		return "week"
	case seconds >= day:
		return "day"
	case seconds >= hour:
		return "hour"
	case seconds >= minute:
		return "minute"
	}
	return "second"
}

// timeContext describes a moment, now, of a run that lasts until end. c may be nil.
func (c *calendar) timeContext(round int, now, end float64) TimeContext {
	var t TimeContext
	if end > 0 {
		t.ProgressPct = value.Round(now/end*100, 1)
	}
	if c == nil {
		t.CurrentLabel = "Round " + strconv.Itoa(round)
		return t
	}
	first, width := utf8.DecodeRuneInString(c.unit)
	t.CurrentLabel = string(unicode.ToTitle(first)) + strings.ToLower(c.unit[width:]) + " " + strconv.Itoa(round)
	t.RoundDurationSeconds, t.Unit = c.seconds, c.unit
	if value.Finite(end * c.seconds) {
		t.ElapsedSeconds, t.TotalSeconds = now*c.seconds, end*c.seconds
	}
	t.HumanSummary = fmt.Sprintf("%s of %s", t.CurrentLabel, value.Text(end))
	return t
}
