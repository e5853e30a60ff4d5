package argvalue

import (
	"encoding/json"
	"fmt"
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

func TestASketchRulesOutOnlyWhatIsNotThere(t *testing.T) {
	passed := 0
	for i := range 1000 {
		s := SketchOf(fmt.Appendf(nil, `{"to": "Vendor%d", "usd": %d.0}`, i, i))
		if !s.MayHave(fmt.Sprint("vendor", i)) || !s.MayHave(fmt.Sprint(i)) || !Sketch(0).MayHave(fmt.Sprint(i)) {
			t.Fatalf("the sketch of call %d rules out its own value", i)
		}
		if s.MayHave("acme") {
			passed++
		}
	}
	if passed > 50 {
		t.Errorf("%d of 1,000 might have a value that none has", passed)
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
