package pyrand

import (
	"fmt"
	"math"
	"testing"
)

// The expected values were printed by CPython 3.11.

func check(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestSeeding(t *testing.T) {
	r := New(42)
	check(t, []uint32{r.word(), r.word(), r.word()}, "[2746317213 478163327 107420369]")
	check(t, New(0).Float(), "0.8444218515250481")
	check(t, NewSigned(-7).Float(), "0.32383276483316237")
	check(t, New(1<<40+5).Float(), "0.5043802970418443")
	check(t, New(math.MaxUint64).Float(), "0.021825695401270107")
	check(t, SeedOf("42:alice"), "13133984334736626002")
	for x, want := range map[float64]string{
		0: "0.8444218515250481", 1e-5: "0.23590574739014447", 1.25: "0.4957499919323173",
		3.6394267984578837: "0.33303654535839955", 123456.789: "0.8970404921019697",
	} {
		check(t, NewFloat(x).Float(), want)
	}
}

func TestDraws(t *testing.T) {
	r := New(5)
	check(t, []int64{r.Below(1), r.Below(2), r.Below(10), r.Below(1 << 32), r.Below(1<<40 + 3), r.Below(1 << 53)},
		"[0 1 8 4051686260 114456474197 2825585543965243]")
	check(t, []float64{r.Uniform(2, 5), r.Normal(), r.Normal()},
		"[2.339617893959433 -0.07042871531208747 0.1762033013465562]")
}

func TestShuffleAndSample(t *testing.T) {
	upTo := func(n int) (items []int) {
		for i := range n {
			items = append(items, i)
		}
		return items
	}
	r, items := New(5), upTo(8)
	Shuffle(r, items)
	check(t, items, "[6 3 1 0 7 2 5 4]")
	check(t, Sample(r, upTo(10), 3), "[0 2 1]")
	check(t, Sample(r, upTo(100), 4), "[47 60 31 48]")
	check(t, Sample(r, upTo(80), 7), "[69 13 73 31 1 27 52]")
	check(t, Sample(r, upTo(90), 7), "[35 23 49 20 9 17 79]")
}

func TestALongStreamSurvivesSaving(t *testing.T) {
	r := New(1)
	for range 1000 {
		r.Float()
		text, _ := r.MarshalText()
		r = new(Rand)
		if r.UnmarshalText(text) != nil {
			t.Fatal("cannot read", string(text))
		}
	}
	check(t, r.Float(), "0.4116430517162146")
}
