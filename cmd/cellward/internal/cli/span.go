package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
)

// A span is a flag for a door's duration, which may be given in whole days too.
type span struct{ to **durationpb.Duration }

func (span) Type() string { return "duration" }

func (s span) String() string {
	if *s.to == nil {
		return ""
	}
	return (*s.to).AsDuration().String()
}

func (s span) Set(text string) error {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		text = strconv.FormatUint(24*days, 10) + "h"
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return errors.New("give a length such as 90s, 12h or 30d")
	}
	*s.to = durationpb.New(d)
	return nil
}
