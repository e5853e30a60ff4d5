package manifest

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

var place = regexp.MustCompile(`(?m)^line \d+: (?:\w+\[0\]\.?:? ?)?`)

// Check holds a manifest that a program built, as a Manifest or as plain JSON values, to the rules of one that is read,
// and returns it as Parse would. Its error names no line.
func Check(m any) (*Manifest, error) {
	text, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	checked, err := Parse(text)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(place.ReplaceAllString(err.Error(), ""), "\n", "; "))
	}
	return checked, nil
}
