package manifest

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Duration reads and writes as "90s" or "24h". It also reads days and years of 365 days, as "7d" and "7y".
type Duration time.Duration

func (d Duration) String() string {
	for _, unit := range []struct {
		name   string
		length time.Duration
	}{{"h", time.Hour}, {"m", time.Minute}, {"s", time.Second}} {
		if d != 0 && time.Duration(d)%unit.length == 0 {
			return fmt.Sprint(int64(time.Duration(d)/unit.length), unit.name)
		}
	}
	return time.Duration(d).String()
}

// InDays is String, but in years or days where those are whole.
func (d Duration) InDays() string {
	const day = Duration(24 * time.Hour)
	switch {
	case d == 0, d%day != 0:
		return d.String()
	case d%(365*day) == 0:
		return fmt.Sprint(int64(d/(365*day)), "y")
	}
	return fmt.Sprint(int64(d/day), "d")
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	s, scale := strings.ToLower(strings.Join(strings.Fields(string(text)), "")), time.Duration(1)
	if days, ok := strings.CutSuffix(s, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		s, scale = days+"h", 24
	} else if years, ok := strings.CutSuffix(s, "y"); ok && strings.Trim(years, "0123456789.") == "" {
		s, scale = years+"h", 365*24
	}
	length, err := time.ParseDuration(s)
	if err != nil || length*scale/scale != length {
		return errors.New(`write a length of time with its unit, such as "90s", "15m", "24h" or "7d"`)
	}
	*d = Duration(length * scale)
	return nil
}
