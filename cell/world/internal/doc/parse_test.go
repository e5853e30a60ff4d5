package doc

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Whatever Parse accepts it reads as encoding/json does, and whatever it refuses
// it says why.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		`{"a": [1, -2.5e3, true, null, "x\"\u00e9\\"], "": {"b": {}, "c": []}}`, ` 7 `, `"s"`,
		`[1, 2`, `{"a" 1}`, `{"a": tru}`, `[1]]`, `{"a": 1e}`,
		`{"a":0,"b":1,"c":2,"d":3,"e":4,"f":5,"g":6,"h":7,"i":8,"j":9,"k":0,"l":1,"m":2,"n":3,"o":4,"p":5,"q":6,"r":7}`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		root, ok := Parse(text)
		clean, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
		var want any
		err := json.Unmarshal(clean, &want)
		switch issues := Issues(root); {
		case !utf8.Valid(clean):
			if ok || len(issues) != 1 {
				t.Errorf("invalid UTF-8 gives %v", issues)
			}
		case ok && (err != nil || !reflect.DeepEqual(root.Value(), want)):
			t.Errorf("got %v, want %v, %v", root.Value(), want, err)
		case !ok && len(issues) != 1:
			t.Errorf("refused with %v", issues)
		case !ok && err == nil && !strings.Contains(issues[0].Message, "twice") &&
			!strings.Contains(issues[0].Message, "deep"):
			t.Errorf("refused valid JSON: %v", issues[0])
		}
	})
}
