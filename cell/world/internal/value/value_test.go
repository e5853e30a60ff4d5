package value

import (
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestRoundGoesByTheExactValue(t *testing.T) {
	for x, want := range map[float64]float64{2.675: 2.67, 0.125: 0.12, 0.375: 0.38, -1.005: -1, 1e300: 1e300} {
		if got := Round(x, 2); got != want {
			t.Errorf("Round(%v, 2) = %v, want %v", x, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		x := float64(rapid.Int32().Draw(t, "digits")) / rapid.SampledFrom([]float64{1e3, 1e5, 1e7, 7}).Draw(t, "divisor")
		places := rapid.IntRange(1, 6).Draw(t, "places")
		if want, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', places, 64), 64); Round(x, places) != want {
			t.Fatalf("Round(%v, %d) = %v, want %v", x, places, Round(x, places), want)
		}
	})
}

func TestTruncatedModIsMathMod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			a, b := rapid.Float64().Draw(t, "a"), rapid.Float64().Draw(t, "b")
			if b != 0 && truncatedMod(a, b) != math.Mod(a, b) {
				t.Fatalf("%v mod %v = %v, want %v", a, b, truncatedMod(a, b), math.Mod(a, b))
			}
		}
	})
}

func TestWhichTextIsANumber(t *testing.T) {
	for text, want := range map[string]bool{
		"+5": true, "-.5e1": true, "": false, "inf": false, "nan": false, "0x1p2": false, "1e999": false, "1,5": false,
	} {
		if _, got := Number(text); got != want {
			t.Errorf("Number(%q) reports %t", text, got)
		}
	}
}
