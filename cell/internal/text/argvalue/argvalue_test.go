package argvalue

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestWhatIsTypedFindsWhatWasSent(t *testing.T) {
	values := Of([]byte(`{"to": " Café  Elm", "usd": 1.2e4, "lines": [{"id": 9007199254740993}, "INV-7"], "ok": true}`))
	for typed, found := range map[string]bool{
		"cafe\u0301\u00a0elm": true, "$12,000": true, "12000.00": true, "inv-7": true, "9007199254740993": true,
		"elm": false, "1,2000": false, "9007199254740992": false, "to": false, "true": false,
	} {
		if slices.Contains(values, Fold(typed)) != found {
			t.Errorf("%q in %q: want %t", typed, values, found)
		}
	}
}

func FuzzAValueIsFoundByItself(f *testing.F) {
	for _, seed := range []string{"", "Acme", "-$1,000.50", "1e99", "1e999999999", strings.Repeat("9", 500)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ToValidUTF8(value, "")
		arguments, _ := json.Marshal(map[string]string{"to": value})
		folded := Fold(value)
		if len(value) <= MaxBytes && len(folded) <= MaxBytes && folded != "" && !slices.Contains(Of(arguments), folded) {
			t.Errorf("%q does not find %s", folded, arguments)
		}
	})
}
