package cli

import (
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell"
)

// A span is a flag for a door's duration, which may be given in days and years too.
type span struct{ to **durationpb.Duration }

func (span) Type() string { return "duration" }

func (s span) String() string {
	if *s.to == nil {
		return ""
	}
	return (*s.to).AsDuration().String()
}

func (s span) Set(text string) error {
	var d cell.Duration
	if err := d.UnmarshalText([]byte(text)); err != nil {
		return errors.New("give a length such as 90s, 12h, 30d or 7y")
	}
	*s.to = durationpb.New(time.Duration(d))
	return nil
}
